//! Input as people bring it: the tokenizer, the readers and the parse command.
#![cfg(feature = "cli")]

mod command;
mod long_jobs;
mod markup;
mod properties;
mod readers;
mod syntax;
mod workbooks;
