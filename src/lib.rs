//! A frame-semantic parser: it reads English and says who did what to whom, in FrameNet's terms.

#[doc(hidden)]
pub mod backend;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod corpus;
mod document;
mod error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod eval;
#[doc(hidden)]
pub mod formats;
pub mod framenet;
mod input;
mod lexicon;
#[doc(hidden)]
pub mod model;
mod options;
mod parser;
mod syntax;
#[doc(hidden)]
pub mod text;

pub use document::{Element, Frame, Sentence, Target, Token};
pub use error::{Error, Result};
pub use input::{GivenTarget, Input, MAX_SENTENCE_TOKENS, Tokenized};
pub use model::{Info, Model};
pub use options::{Device, ModelOptions, Options, Precision};
pub use parser::Parser;
