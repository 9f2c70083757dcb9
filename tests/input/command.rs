//! The parse command, run as users run it. Nothing here depends on what the model makes of a sentence.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::readers::gzip;

/// A folder to run the program in.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| desk.write(name, content));
        desk
    }

    pub fn write(&self, name: &str, content: &[u8]) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }

    /// `args` are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kid-infer"));
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.command(args).output().unwrap().into()
    }
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Run {
    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// These fields of every line.
    fn fields(&self, names: &[&str]) -> Value {
        self.lines().iter().map(|line| names.iter().map(|name| line[name].clone()).collect::<Value>()).collect()
    }

    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(self.status == Some(2) && self.stdout.is_empty() && self.stderr.contains(cause), "{}", self.stderr);
    }
}

/// Short sentences that all differ, with `between` them.
pub fn story(sentences: usize, between: &str) -> String {
    (0..sentences).map(|number| format!("Zoë sold {number} goats.{between}")).collect()
}

#[test]
fn a_bad_record_gets_a_line_and_a_message_and_the_run_goes_on() {
    let records = br#"{"id": "a", "text": "We left. They stayed."}
        {"text":

        {"id": 4.0, "tokens": ["Go"], "heads": [0]}
        {"text": null}"#;
    let desk = Desk::with(&[("in.jsonl", records)]);
    let run = desk.run("in.jsonl");
    let wanted = json!([["a", "We left."], ["a", "They stayed."], [2, null], [4.0, null], [5, ""]]);
    assert_eq!((run.status, run.fields(&["id", "text"])), (Some(1), wanted));
    for message in
        ["in.jsonl, line 2: not valid JSON", "in.jsonl, line 4: heads has a cycle", "3 sentences and 2 errors"]
    {
        assert!(run.stderr.contains(message), "{}", run.stderr);
    }
    assert_eq!(desk.run("in.jsonl -o out.jsonl").status, Some(1));
    assert_eq!(desk.read("out.jsonl"), Some(run.stdout));
}

#[test]
fn a_run_that_cannot_start_names_the_cause_and_writes_nothing() {
    let desk =
        Desk::with(&[("a.txt", b"Go."), ("a.csv", b"stars,review\n5,Good.\n"), ("a.pdf", b"%PDF-1.7"), ("in/b", b"")]);
    desk.write("a.json", br#"{"id": NaN, "post": {"body": "Go."}}"#);
    for (args, cause) in [
        ("a.txt b.txt", "b.txt: there is no such file"),
        ("corpos", "did you mean \"corpus\""),
        ("--threads 1 corpus", "comes before its options"),
        ("a.txt a.pdf", "a.pdf: a PDF is not text"),
        ("a.txt a.csv --format csv", "\"stars\", \"review\""),
        ("a.csv --column review --keep date", "no column \"date\""),
        ("a.json --column post.title", "\"id\", \"post.body\""),
        ("a.txt --column review", "--input-format"),
        ("a.txt --encoding klingon", "windows-1252"),
        ("a.txt --threads 0", "--threads"),
        ("a.txt --only Atack", "Attack"),
        ("a.txt --min-score 2", "from 0 to 1"),
        ("a.txt --weights a.pdf", "a.pdf"),
        ("a.txt --resume", "--output"),
        ("--resume -o out.jsonl", "cannot be read again"),
        ("a.txt -o ./a.txt", "both input and output"),
        ("in -o in/out.jsonl", "inside the input folder"),
        ("a.txt -o out.csv.bz2", "leave out .bz2"),
        ("a.txt -o out.jsonl.ZST --format jsonl", "not compressed"),
        ("a.txt -o out.sqlite", "no output format has the extension .sqlite"),
        ("a.txt -o in", "it is a folder"),
        ("a.txt -o no/out.jsonl", "folder does not exist"),
    ] {
        desk.run(args).assert_refused(cause);
    }
    assert_eq!((desk.read("a.txt").as_deref(), fs::read_dir(desk.0.path()).unwrap().count()), (Some("Go."), 5));
}

#[test]
fn a_folder_is_read_in_order_with_each_file_in_its_own_format() {
    let desk = Desk::with(&[
        ("in/b/story.txt.gz", &gzip(b"We\nleft.")),
        ("in/b/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
        ("in/c.CSV", b"Text,Year\nGo.,1999\n"),
        ("in/a", b"Title\n\nText"),
        ("in/.git/HEAD", b"main"),
    ]);
    let run = desk.run("in --keep year");
    let wanted = json!([
        ["in/a", "a", 0, "Title"],
        ["in/a", "a", 1, "Text"],
        ["in/b/story.txt.gz", "story.txt.gz", 0, "We\nleft."],
        ["in/c.CSV", 1, 0, "Go."]
    ]);
    assert_eq!((run.status, run.fields(&["file", "id", "sentence", "text"])), (Some(0), wanted));
    assert_eq!(run.lines()[3]["keep"], json!({"year": "1999"}));
    assert!(run.stderr.contains("skipped in/b/photo.png"), "{}", run.stderr);
}

#[test]
#[cfg(unix)]
fn links_in_a_folder_are_followed_but_not_in_a_circle() {
    let desk = Desk::with(&[("in/a", b"Go."), ("other/b", b"Stay.")]);
    for (link, target) in [("in/b", "../other"), ("in/c", "."), ("in/d", "gone"), ("in/.#lock", "gone")] {
        std::os::unix::fs::symlink(target, desk.0.path().join(link)).unwrap();
    }
    let run = desk.run("in");
    assert_eq!(run.fields(&["file", "text"]), json!([["in/a", "Go."], ["in/b/b", "Stay."], ["in/d", null]]));
    assert!(run.stderr.contains("skipped in/c: it links to a folder"), "{}", run.stderr);
}

#[test]
fn a_structured_file_that_is_read_as_text_gets_one_warning_unless_the_format_is_named() {
    let desk = Desk::with(&[("in/a.md", b"# Go"), ("in/b.MD", b"# Stay"), ("a.eml", b"To: Ann"), ("a.tab", b"a\tb")]);
    for (args, hint) in [("in", "--input-format markdown"), ("a.eml", "mail"), ("a.tab", "--input-format csv")] {
        let run = desk.run(args);
        assert!(
            run.status == Some(0) && run.stderr.lines().count() == 1 && run.stderr.contains(hint),
            "{}",
            run.stderr
        );
    }
    assert_eq!(desk.run("in --input-format prose").stderr, "");
    assert_eq!(
        desk.run("in --input-format markdown").fields(&["id", "text"]),
        json!([["a.md", "Go"], ["b.MD", "Stay"]])
    );
}

#[test]
fn a_pipe_works_as_a_dialogue() {
    for (format, line) in [("text", "A\n"), ("lines", "A\r"), ("jsonl", "{\"text\": \"A\"}\r\n")] {
        let desk = Desk::with(&[]);
        let mut child = desk.command(&format!("--input-format {format}")).spawn().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        for id in 1..=3 {
            child.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
            let answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
            assert_eq!((&answer["id"], &answer["text"]), (&json!(id), &json!("A")));
        }
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::with(&[("in.txt", story(5000, "\n").as_bytes())]);
    let mut child = desk.command("in.txt").spawn().unwrap();
    drop(child.stdout.take());
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""));
}

#[test]
fn a_long_record_gives_the_librarys_answer_on_any_number_of_threads() {
    let text = story(300, " ") + "\r\n\r\n" + &story(200, "\n");
    let desk = Desk::with(&[("in.txt", text.as_bytes())]);
    let sentences = kid::Model::bundled().unwrap().parser(kid::Options::default()).unwrap().parse(&text).unwrap();
    for format in ["jsonl", "conll"] {
        let id = serde_json::value::to_raw_value("in.txt").unwrap();
        let writer = kid::formats::write::Writer { format: format.parse().unwrap(), ..Default::default() };
        let mut wanted = Vec::new();
        writer.record(
            &mut wanted,
            &kid::formats::write::RecordInfo { id: Some(&id), ..Default::default() },
            &sentences,
        );
        for threads in [1, 3] {
            let run = desk.run(&format!("in.txt --input-format prose --format {format} --threads {threads}"));
            assert!(run.stdout.as_bytes() == wanted, "{format} on {threads} threads: {}", run.stderr);
        }
    }
}

#[test]
fn what_is_written_reads_back_as_the_same_parse() {
    let records = [
        json!({"tokens": ["She", "gave", "the", "#1", "plan", "up"], "targets": [{"tokens": [1, 5]}, {"tokens": [4]}]}),
        json!({"tokens": ["Zoë", "left", "New York", "_"], "targets": [{"tokens": [1], "frame": "Departing"}]}),
    ];
    let desk = Desk::with(&[("in.json", json!(records).to_string().as_bytes())]);
    let first = desk.run("in.json");
    let parse = |run: &Run| {
        let mut lines = run.fields(&["tokens", "frames"]);
        // A frame that is given is certain, and the scores of its elements may count that in.
        for frame in lines.as_array_mut().unwrap().iter_mut().flat_map(|line| line[1].as_array_mut().unwrap()) {
            frame["score"].take();
            frame["elements"].as_array_mut().unwrap().iter_mut().for_each(|element| drop(element["score"].take()));
        }
        lines
    };
    for file in ["out.jsonl", "out.conll"] {
        assert_eq!(desk.run(&format!("in.json --syntax -o {file}")).status, Some(0));
        assert_eq!(parse(&desk.run(&format!("{file} --given frames"))), parse(&first), "{file}");
    }
    desk.run("in.json -o out.csv");
    let mut texts =
        desk.run("out.csv --input-format csv").lines().iter().map(|line| line["text"].clone()).collect::<Vec<_>>();
    texts.dedup();
    assert_eq!(texts, ["She gave the #1 plan up", "Zoë left New York _"]);
}

#[test]
fn no_modules_of_the_command_depend_on_each_other() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/cli/parse");
    let mut left: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    // A module that uses none of those left is in no circle.
    while let Some(at) = left.iter().position(|path| {
        let source = fs::read_to_string(path).unwrap();
        left.iter().all(|other| !source.contains(&format!("use super::{}:", other.file_stem().unwrap().display())))
    }) {
        left.swap_remove(at);
    }
    assert!(left.is_empty(), "{left:?}");
}
