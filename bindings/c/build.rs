//! Gives the shared library a name that carries the ABI's version.

use std::env;

/// `KID_ABI_VERSION`; a test holds the two together.
const ABI: u32 = 1;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        name_it("-install_name,@rpath/", &format!("libkid.{ABI}.dylib"), "libkid.dylib");
    } else if env::var_os("CARGO_CFG_UNIX").is_some() {
        name_it("-soname,", &format!("libkid.so.{ABI}"), "libkid.so");
    }
}

fn name_it(flag: &str, versioned: &str, plain: &str) {
    println!("cargo::rustc-cdylib-link-arg=-Wl,{flag}{versioned}");
    link_beside_the_library(versioned, plain);
}

/// A program that is linked in Cargo's output folder asks the loader for the versioned name, which Cargo does not
/// make. An installed copy does not depend on this link, so a failure is no error.
#[cfg(unix)]
fn link_beside_the_library(versioned: &str, plain: &str) {
    let out = std::path::PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    if let Some(build) = out.ancestors().find(|folder| folder.ends_with("build")) {
        let _ = std::os::unix::fs::symlink(plain, build.with_file_name(versioned));
    }
}

#[cfg(not(unix))]
fn link_beside_the_library(_versioned: &str, _plain: &str) {}
