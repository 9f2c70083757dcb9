//! The C ABI. `include/kid.h` is generated from this crate by `scripts/generate-header`, comments and all.
//!
//! A pointer to one object arrives as an `Option` of a reference or a box, so that NULL cannot be overlooked. Only
//! [`borrow`] reads through raw pointers, and only [`status`] catches panics.

#![allow(non_camel_case_types, reason = "types have the names that they have in C")]
#![allow(clippy::missing_safety_doc, reason = "the rules for pointers are stated once, at the top of the header")]

mod batch;
mod borrow;
mod event_table;
mod events;
mod model;
mod parser;
mod result;
mod status;

use std::ffi::c_char;

/// The version of the ABI that this header describes. It is the number in the shared library's name, and changes
/// only if a program that was built against an earlier header would break.
pub const KID_ABI_VERSION: u32 = 1;

/// The `KID_ABI_VERSION` of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn kid_abi_version() -> u32 {
    KID_ABI_VERSION
}

/// The library's release, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn kid_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
