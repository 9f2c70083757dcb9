//! Parsers, their options, and the calls that parse.

use std::ffi::c_char;
use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use kid::{Input, Lexicon, Model, Options, Parser};

use crate::batch::{Slot, kid_batch, kid_given_target, tokenized};
use crate::borrow::{self, kid_string};
use crate::model::kid_model;
use crate::result::kid_result;
use crate::status::{Result, create, guard, kid_error, kid_status, required};

/// For `kid_parser_set_deadline`: calls may take any time.
pub const KID_NO_DEADLINE: u64 = u64::MAX;

/// How a parser behaves. Where one is taken, NULL means the defaults. `kid_parser_new` checks the values.
#[derive(Clone, Default)]
pub struct kid_options {
    options: Options,
    lexicon: Lexicon,
    events: bool,
    min_element_score: Option<f32>,
    syntax: bool,
}

impl kid_options {
    fn parser(&self, model: &Model) -> Result<kid_parser> {
        let mut parser = model.parser(self.options.clone())?;
        parser.set_lexicon(self.lexicon);
        parser.set_events(self.events);
        parser.set_min_element_score(self.min_element_score)?;
        Ok(kid_parser { parser: parser.into(), syntax: self.syntax })
    }
}

/// Parses with one model, and owns the buffers for it.
pub struct kid_parser {
    /// Nobody waits for this lock: it turns a second thread's call into a status, and remembers a panic.
    parser: Mutex<Parser>,
    syntax: bool,
}

impl kid_parser {
    fn claim(&self) -> Result<MutexGuard<'_, Parser>> {
        self.parser.try_lock().map_err(|refusal| match refusal {
            TryLockError::WouldBlock => {
                kid_error::new(kid_status::KID_BAD_ARGUMENT, "the parser is in use; give each thread its own")
            }
            TryLockError::Poisoned(_) => {
                kid_error::new(kid_status::KID_INTERNAL, "the parser has had an internal error; make another")
            }
        })
    }

    fn parse_one(&self, input: &Input) -> Result<kid_result> {
        let sentences = self.claim()?.parse_input(input)?;
        Ok(kid_result::new(&[Slot::default()], vec![Ok(sentences)], self.syntax))
    }
}

fn set(options: Option<&mut kid_options>, change: impl FnOnce(&mut kid_options)) -> kid_status {
    guard(None, || required(options, "options").map(change))
}

/// Makes parser options with the defaults: the caller's thread alone, and every frame. It never returns NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_options_new() -> Box<kid_options> {
    Box::default()
}

/// Sets how many threads a call may use: 1 is the caller's alone, and 0 is one for each core.
#[unsafe(no_mangle)]
pub extern "C" fn kid_options_set_threads(options: Option<&mut kid_options>, threads: usize) -> kid_status {
    set(options, |chosen| chosen.options.threads = threads)
}

/// Drops frames and elements that score less than `min_score`, which is from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn kid_options_set_min_score(options: Option<&mut kid_options>, min_score: f32) -> kid_status {
    set(options, |chosen| chosen.options.min_score = min_score)
}

/// Gives elements a threshold of their own, from 0 to 1, in place of `kid_options_set_min_score`'s.
#[unsafe(no_mangle)]
pub extern "C" fn kid_options_set_min_element_score(options: Option<&mut kid_options>, min_score: f32) -> kid_status {
    set(options, |chosen| chosen.min_element_score = Some(min_score))
}

/// Sets whether to keep only the frames of things that happen or are done: verbs, and nouns such as "attack".
#[unsafe(no_mangle)]
pub extern "C" fn kid_options_set_events(options: Option<&mut kid_options>, events: bool) -> kid_status {
    set(options, |chosen| chosen.events = events)
}

/// Sets which words and senses are known: "extended", the default, or "framenet" for FrameNet's own alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_options_set_lexicon(
    options: Option<&mut kid_options>,
    lexicon: *const c_char,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        // SAFETY: the caller follows the header's rules.
        required(options, "options")?.lexicon = unsafe { borrow::setting(lexicon, "lexicon") }?.parse()?;
        Ok(())
    })
}

/// Sets whether `kid_result_json` has lemmas, tags, heads and token offsets. `kid_result_token` always does.
#[unsafe(no_mangle)]
pub extern "C" fn kid_options_set_syntax(options: Option<&mut kid_options>, syntax: bool) -> kid_status {
    set(options, |chosen| chosen.syntax = syntax)
}

/// Keeps only the frames that are named by calls of this, and only sentences that have one. "Killing+" adds the frames
/// that inherit from "Killing".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_options_add_only(
    options: Option<&mut kid_options>,
    frame: *const c_char,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        // SAFETY: the caller follows the header's rules.
        required(options, "options")?.options.only.push(unsafe { borrow::setting(frame, "frame") }?.into());
        Ok(())
    })
}

/// Frees parser options. Parsers that were made with them do not need them.
#[unsafe(no_mangle)]
pub extern "C" fn kid_options_free(options: Option<Box<kid_options>>) {
    drop(options);
}

/// Makes a parser, which keeps the model alive.
#[unsafe(no_mangle)]
pub extern "C" fn kid_parser_new(
    model: Option<&kid_model>,
    options: Option<&kid_options>,
    parser: Option<&mut *mut kid_parser>,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    create(parser, "parser", error, || {
        options.unwrap_or(&kid_options::default()).parser(&required(model, "model")?.model)
    })
}

/// Reserves the buffers for calls of so many sentences of so many tokens, so that the first is as fast as any.
#[unsafe(no_mangle)]
pub extern "C" fn kid_parser_warm_up(
    parser: Option<&kid_parser>,
    sentences: usize,
    tokens_per_sentence: usize,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || Ok(required(parser, "parser")?.claim()?.warm_up(sentences, tokens_per_sentence)?))
}

/// Sets how long each later call may take before it gives `KID_DEADLINE`. The time is checked between the steps of a
/// parse, so a call may overrun by one step. 0 has always passed; `KID_NO_DEADLINE` is the default.
#[unsafe(no_mangle)]
pub extern "C" fn kid_parser_set_deadline(parser: Option<&kid_parser>, microseconds: u64) -> kid_status {
    guard(None, || {
        let deadline = (microseconds != KID_NO_DEADLINE).then(|| Duration::from_micros(microseconds));
        required(parser, "parser")?.claim()?.set_deadline(deadline);
        Ok(())
    })
}

/// Frees a parser. Its results do not need it.
#[unsafe(no_mangle)]
pub extern "C" fn kid_parser_free(parser: Option<Box<kid_parser>>) {
    drop(parser);
}

/// Parses `length` bytes of running text. A single line break is a space, and a blank line ends a sentence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_parse(
    parser: Option<&kid_parser>,
    text: *const c_char,
    length: usize,
    result: Option<&mut *mut kid_result>,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    create(result, "result", error, || {
        // SAFETY: the caller follows the header's rules.
        required(parser, "parser")?.parse_one(&Input::Text(unsafe { borrow::text(text, length, "text") }?))
    })
}

/// Parses one sentence whose tokens are kept as they are. If `targets` is NULL, the parser finds the targets; if not,
/// each gets one frame, in their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_parse_tokens(
    parser: Option<&kid_parser>,
    tokens: *const kid_string,
    token_count: usize,
    targets: *const kid_given_target,
    target_count: usize,
    result: Option<&mut *mut kid_result>,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    create(result, "result", error, || {
        // SAFETY: the caller follows the header's rules.
        required(parser, "parser")?.parse_one(&unsafe { tokenized(tokens, token_count, targets, target_count) }?)
    })
}

/// Parses many records together, which is faster than one by one and gives the same answers. A bad record does not
/// fail the call: see `kid_result_record`.
#[unsafe(no_mangle)]
pub extern "C" fn kid_parse_batch(
    parser: Option<&kid_parser>,
    batch: Option<&kid_batch>,
    result: Option<&mut *mut kid_result>,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    create(result, "result", error, || {
        let (parser, batch) = (required(parser, "parser")?, required(batch, "batch")?);
        let parsed = parser.claim()?.parse_batch(&batch.inputs)?;
        Ok(kid_result::new(&batch.slots, parsed, parser.syntax))
    })
}
