//! Cargo builds no shared library for a test or a benchmark, so they ask it for one.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Builds `targets` as the calling program was built, and gives the folder that they are in.
///
/// The targets should include the caller: its dev-dependencies then switch on the same features, and all that was
/// built for it is used again.
pub fn build(targets: &[&str]) -> PathBuf {
    let program = std::env::current_exe().unwrap();
    let folder = program.ancestors().nth(2).unwrap();
    let profile = folder.file_name().unwrap();
    let built = Command::new(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["build", "--profile"])
        .arg(if profile == "debug" { "dev".as_ref() } else { profile })
        .arg("--target-dir")
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
        .args(targets)
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    folder.into()
}
