//! From running text to sentences and tokens, as byte ranges into the user's own characters.

mod chars;
mod hyphenation;
mod normalize;
mod sentences;
mod tokens;
mod wordpiece;
mod words;

pub use normalize::normalize;
pub use sentences::{MAX_WINDOW_TOKENS, sentences};
pub use tokens::{tokenize, tokens};
pub use wordpiece::WordPiece;
