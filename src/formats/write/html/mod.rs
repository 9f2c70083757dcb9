//! `html`: one self-contained page. A sentence is drawn twice, as a figure and as a list, and the style sheet shows
//! the one that fits the width.

mod layout;

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use super::{Format, RecordInfo, Writer, harmless, origin, phrase, target_words};
use crate::{Frame, Sentence};
use layout::{Line, Mark};

/// The style of the drawn sentences. It touches nothing outside the class `kid`.
pub const FIGURE_STYLE: &str = include_str!("figure.css");
/// The style of the page around them.
pub const PAGE_STYLE: &str = include_str!("page.css");

/// The hues that a sentence's frames take in turn, in OKLCH degrees.
const HUES: [u16; 7] = [255, 30, 150, 310, 75, 200, 355];

/// The sentences with their style, to be put inside another page, such as a notebook.
pub fn fragment(sentences: &[Sentence]) -> String {
    let mut out = format!("<style>{FIGURE_STYLE}</style>\n").into_bytes();
    Writer { format: Format::Html, ..Writer::default() }.record(&mut out, &RecordInfo::default(), sentences);
    String::from_utf8_lossy(&out).into_owned()
}

pub(super) fn header(out: &mut Vec<u8>) {
    out.extend(include_str!("head.html").replace("/* style */", &[PAGE_STYLE, FIGURE_STYLE].concat()).as_bytes());
}

pub(super) fn footer(out: &mut Vec<u8>) {
    out.extend(concat!("</main>\n<script>\n", include_str!("filter.js"), "</script>\n</body>\n</html>\n").as_bytes());
}

pub(super) fn sentence(out: &mut Vec<u8>, writer: &Writer, record: &RecordInfo, sentence: &Sentence) -> io::Result<()> {
    write!(out, r#"<section class="kid">"#)?;
    let origin = origin(writer, record);
    if !origin.is_empty() {
        write!(out, r#"<p class="kid-origin">{}</p>"#, Escaped(&origin))?;
    }
    write!(out, r#"<div class="kid-figure" aria-hidden="true">"#)?;
    for line in layout::lines(sentence) {
        figure_line(out, writer, sentence, &line)?;
    }
    write!(out, r#"</div><div class="kid-list"><p dir="auto">{}</p>"#, Escaped(&sentence.text))?;
    for (index, frame) in sentence.frames.iter().enumerate() {
        open_frame(out, "dl", frame, index)?;
        entry(out, "kid-target", &frame.name, &target_words(sentence, frame))?;
        frame.elements.iter().try_for_each(|element| entry(out, "kid-role", &element.name, &element.text))?;
        write!(out, "</dl>")?;
    }
    writeln!(out, "</div></section>")
}

/// A grid with a column per token: the words, and below them a row per lane. Grid lines count from 1.
fn figure_line(out: &mut Vec<u8>, writer: &Writer, sentence: &Sentence, line: &Line) -> io::Result<()> {
    let area = |lane: usize, tokens: &Range<usize>| {
        format!("grid-area:{}/{}/auto/span {}", lane + 2, tokens.start - line.tokens.start + 1, tokens.len())
    };
    write!(out, r#"<div class="kid-line">"#)?;
    for token in line.tokens.clone() {
        write!(out, r#"<span class="kid-word">{}</span>"#, Escaped(phrase(sentence, token..token + 1)))?;
    }
    for group in &line.groups {
        let frame = &sentence.frames[group.frame];
        open_frame(out, "div", frame, group.frame)?;
        write!(out, r#"<span class="kid-link" style="{}"></span>"#, area(group.lane, &group.link))?;
        for Mark { tokens, element, below } in &group.marks {
            let (class, label, score, note) = match element {
                Some(element) => ("kid-role", &element.name, element.score, frame.name.as_str()),
                None => ("kid-target", &frame.name, frame.score, writer.glossary.get(&frame.name).unwrap_or(&frame.lu)),
            };
            let (label, area) = (Escaped(label), area(group.lane + usize::from(*below), tokens));
            let title = format!("{label} ({:.0}%)&#10;{}", score * 100.0, Escaped(note));
            write!(out, r#"<span class="{class}" style="{area}" title="{title}">{label}</span>"#)?;
        }
        write!(out, "</div>")?;
    }
    write!(out, "</div>")
}

fn open_frame(out: &mut Vec<u8>, tag: &str, frame: &Frame, index: usize) -> io::Result<()> {
    write!(out, r#"<{tag} data-frame="{}" style="--hue:{}">"#, Escaped(&frame.name), HUES[index % HUES.len()])
}

fn entry(out: &mut Vec<u8>, class: &str, label: &str, text: &str) -> io::Result<()> {
    write!(out, r#"<div><dt class="{class}">{}</dt><dd dir="auto">{}</dd></div>"#, Escaped(label), Escaped(text))
}

/// Text that stays text, in an element or in a quoted attribute.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        harmless(self.0).chars().try_for_each(|c| match c {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            _ => fmt::Write::write_char(out, c),
        })
    }
}
