//! What the reader's thread hands to the parsers' threads.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::Input;
use crate::formats::read::Piece;

/// Warnings travel with the records, so that all messages come in the order of the input.
#[allow(clippy::large_enum_variant, reason = "nearly every task is the large one, so a box would only add work")]
pub enum Task {
    Parse {
        file: Arc<FileName>,
        piece: Piece,
        /// About how many bytes of all the input come before its end.
        read: u64,
    },
    Warn(String),
}

impl Task {
    /// About how many bytes it holds, which is also a measure of the work.
    pub fn size(&self) -> usize {
        const OVERHEAD: usize = 32;
        let Self::Parse { piece, .. } = self else { return OVERHEAD };
        let copied = piece.label.kept.iter().flatten().chain([&piece.label.id]);
        OVERHEAD + text_size(piece) + copied.map(|value| value.get().len()).sum::<usize>()
    }
}

pub fn text_size(piece: &Piece) -> usize {
    match &piece.input {
        Ok(Input::Text(text) | Input::Line(text)) => text.len(),
        Ok(Input::Tokens(given)) => {
            let lists = [&given.lemmas, &given.pos, &given.deprels].into_iter().flatten().chain([&given.tokens]);
            let words = lists.flatten().chain(&given.tree);
            words.map(|word| word.len() + 1).sum::<usize>() + given.targets.as_ref().map_or(0, Vec::len)
        }
        Err(_) => 0,
    }
}

pub struct FileName {
    /// As the output gives it; `-` where there is no file.
    pub path: String,
    /// What messages call it instead.
    alias: Option<&'static str>,
}

impl FileName {
    pub fn of(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.display().to_string(), alias: None })
    }

    pub fn unnamed(alias: &'static str) -> Arc<Self> {
        Arc::new(Self { path: "-".into(), alias: Some(alias) })
    }

    pub fn without_folder(&self) -> &str {
        self.path.rsplit(std::path::is_separator).next().unwrap_or_default()
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.alias.unwrap_or(&self.path))
    }
}
