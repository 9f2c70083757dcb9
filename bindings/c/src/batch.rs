//! Records that wait to be parsed.

use std::ffi::c_char;

use kid::{Error, GivenTarget, Input, Tokenized};
use serde_json::value::RawValue;

use crate::borrow::{self, kid_string};
use crate::status::{Result, guard, kid_error, kid_status, required};

/// A target that the caller chose. It gets exactly one frame.
#[repr(C)]
pub struct kid_given_target {
    /// The indices of its tokens.
    pub tokens: *const usize,
    /// How many there are.
    pub token_count: usize,
    /// FrameNet's name for its lexical unit, such as "give up.v", ending with a NUL; or NULL to find it.
    pub lu: *const c_char,
    /// Its frame, which is kept, ending with a NUL; or NULL to predict it.
    pub frame: *const c_char,
}

/// Records to parse together. A bad record keeps its place, and has an error in that place of the result.
#[derive(Default)]
pub struct kid_batch {
    /// One for each slot that has no error.
    pub(crate) inputs: Vec<Input>,
    pub(crate) slots: Vec<Slot>,
}

/// A record's place in a batch, and then in the result.
#[derive(Clone, Default)]
pub(crate) struct Slot {
    pub id: Option<Box<RawValue>>,
    pub error: Option<kid_error>,
}

impl kid_batch {
    fn add(&mut self, id: Option<Box<RawValue>>, input: Result<Input>) -> Result<()> {
        match input.map(|input| self.inputs.push(input)) {
            Err(error) if error.status != kid_status::KID_BAD_INPUT => return Err(error),
            added => self.slots.push(Slot { id, error: added.err() }),
        }
        Ok(())
    }
}

/// The input for a sentence of given tokens. NULL `targets` are left to the parser.
pub(crate) unsafe fn tokenized(
    tokens: *const kid_string,
    token_count: usize,
    targets: *const kid_given_target,
    target_count: usize,
) -> Result<Input> {
    // SAFETY: the caller of the library follows the header's rules, also for the pointers inside these arrays.
    unsafe {
        let word = |(at, token): (usize, &kid_string)| borrow::text(token.data, token.length, &format!("tokens[{at}]"));
        let words = borrow::array(tokens, token_count, "tokens")?.iter().enumerate().map(word);
        let mut sentence = Tokenized::new(words.collect::<Result<Vec<_>>>()?);
        let given = borrow::array(targets, target_count, "targets")?.iter().map(|target| given_target(target));
        sentence.targets = (!targets.is_null()).then(|| given.collect()).transpose()?;
        Ok(Input::Tokens(sentence))
    }
}

unsafe fn given_target(target: &kid_given_target) -> Result<GivenTarget> {
    // SAFETY: the caller of the library follows the header's rules.
    let (tokens, names) = unsafe {
        let tokens = borrow::array(target.tokens, target.token_count, "targets[].tokens")?;
        (tokens, [target.lu, target.frame].map(|name| borrow::terminated(name)))
    };
    let [lu, frame] = names.map(|name| {
        let name = name.map(|name| name.to_str().map(String::from)).transpose();
        name.map_err(|_| Error::Input("a target's `lu` or `frame` is not valid UTF-8".into()))
    });
    let mut given = GivenTarget::new(tokens.iter().copied());
    (given.lu, given.frame) = (lu?, frame?);
    Ok(given)
}

/// Makes an empty batch. It never returns NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_batch_new() -> Box<kid_batch> {
    Box::default()
}

/// Adds a record of running text, as for `kid_parse`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_batch_add_text(
    batch: Option<&mut kid_batch>,
    text: *const c_char,
    length: usize,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    // SAFETY: the caller follows the header's rules.
    guard(error, || required(batch, "batch")?.add(None, unsafe { borrow::text(text, length, "text") }.map(Input::Text)))
}

/// Adds a record of one sentence that is already split into tokens, as for `kid_parse_tokens`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_batch_add_tokens(
    batch: Option<&mut kid_batch>,
    tokens: *const kid_string,
    token_count: usize,
    targets: *const kid_given_target,
    target_count: usize,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        // SAFETY: the caller follows the header's rules.
        required(batch, "batch")?.add(None, unsafe { tokenized(tokens, token_count, targets, target_count) })
    })
}

/// Adds one JSON record, as the command line reads it. It may bring its own id, lemmas, tags, heads, labels and tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_batch_add_json(
    batch: Option<&mut kid_batch>,
    json: *const c_char,
    length: usize,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        let batch = required(batch, "batch")?;
        // SAFETY: the caller follows the header's rules.
        match unsafe { borrow::text(json, length, "json") }.map(|json| kid::json::read(&json)) {
            Ok(record) => batch.add(record.id, record.input.map_err(kid_error::from)),
            Err(error) => batch.add(None, Err(error)),
        }
    })
}

/// Frees a batch. Its results do not need it.
#[unsafe(no_mangle)]
pub extern "C" fn kid_batch_free(batch: Option<Box<kid_batch>>) {
    drop(batch);
}
