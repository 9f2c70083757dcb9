//! `html`: one self-contained page with a figure for each sentence. The server's page and notebooks show the same figure.
//!
//! A figure needs no script. In a page, though, its frames stand inside `<noscript>`, which a browser that runs scripts
//! skips as plain text, and `figure.js` draws them once they come near the window. So a long page opens quickly, and
//! all its sentences can still be searched.

mod figure;
#[cfg(test)]
mod tests;

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use super::{Glossary, RecordInfo, Writer, harmless, in_memory, origin};
use crate::Sentence;

/// It touches nothing outside the class `kid`.
const FIGURE_STYLE: &str = include_str!("figure.css");

/// The sentences with their style and no script, to be put inside another page, such as a notebook.
pub fn fragment(sentences: &[Sentence]) -> String {
    fragment_with(sentences, &Glossary::default())
}

/// [`html_fragment`](crate::html_fragment), with the definitions of the frames and their roles.
pub fn fragment_with(sentences: &[Sentence], glossary: &Glossary) -> String {
    let mut out = format!("<style>{FIGURE_STYLE}</style>\n").into_bytes();
    for sentence in sentences {
        in_memory(figure::write(&mut out, sentence, glossary, "", figure::Frames::AtOnce));
    }
    String::from_utf8_lossy(&out).into_owned()
}

/// Fills a page's template with what every page of figures has.
pub(crate) fn page(template: &str) -> String {
    template
        .replace("/* style */", &[include_str!("page.css"), FIGURE_STYLE].concat())
        .replace("/* figure.js */", include_str!("figure.js"))
        .replace("<!-- legend -->", include_str!("legend.html"))
}

pub(super) fn header(out: &mut Vec<u8>) {
    out.extend(page(include_str!("report.html")).as_bytes());
}

/// A writer does not know what it has written, so the style sheet hides the reason for an empty page after any figure.
pub(super) fn footer(out: &mut Vec<u8>, writer: &Writer) -> io::Result<()> {
    write!(out, r#"<p id="empty">There is nothing to show, because "#)?;
    match writer.selection.as_str() {
        "" => write!(out, "the input has no text.")?,
        flags => write!(out, "no sentence of the input has a frame that <code>{}</code> keeps.", Escaped(flags))?,
    }
    writeln!(out, "</p>\n</main>\n<script>\n{}</script>\n</body>\n</html>", include_str!("report.js"))
}

pub(super) fn sentence(out: &mut Vec<u8>, writer: &Writer, record: &RecordInfo, sentence: &Sentence) -> io::Result<()> {
    figure::write(out, sentence, &writer.glossary, &origin(writer, record), figure::Frames::WhenNear)
}

pub(super) fn error(out: &mut Vec<u8>, writer: &Writer, record: &RecordInfo, message: &str) -> io::Result<()> {
    write!(out, r#"<section class="kid kid-error">"#)?;
    figure::write_origin(out, &origin(writer, record))?;
    writeln!(out, "<p>This text could not be parsed: {}</p></section>", Escaped(message))
}

/// Text that stays text, on one line, in an element or in a quoted attribute.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.replace("\r\n", " ").chars().try_for_each(|c| match c {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            ' '..='~' => out.write_char(c),
            // Right-to-left text needs its embeddings and isolates, and in a page they end with their paragraph.
            '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}' => write!(out, "&#{};", u32::from(c)),
            _ => out.write_str(&harmless(c.encode_utf8(&mut [0; 4]))),
        })
    }
}
