//! Compiles programs with the host's compiler, against the real shared library, and runs them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::artifacts;

/// The folder that holds the libraries and the `kid-infer` program.
pub static BUILT: LazyLock<PathBuf> =
    LazyLock::new(|| artifacts::build(&["--workspace", "--lib", "--bins", "--test", "abi"]));

/// A file of the repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A place for a file that only one test uses.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("abi");
    fs::create_dir_all(&folder).unwrap();
    folder.join(name)
}

/// Compiles `code` as C99 or as C++17, by the extension of `name`. A warning is an error.
pub fn compile(name: &str, code: &str) -> PathBuf {
    let (file, program) = (scratch(name), scratch(&name.replace('.', "-")));
    fs::write(&file, code).unwrap();
    let language = if name.ends_with(".c") { ["-x", "c", "-std=c99"] } else { ["-x", "c++", "-std=c++17"] };
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    compiler.args(language).args(["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", "-pthread"]).arg(file);
    compiler.arg("-I").arg(source("bindings/c/include")).arg("-L").arg(&*BUILT).args(["-lkid", "-ldl"]);
    succeed(compiler.arg(format!("-Wl,-rpath,{}", BUILT.display())).arg("-o").arg(&program));
    program
}

/// The standard output of a command that must exit with 0.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What the command line writes, also where it meets bad records.
pub fn command_line(arguments: &[&str]) -> String {
    let output = Command::new(BUILT.join("kid-infer")).args(arguments).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
