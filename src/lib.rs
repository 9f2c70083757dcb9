//! A frame-semantic parser: it reads English and says who did what to whom, in FrameNet's terms.
//!
//! ```
//! let model = kid::Model::bundled()?;
//! let mut parser = model.parser(kid::Options::default())?;
//! let sentences = parser.parse("He received the book as a gift from his uncle.")?;
//!
//! let frame = &sentences[0].frames[0];
//! assert_eq!((frame.name.as_str(), frame.target.text.as_str()), ("Receiving", "received"));
//! assert_eq!((frame.elements[0].name.as_str(), frame.elements[0].text.as_str()), ("Recipient", "He"));
//! # Ok::<(), kid::Error>(())
//! ```
//!
//! A [`Model`] is opened once and shared. A [`Parser`] belongs to one thread at a time, and turns each [`Input`] into
//! [`Sentence`]s. The library starts no thread unless [`Options::threads`] asks for it, and prints nothing.

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct ManualExamples;

#[doc(hidden)]
pub mod backend;
#[cfg(feature = "cli")]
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
pub mod events;
#[doc(hidden)]
pub mod formats;
pub mod framenet;
mod input;
#[doc(hidden)]
pub mod lexicon;
#[doc(hidden)]
pub mod load;
#[doc(hidden)]
pub mod network;
mod options;
mod parser;
mod progress;
#[cfg(feature = "cli")]
mod serve;
#[doc(hidden)]
pub mod syntax;
#[doc(hidden)]
pub mod text;

pub use document::{Element, Frame, Macrorole, Reported, Sentence, Speaker, Status, Target, Token};
pub use error::{Error, Result};
pub use events::EventRow;
pub use formats::json;
pub use formats::write::Glossary;
pub use formats::write::html::{fragment as html_fragment, fragment_with as html_fragment_with};
pub use input::{GivenTarget, Input, MAX_SENTENCE_TOKENS, MAX_TARGETS_TIMES_TOKENS, Tokenized};
pub use options::{Device, Lexicon, ModelOptions, Options, Precision};
pub use parser::{Info, Model, Parser};
pub use progress::{Download, Progress};
