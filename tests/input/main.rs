//! Input as people bring it: the tokenizer, the readers and the parse command.
#![cfg(feature = "cli")]

mod properties;
mod readers;
