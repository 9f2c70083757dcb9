//! The subcommands, run as a user runs them.

#![cfg(all(feature = "cli", feature = "bundled-model"))]

mod corpus;
mod download;
mod eval;
mod hub;
mod inspect;
mod serve;
mod server;

use assert_cmd::Command;
use serde_json::Value;

fn program(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kid-infer"));
    command.args(args);
    command
}

/// What a run that succeeds prints.
fn output(args: &[&str]) -> String {
    String::from_utf8(program(args).assert().success().get_output().stdout.clone()).unwrap()
}

fn json_output(args: &[&str]) -> Value {
    serde_json::from_str(&output(&[args, &["--json"]].concat())).unwrap()
}

/// Asserts that a run cannot start, and says `cause`.
fn assert_refused(args: &[&str], cause: &str) {
    let message = String::from_utf8(program(args).assert().code(2).get_output().stderr.clone()).unwrap();
    assert!(message.contains(cause), "{message}");
}

/// A temporary folder whose paths are strings, to pass as arguments.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn write(&self, name: &str, text: &str) -> String {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self.path(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}
