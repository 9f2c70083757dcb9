//! One sentence's figure, on one line of HTML: the text with its targets marked, and under it a row for each frame.
//! A row has the frame's own words and roles, and opens to say what they mean.

use std::io::{self, Write};
use std::ops::Range;

use super::super::{Glossary, phrase, runs};
use super::Escaped;
use crate::{Element, Frame, Macrorole, Sentence, Status};

/// When the browser draws a figure's rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Frames {
    AtOnce,
    /// `figure.js` does it, as the reader scrolls.
    WhenNear,
}

pub(super) fn write(
    out: &mut Vec<u8>,
    sentence: &Sentence,
    glossary: &Glossary,
    origin: &str,
    frames: Frames,
) -> io::Result<()> {
    // `Escaped` leaves no tab in a name.
    write!(out, r#"<section class="kid" data-frames="{}">"#, names(&sentence.frames, "\t"))?;
    write_origin(out, origin)?;
    text(out, sentence)?;
    if sentence.frames.is_empty() {
        write!(out, r#"<p class="kid-note">No frames were found here.</p>"#)?;
    } else if frames == Frames::WhenNear {
        write!(out, "<noscript>")?;
        rows(out, sentence, glossary)?;
        write!(out, "</noscript>")?;
    } else {
        rows(out, sentence, glossary)?;
    }
    writeln!(out, "</section>")
}

pub(super) fn write_origin(out: &mut Vec<u8>, origin: &str) -> io::Result<()> {
    if origin.is_empty() { Ok(()) } else { write!(out, r#"<p class="kid-origin">{}</p>"#, Escaped(origin)) }
}

/// The sentence as it was typed. Each mark has the indices of the frames that its words evoke.
fn text(out: &mut Vec<u8>, sentence: &Sentence) -> io::Result<()> {
    let mut evoked = vec![Vec::new(); sentence.tokens.len()];
    for (index, frame) in sentence.frames.iter().enumerate() {
        frame.target.tokens.iter().for_each(|&token| evoked[token].push(index));
    }
    write!(out, r#"<p class="kid-text" dir="{}">"#, direction(&sentence.text))?;
    let (mut token, mut written) = (0, 0);
    for run in evoked.chunk_by(|a, b| a == b) {
        let (tokens, indices) = (token..token + run.len(), &run[0]);
        token = tokens.end;
        if indices.is_empty() {
            continue;
        }
        let frames = || indices.iter().map(|&index| &sentence.frames[index]);
        write!(
            out,
            r#"{}<mark class="{}{}" data-index="{}" title="{}">{}</mark>"#,
            Escaped(&sentence.text[written..sentence.tokens[tokens.start].start]),
            if frames().any(|frame| frame.event) { "kid-event" } else { "kid-thing" },
            weak_class(frames().map(|frame| frame.score).fold(0.0, f32::max)),
            indices.iter().map(usize::to_string).collect::<Vec<_>>().join(" "),
            names(frames(), ", "),
            Escaped(phrase(sentence, tokens)),
        )?;
        written = sentence.tokens[token - 1].end;
    }
    write!(out, "{}</p>", Escaped(&sentence.text[written..]))
}

/// The direction of most of the letters. A browser would go by the first, and turn an English sentence round for it.
fn direction(text: &str) -> &'static str {
    let runs_left = |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    let lead: isize = text.chars().filter(|c| c.is_alphabetic()).map(|c| if runs_left(c) { 1 } else { -1 }).sum();
    if lead > 0 { "rtl" } else { "ltr" }
}

/// Events come first, and the other frames are folded away behind them.
fn rows(out: &mut Vec<u8>, sentence: &Sentence, glossary: &Glossary) -> io::Result<()> {
    let (events, others): (Vec<_>, Vec<_>) = sentence.frames.iter().enumerate().partition(|(_, frame)| frame.event);
    let write_all = |out: &mut Vec<u8>, frames: &[(usize, &Frame)]| {
        frames.iter().try_for_each(|&(index, frame)| row(out, sentence, glossary, index, frame))
    };
    write_all(out, &events)?;
    if events.is_empty() || others.is_empty() {
        return write_all(out, &others);
    }
    let (count, list) = (others.len(), names(others.iter().map(|&(_, frame)| frame), ", "));
    let noun = if count == 1 { "frame" } else { "frames" };
    write!(out, r#"<details class="kid-others"><summary><span>{count} other {noun}: {list}</span></summary>"#)?;
    write_all(out, &others)?;
    write!(out, "</details>")
}

fn row(out: &mut Vec<u8>, sentence: &Sentence, glossary: &Glossary, index: usize, frame: &Frame) -> io::Result<()> {
    let (name, weak) = (Escaped(&frame.name), weak_class(frame.score));
    write!(out, r#"<details class="kid-frame{weak}" data-frame="{name}" data-index="{index}"><summary>"#)?;
    write!(out, r#"<span class="kid-head"><b>{name}</b> <small>{}%"#, percent(frame.score))?;
    if is_weak(frame.score) {
        write!(out, " <i>weak guess</i>")?;
    }
    if frame.status != Status::Stated {
        write!(out, r#" <i class="kid-{0}">{0}</i>"#, frame.status)?;
    }
    if frame.reported.is_some() {
        write!(out, " <i>reported</i>")?;
    }
    write!(out, r#"</small></span><span class="kid-parts">"#)?;
    parts(out, sentence, frame)?;
    write!(out, "</span></summary><div>")?;
    meanings(out, glossary, frame)?;
    notes(out, sentence, frame)?;
    write!(out, "</div></details>")
}

/// The target and the roles, in the sentence's order. A word of the target that is also in a role stands only there.
fn parts(out: &mut Vec<u8>, sentence: &Sentence, frame: &Frame) -> io::Result<()> {
    let is_in_role = |token: &usize| frame.elements.iter().any(|element| element.span.contains(token));
    let bare: Vec<_> = frame.target.tokens.iter().copied().filter(|token| !is_in_role(token)).collect();
    let mut parts: Vec<_> = runs(&bare).map(|tokens| (tokens, None)).collect();
    parts.extend(frame.elements.iter().map(|element| (element.span.clone(), Some(element))));
    parts.sort_by_key(|(tokens, _)| tokens.start);
    for (tokens, element) in parts {
        match element {
            None => write!(out, r#" <bdi class="kid-target">{}</bdi>"#, Escaped(phrase(sentence, tokens)))?,
            Some(element) => {
                let (class, name) = (role_class(element), Escaped(&element.name));
                let doubt = if is_weak(element.score) { format!("? {}%", percent(element.score)) } else { "".into() };
                write!(out, r#" <span class="{class}"><small>{name}{doubt}</small> <bdi>"#)?;
                role_text(out, sentence, tokens, &frame.target.tokens)?;
                write!(out, "</bdi></span>")?;
            }
        }
    }
    Ok(())
}

/// A role's words, with those of the target in bold.
fn role_text(out: &mut Vec<u8>, sentence: &Sentence, tokens: Range<usize>, target: &[usize]) -> io::Result<()> {
    let (mut written, end) = (sentence.tokens[tokens.start].start, sentence.tokens[tokens.end - 1].end);
    let inside: Vec<_> = target.iter().copied().filter(|token| tokens.contains(token)).collect();
    for run in runs(&inside) {
        let before = &sentence.text[written..sentence.tokens[run.start].start.max(written)];
        written = sentence.tokens[run.end - 1].end;
        write!(out, "{}<b>{}</b>", Escaped(before), Escaped(phrase(sentence, run)))?;
    }
    write!(out, "{}", Escaped(&sentence.text[written..end]))
}

/// The frame's definition, and each role's score and definition.
fn meanings(out: &mut Vec<u8>, glossary: &Glossary, frame: &Frame) -> io::Result<()> {
    if let Some(definition) = glossary.frame(&frame.name) {
        write!(out, "<p>{}</p>", Escaped(definition))?;
    }
    if frame.elements.is_empty() {
        return Ok(());
    }
    write!(out, "<dl>")?;
    for element in &frame.elements {
        write!(out, r#"<dt class="{}">{}</dt><dd>"#, role_class(element), Escaped(&element.name))?;
        if let Some(definition) = glossary.element(&frame.name, &element.name) {
            write!(out, "{} ", Escaped(definition))?;
        }
        let kind = element.macrorole.map_or(if element.core { "core role" } else { "extra detail" }, Macrorole::name);
        write!(out, "<small>{kind}, {}%</small></dd>", percent(element.score))?;
    }
    write!(out, "</dl>")
}

/// The status, the speaker and the source of the sense, in plain words.
fn notes(out: &mut Vec<u8>, sentence: &Sentence, frame: &Frame) -> io::Result<()> {
    let status = match frame.status {
        Status::Stated => "Stated: the sentence presents it as so.",
        Status::Negated => "Negated: the sentence presents it as not so.",
        Status::Unrealised => "Unrealised: it is possible, future, wished, planned, asked about or a condition.",
    };
    write!(out, r#"<p class="kid-note">{status}"#)?;
    if let Some(reported) = &frame.reported {
        let speaker = reported.speaker.as_ref().map_or("an unnamed source", |speaker| &speaker.text);
        let cue = phrase(sentence, reported.cue..reported.cue + 1);
        write!(out, " Reported by <bdi>{}</bdi> (“{}”).", Escaped(speaker), Escaped(cue))?;
    }
    if !frame.listed {
        write!(out, " FrameNet itself does not list <bdi>{}</bdi> in this frame.", Escaped(&frame.lu))?;
    }
    write!(out, "</p>")
}

/// The frames' names, escaped.
fn names<'a>(frames: impl IntoIterator<Item = &'a Frame>, separator: &str) -> String {
    frames.into_iter().map(|frame| Escaped(&frame.name).to_string()).collect::<Vec<_>>().join(separator)
}

fn role_class(element: &Element) -> String {
    format!("kid-{}{}", element.macrorole.map_or("role", Macrorole::name), weak_class(element.score))
}

fn percent(score: f32) -> u8 {
    (score * 100.0).round() as u8
}

/// Whether it is more likely wrong than right.
fn is_weak(score: f32) -> bool {
    percent(score) < 50
}

fn weak_class(score: f32) -> &'static str {
    if is_weak(score) { " kid-weak" } else { "" }
}
