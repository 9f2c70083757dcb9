//! `pretty`: each frame under its sentence, for people.
//!
//! ```text
//! He received the book.
//!
//!   received → Receiving  99%
//!   │ A Recipient comes into possession of the Theme as a result of the joint…
//!   ├ Recipient  He
//!   └ Theme      the book
//! ```

use std::fmt::Display;
use std::io::{self, Write};

use super::{RecordInfo, Writer, harmless, origin, target_words};
use crate::{Frame, Sentence, Status};

/// ANSI colours that are legible on a light and on a dark background. Frames take them in turn.
const COLOURS: [&str; 5] = ["36", "35", "32", "33", "34"];
const BOLD: &str = "1";
const BOLD_RED: &str = "1;31";
const DIM: &str = "2";
const ITALIC: &str = "3";
/// A definition is cut to fit a line of 80 columns.
const DEFINITION_WIDTH: usize = 75;

pub(super) fn sentence(out: &mut Vec<u8>, writer: &Writer, record: &RecordInfo, sentence: &Sentence) -> io::Result<()> {
    // A bare line number would only be noise above a sentence that the user has just typed.
    if record.file.is_some() || !record.keep.is_empty() || record.id.is_some_and(|id| id.get().starts_with('"')) {
        writeln!(out, "{}", paint(writer, DIM, harmless(&origin(writer, record))))?;
    }
    writeln!(out, "{}", paint(writer, BOLD, harmless(&sentence.text)))?;
    if writer.syntax {
        let tagged = sentence.words().zip(&sentence.tokens).map(|(word, token)| format!("{word}/{}", token.pos));
        writeln!(out, "{}", paint(writer, DIM, harmless(&tagged.collect::<Vec<_>>().join(" "))))?;
    }
    if sentence.frames.is_empty() {
        writeln!(out, "  {}", paint(writer, DIM, "no frames"))?;
    }
    for (each, colour) in sentence.frames.iter().zip(COLOURS.iter().cycle()) {
        frame(out, writer, sentence, each, colour)?;
    }
    writeln!(out)
}

fn frame(out: &mut Vec<u8>, writer: &Writer, sentence: &Sentence, frame: &Frame, colour: &str) -> io::Result<()> {
    write!(
        out,
        "\n  {} → {}  {}",
        paint(writer, BOLD, harmless(&target_words(sentence, frame))),
        paint(writer, &format!("{BOLD};{colour}"), harmless(&frame.name)),
        paint(writer, DIM, format_args!("{:.0}%", frame.score * 100.0)),
    )?;
    if frame.status != Status::Stated {
        write!(
            out,
            "  {}",
            paint(writer, if frame.status == Status::Negated { BOLD_RED } else { BOLD }, frame.status)
        )?;
    }
    if let Some(reported) = &frame.reported {
        let by = reported.speaker.as_ref().map(|speaker| format!(" by {}", harmless(&speaker.text)));
        write!(out, "  {}", paint(writer, ITALIC, format_args!("reported{}", by.unwrap_or_default())))?;
    }
    writeln!(out)?;
    if let Some(definition) = writer.glossary.frame(&frame.name) {
        let stem = paint(writer, colour, if frame.elements.is_empty() { "└" } else { "│" });
        writeln!(out, "  {stem} {}", paint(writer, DIM, harmless(&shortened(definition))))?;
    }
    let width = frame.elements.iter().map(|element| element.name.chars().count()).max().unwrap_or(0);
    for (at, element) in frame.elements.iter().enumerate() {
        let branch = if at + 1 == frame.elements.len() { "└" } else { "├" };
        let role = paint(writer, colour, format_args!("{branch} {:width$}", harmless(&element.name)));
        writeln!(out, "  {role}  {}", harmless(&element.text))?;
    }
    Ok(())
}

fn paint(writer: &Writer, style: &str, text: impl Display) -> String {
    if writer.colour { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_string() }
}

fn shortened(definition: &str) -> String {
    let Some((limit, _)) = definition.char_indices().nth(DEFINITION_WIDTH) else { return definition.to_owned() };
    let fits = &definition[..limit];
    match fits.rsplit_once(". ").filter(|(before, _)| before.len() > DEFINITION_WIDTH / 3) {
        Some((sentences, _)) => format!("{sentences}."),
        None => format!("{}…", fits.rsplit_once(' ').map_or(fits, |(words, _)| words)),
    }
}
