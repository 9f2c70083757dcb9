//! Reads the caller's strings and arrays. Every function here trusts a pointer that is not NULL to be as the header's
//! rules say, and checks all that can be checked.

use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::slice;

use kid::Error;

use crate::status::{Result, kid_error, kid_status, required};

/// Some bytes of UTF-8. They need not end with a NUL, and those from the library do not: print them with "%.*s".
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct kid_string {
    /// The first byte.
    pub data: *const c_char,
    /// How many bytes there are.
    pub length: usize,
}

impl From<&String> for kid_string {
    fn from(text: &String) -> Self {
        Self { data: if text.is_empty() { c"".as_ptr() } else { text.as_ptr().cast() }, length: text.len() }
    }
}

/// An array, which may be NULL if it is empty.
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        Ok(&[])
    } else if first.is_null() {
        Err(kid_error::null(name))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(kid_error::new(kid_status::KID_BAD_ARGUMENT, &format!("`{name}` cannot have a length of {count}")))
    } else {
        // SAFETY: it is not NULL, its size is possible, and the caller of the library vouches for the rest.
        Ok(unsafe { slice::from_raw_parts(first, count) })
    }
}

/// A copy of a text. Its size is the caller's choice, so a failure to allocate it must not end the process.
pub(crate) unsafe fn text(data: *const c_char, length: usize, name: &str) -> Result<String> {
    // SAFETY: the caller of the library vouches for the pointer.
    let bytes = unsafe { array(data.cast::<u8>(), length, name) }?;
    let mut copy = Vec::new();
    copy.try_reserve_exact(length)
        .map_err(|_| Error::OutOfMemory(format!("there is no memory for a copy of the {length} bytes of `{name}`")))?;
    copy.extend_from_slice(bytes);
    String::from_utf8(copy).map_err(|error| {
        Error::Input(format!("`{name}` is not valid UTF-8 at byte {}", error.utf8_error().valid_up_to())).into()
    })
}

/// A string that ends with a NUL; `None` for NULL.
pub(crate) unsafe fn terminated<'a>(string: *const c_char) -> Option<&'a CStr> {
    // SAFETY: it is not NULL, and the caller of the library vouches for the rest.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) })
}

/// The value of an option that is set by name.
pub(crate) unsafe fn setting<'a>(string: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller of the library vouches for the pointer.
    let string = required(unsafe { terminated(string) }, name)?;
    string.to_str().map_err(|_| Error::Options(format!("`{name}` is not valid UTF-8")).into())
}

/// A path: any bytes on Unix, and UTF-8 elsewhere. `None` for NULL.
pub(crate) unsafe fn path(string: *const c_char) -> Option<PathBuf> {
    // SAFETY: the caller of the library vouches for the pointer.
    let string = unsafe { terminated(string) }?;
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(string.to_bytes());
    #[cfg(not(unix))]
    let path = string.to_string_lossy().into_owned();
    Some(path.into())
}
