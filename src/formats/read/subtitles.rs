//! The words of SubRip and WebVTT subtitles. A sentence runs on from cue to cue, until the speaker changes.
//!
//! A cue is found as WebVTT's own algorithm finds it, by the arrow between its times, since real files seldom keep to
//! either format's grammar. The tags and entities inside it are HTML's.

use super::html;
use crate::{Error, Result};

struct Cue<'a> {
    start: &'a str,
    end: &'a str,
    lines: Vec<&'a str>,
}

pub(super) fn spoken_text(file: &str) -> Result<String> {
    let cues = cues(file);
    if cues.is_empty() && !file.trim().is_empty() && !is_webvtt(file) {
        return Err(Error::Input("there are no cues, whose times look like 00:00:01,000 --> 00:00:03,000".into()));
    }
    let (mut text, mut speaker) = (String::new(), None);
    let (mut shown, mut shown_until) = (Vec::new(), "");
    for cue in cues {
        let lines: Vec<_> = cue.lines.iter().map(|line| (voice(line), words(line))).collect();
        let lines: Vec<_> = lines.into_iter().filter(|(_, words)| !words.is_empty()).collect();
        // Rolling captions start with the lines that are still on the screen.
        let most = if cue.start == shown_until { lines.len() } else { 0 };
        let repeated = (1..=most.min(3)).rfind(|&count| shown.ends_with(&lines[..count])).unwrap_or(0);
        for (voice, words) in &lines[repeated..] {
            let new_speaker = (voice.is_some() && *voice != speaker) || starts_with_dash(words);
            speaker = voice.or(speaker);
            if !text.is_empty() {
                text.push_str(if new_speaker { "\n\n" } else { " " });
            }
            text.push_str(words);
        }
        (shown, shown_until) = (lines, cue.end);
    }
    Ok(text)
}

fn is_webvtt(file: &str) -> bool {
    file.trim_start().starts_with("WEBVTT")
}

fn cues(file: &str) -> Vec<Cue<'_>> {
    let (mut cues, webvtt) = (Vec::<Cue>::new(), is_webvtt(file));
    let (mut after_blank, mut in_cue) = (true, false);
    let mut lines = file.lines().map(|line| line.trim_start_matches('\u{feff}')).peekable();
    while let Some(line) = lines.next() {
        let is_label = (after_blank || line.trim().bytes().all(|byte| byte.is_ascii_digit()))
            && lines.peek().is_some_and(|next| times(next).is_some());
        let keyword = line.split_whitespace().next().filter(|_| webvtt && after_blank);
        if let Some((start, end)) = times(line) {
            cues.push(Cue { start, end, lines: Vec::new() });
            in_cue = true;
        } else if matches!(keyword, Some("NOTE" | "STYLE" | "REGION" | "WEBVTT")) {
            in_cue = false;
        } else if let Some(cue) = cues.last_mut().filter(|_| in_cue && !is_label) {
            cue.lines.push(line);
        }
        after_blank = line.trim().is_empty();
    }
    cues
}

/// The start and the end, if `line` has a cue's times.
pub(super) fn times(line: &str) -> Option<(&str, &str)> {
    let (start, rest) = line.split_once("->")?;
    let (start, end) = (start.trim_end_matches('-').trim(), rest.split_whitespace().next()?);
    (is_time(start) && is_time(end)).then_some((start, end))
}

fn is_time(text: &str) -> bool {
    text.contains(':') && text.bytes().all(|byte| byte.is_ascii_digit() || b":,.".contains(&byte))
}

/// The name in WebVTT's `<v Name>`.
fn voice(line: &str) -> Option<&str> {
    let tag = line.trim_start().strip_prefix("<v")?.split_once('>')?.0;
    Some(tag.split_once(' ')?.1)
}

/// One dash marks a new speaker. Two go on with a sentence that was broken off.
fn starts_with_dash(words: &str) -> bool {
    words.strip_prefix(['-', '–']).is_some_and(|rest| !rest.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
}

/// A line without its tags, and without two kinds that HTML lacks: `<00:01.000>` and `{\an8}`.
fn words(line: &str) -> String {
    let line = without(line, '<', '>', is_time);
    let line = without(&line, '{', '}', |inside| inside.starts_with('\\') || inside.as_bytes().get(1) == Some(&b':'));
    html::visible_text(&line.replace("\\N", " ").replace("\\h", " "))
}

/// `line` without the brackets whose content passes `test`.
fn without(line: &str, open: char, close: char, test: impl Fn(&str) -> bool) -> String {
    let mut parts = line.split(open);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(close) {
            Some((inside, after)) if test(inside) => kept.push_str(after),
            _ => kept.extend([open].into_iter().chain(part.chars())),
        }
    }
    kept
}
