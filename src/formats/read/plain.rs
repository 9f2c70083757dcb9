//! The three ways to read plain text: `text`, `lines` and `prose`.

use std::sync::Arc;

use super::pieces::PIECE_BYTES;
use super::scanner::{Line, Scanner};
use super::{Item, Label, MAX_RECORD_BYTES, Piece, Position, ReadError, Sink, Warning, too_large};
use crate::Input;

/// If the file was `warned` of as being in another format, that is the better hint than one about wrapping.
pub(super) fn read_text(scanner: &mut Scanner, warned: bool, sink: &mut Sink) -> Result<(), ReadError> {
    let mut wrapping = Wrapping { shown: warned, ..Wrapping::default() };
    while let Some(line) = scanner.next_line()? {
        sink.warnings(scanner)?;
        if wrapping.shows_with(&line.text) {
            sink.put(Item::Warning(line.number, Warning::HardWrapped))?;
        }
        if !line.is_blank() {
            put_line(line, Input::Text, sink)?;
        }
    }
    Ok(())
}

pub(super) fn read_lines(scanner: &mut Scanner, sink: &mut Sink) -> Result<(), ReadError> {
    while let Some(line) = scanner.next_line()? {
        sink.warnings(scanner)?;
        put_line(line, Input::Line, sink)?;
    }
    Ok(())
}

fn put_line(line: Line, kind: fn(String) -> Input, sink: &mut Sink) -> Result<(), ReadError> {
    let input = if line.oversize.is_some() { Err(too_large("line")) } else { Ok(kind(line.text)) };
    sink.whole(Label::new(&line.number, sink.settings), line.number, input)
}

/// Evidence that lines end where the page did, and not where a record does.
#[derive(Default)]
struct Wrapping {
    lines: usize,
    /// How many lines went on with a sentence that the line before left open.
    run_ons: usize,
    open: bool,
    shown: bool,
}

impl Wrapping {
    /// Whether the evidence becomes enough with `line`. That is true at most once.
    fn shows_with(&mut self, line: &str) -> bool {
        const WIDTHS: std::ops::RangeInclusive<usize> = 12..=130;
        let line = line.trim();
        self.lines += usize::from(!line.is_empty());
        self.run_ons += usize::from(self.open && line.starts_with(char::is_lowercase));
        // Chat has neither capitals nor stops, so its lines all look as if they ran on.
        self.open = WIDTHS.contains(&line.len())
            && line.ends_with(|c: char| c.is_alphabetic() || c == ',')
            && line.contains(|c: char| c.is_uppercase() || c == '.');
        self.run_ons >= 2 && self.run_ons * 5 >= self.lines && !std::mem::replace(&mut self.shown, true)
    }
}

/// The whole file is one record, of which only a few paragraphs are held at a time.
pub(super) fn read_prose(scanner: &mut Scanner, name: &str, sink: &mut Sink) -> Result<(), ReadError> {
    let label = Label::new(&name, sink.settings);
    let (mut held, mut start) = (String::new(), Position::default());
    loop {
        let (line, before) = (scanner.line(), held.len());
        let paragraph = read_paragraph(scanner, &mut held);
        sink.warnings(scanner)?;
        match paragraph {
            Ok(Paragraph::Held) if held.len() < PIECE_BYTES => continue,
            Ok(Paragraph::Held) => start = sink.text(&label, 1, start, &held)?,
            Ok(Paragraph::Oversize(size)) => {
                start = sink.text(&label, 1, start, &held[..before])?.past(&held[before..], 0).plus(size);
                sink.whole(Arc::clone(&label), line, Err(too_large("paragraph")))?;
            }
            // Most files end here with all their text, whose sentences need not be counted.
            Ok(Paragraph::None) | Err(_) if held.len() <= PIECE_BYTES => {
                if !held.trim().is_empty() {
                    sink.put(Item::Piece(Piece { label, line: 1, start, input: Ok(Input::Text(held)) }))?;
                }
                return paragraph.map(drop);
            }
            Ok(Paragraph::None) | Err(_) => return sink.text(&label, 1, start, &held).and(paragraph.map(drop)),
        }
        held = String::new();
    }
}

enum Paragraph {
    Held,
    /// It is over the limit, and this much of it was let go.
    Oversize(Position),
    None,
}

/// Adds lines to `held`, up to and with a blank one.
fn read_paragraph(scanner: &mut Scanner, held: &mut String) -> Result<Paragraph, ReadError> {
    let before = held.len();
    let mut dropped: Option<Position> = None;
    while let Some(line) = scanner.next_whole_line()? {
        let blank = line.is_blank();
        let size = held.len() - before + line.text.trim_end().len();
        if dropped.is_some() || line.oversize.is_some() || (size > MAX_RECORD_BYTES && !blank) {
            dropped = Some(dropped.unwrap_or_default().past(&line.text, 0).plus(line.oversize.unwrap_or_default()));
        } else if line.text.len() > held.len() {
            // The longer of the two stays where it is, so that a huge line is never held twice.
            let earlier = std::mem::replace(held, line.text);
            held.insert_str(0, &earlier);
        } else {
            held.push_str(&line.text);
        }
        if blank {
            break;
        }
    }
    Ok(dropped.map_or(if held.len() > before { Paragraph::Held } else { Paragraph::None }, Paragraph::Oversize))
}
