//! How the subcommands print what they found.

use std::fmt::{Display, Write as _};
use std::io::{self, Write as _};

use anstyle::Style;

use crate::formats::write::harmless;
use crate::{Error, Info, Result};

/// Text for people, built whole and then printed. Names from users' files cannot steer the terminal.
#[derive(Debug, Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, text: impl Display) {
        self.styled(Style::new(), text);
    }

    /// A bold line, after a blank one unless it is the first.
    pub fn heading(&mut self, text: impl Display) {
        self.0.extend((!self.0.is_empty()).then_some('\n'));
        self.styled(Style::new().bold(), text);
    }

    /// A label, and beside it a text that is wrapped to 100 columns.
    pub fn field(&mut self, label: &str, label_width: usize, text: impl Display) {
        const WIDTH: usize = 100;
        let mut line = format!("{label:label_width$}");
        for (at, word) in text.to_string().split_whitespace().enumerate() {
            if at > 0 && line.chars().count() + word.chars().count() >= WIDTH {
                self.line(std::mem::replace(&mut line, " ".repeat(label_width)));
            }
            line.extend([" ", word]);
        }
        self.line(line);
    }

    fn styled(&mut self, style: Style, text: impl Display) {
        // Writing to a String cannot fail.
        let _ = writeln!(self.0, "{style}{}{style:#}", harmless(text.to_string().trim_end()));
    }

    /// Prints it. That nobody reads to the end is no error.
    pub fn print(&self) -> Result<()> {
        let mut out = anstream::stdout();
        match out.write_all(self.0.as_bytes()).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::Options(format!("cannot write to standard output: {cause}")))
            }
            _ => Ok(()),
        }
    }
}

/// Prints one JSON object, on one line.
pub fn print_json(object: &serde_json::Value) -> Result<()> {
    Page(format!("{object}\n")).print()
}

/// The model and its device, in one line.
pub fn summary(info: &Info) -> String {
    format!("model {:.12} on {} ({}), {}", info.sha256, info.device, info.hardware, info.precision)
}
