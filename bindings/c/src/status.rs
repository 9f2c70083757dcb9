//! Statuses and errors, and the border that no panic crosses.

use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use kid::Error;

/// How a call ended. Later releases may add statuses: treat one that you do not know as a failure.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum kid_status {
    /// Success.
    KID_OK = 0,
    /// A mistake in the call: a NULL pointer, an accessor's index out of range, or a parser that is in use.
    KID_BAD_ARGUMENT = 1,
    /// The text or the tokens cannot be parsed, as with invalid UTF-8. The parser is still usable.
    KID_BAD_INPUT = 2,
    /// An option has a wrong value, or options contradict each other.
    KID_BAD_OPTIONS = 3,
    /// The model cannot be read, is damaged, or is too new.
    KID_BAD_MODEL = 4,
    /// The device that was asked for is missing, or cannot run this model.
    KID_DEVICE_UNAVAILABLE = 5,
    /// The device failed while it was working. Open the model again.
    KID_DEVICE_LOST = 6,
    /// There is too little memory for this input, or for the smallest batch.
    KID_OUT_OF_MEMORY = 7,
    /// The deadline passed. The parser is still usable.
    KID_DEADLINE = 8,
    /// A fault in the library. Free the parser, and make another.
    KID_INTERNAL = 9,
}

/// Why a call failed.
#[derive(Debug, Clone)]
pub struct kid_error {
    pub(crate) status: kid_status,
    pub(crate) message: CString,
}

pub(crate) type Result<T, E = kid_error> = std::result::Result<T, E>;

impl kid_error {
    pub(crate) fn new(status: kid_status, message: &str) -> Self {
        Self { status, message: c_string(message) }
    }

    pub(crate) fn null(argument: &str) -> Self {
        Self::new(kid_status::KID_BAD_ARGUMENT, &format!("the argument `{argument}` is NULL"))
    }
}

impl From<Error> for kid_error {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Input(_) => kid_status::KID_BAD_INPUT,
            Error::Options(_) => kid_status::KID_BAD_OPTIONS,
            Error::Model(_) => kid_status::KID_BAD_MODEL,
            Error::DeviceUnavailable(_) => kid_status::KID_DEVICE_UNAVAILABLE,
            Error::DeviceLost(_) => kid_status::KID_DEVICE_LOST,
            Error::OutOfMemory(_) => kid_status::KID_OUT_OF_MEMORY,
            Error::Deadline => kid_status::KID_DEADLINE,
            _ => kid_status::KID_INTERNAL,
        };
        Self::new(status, &error.to_string())
    }
}

/// A NUL would cut the text short, so it is spelled out.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// The argument called `name`, unless it is NULL.
pub(crate) fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| kid_error::null(name))
}

/// Runs a call's body, and turns its failure or its panic into a status and, if one is wanted, an error.
pub(crate) fn guard(error: Option<&mut *mut kid_error>, body: impl FnOnce() -> Result<()>) -> kid_status {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(kid_error::new(kid_status::KID_INTERNAL, &format!("internal error: {}", cause.unwrap_or("a panic"))))
    });
    let Err(failure) = outcome else { return kid_status::KID_OK };
    let status = failure.status;
    if let Some(error) = error {
        *error = Box::into_raw(Box::new(failure));
    }
    status
}

/// [`guard`] for a call that makes an object. `out`, the argument called `name`, gets it, or else NULL.
pub(crate) fn create<T>(
    out: Option<&mut *mut T>,
    name: &str,
    error: Option<&mut *mut kid_error>,
    make: impl FnOnce() -> Result<T>,
) -> kid_status {
    guard(error, || {
        let out = required(out, name)?;
        *out = ptr::null_mut();
        *out = Box::into_raw(Box::new(make()?));
        Ok(())
    })
}

/// [`guard`] for an accessor, whose `find` gives `None` for a NULL handle or an index out of range.
pub(crate) fn fill<T>(out: Option<&mut T>, find: impl FnOnce() -> Option<T>) -> kid_status {
    guard(None, || {
        *required(out, "out")? = required(find(), "handle")?;
        Ok(())
    })
}

/// What went wrong, in a sentence of UTF-8 that lives as long as `error`. It is "" for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_error_message(error: Option<&kid_error>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

/// The status that the failed call returned. It is `KID_OK` for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_error_status(error: Option<&kid_error>) -> kid_status {
    error.map_or(kid_status::KID_OK, |error| error.status)
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn kid_error_free(error: Option<Box<kid_error>>) {
    drop(error);
}

#[cfg(test)]
mod tests {
    use super::kid_status::*;
    use super::*;

    fn failure_of(make: impl FnOnce() -> Result<u8>) -> (kid_status, String) {
        let (mut out, mut error) = (ptr::dangling_mut(), ptr::null_mut());
        let status = create(Some(&mut out), "out", Some(&mut error), make);
        assert!(out.is_null() && !error.is_null());
        // SAFETY: `guard` made the pointer from a box, and nothing else has it.
        let error = unsafe { Box::from_raw(error) };
        assert_eq!(error.status, status);
        (status, error.message.into_string().unwrap())
    }

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(failure_of(|| panic!("plain")), (KID_INTERNAL, "internal error: plain".into()));
        let row = std::hint::black_box(7);
        assert_eq!(failure_of(|| panic!("row {row}")), (KID_INTERNAL, "internal error: row 7".into()));
        assert_eq!(guard(None, || std::panic::panic_any(7)), KID_INTERNAL);
    }

    #[test]
    fn failures_of_the_device_have_statuses_of_their_own() {
        let of = |error: Error| failure_of(|| Err(error.into()));
        assert_eq!(of(Error::DeviceLost("gone".into())), (KID_DEVICE_LOST, "gone".into()));
        assert_eq!(of(Error::OutOfMemory("a\0b".into())), (KID_OUT_OF_MEMORY, "a\\0b".into()));
    }
}
