//! Runs that are killed, interrupted or out of room, and then resumed.
#![cfg(unix)]

use std::io::{Read, Write};
use std::process::{Child, Command};
use std::time::Duration;

use crate::command::{Desk, Run, story};

/// `html` has a header and a footer, which a resumed run must write once each.
const JOB: &str = "in.jsonl --threads 2 -o out.html";
const EARLIER: &str = "an earlier output\n";

/// A job with a bad record in it, and the output of its unbroken run.
fn job() -> (Desk, String) {
    let lines = format!("oops\n{{\"text\": \"{}\"}}\n", story(400, " ")).repeat(3);
    let desk = Desk::with(&[("in.jsonl", lines.as_bytes()), ("out.html", EARLIER.as_bytes())]);
    let whole = desk.run("in.jsonl --format html").stdout;
    (desk, whole)
}

/// Runs `JOB` on a disk that has room for only a part of the output.
fn run_out_of_room(desk: &Desk, whole: &str) -> Run {
    run_limited(desk, &format!("-f {}", whole.len() / 2048), JOB)
}

/// Runs the program under a `limit` of `ulimit`'s.
fn run_limited(desk: &Desk, limit: &str, args: &str) -> Run {
    let script = format!("ulimit {limit}; exec \"$0\" {args}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_kid-infer")]).current_dir(desk.0.path()).output().unwrap().into()
}

fn assert_resumes(desk: &Desk, whole: &str) {
    assert_eq!(desk.read("out.html").as_deref(), Some(EARLIER));
    let run = desk.run("./in.jsonl --threads 1 -o out.html --resume");
    assert!(run.status == Some(1) && run.stderr.contains("1,200 sentences and 3 errors"), "{}", run.stderr);
    assert!(desk.read("out.html").as_deref() == Some(whole));
    assert_eq!((desk.read("out.html.partial"), desk.read("out.html.resume")), (None, None));
}

fn wait_for_output(desk: &Desk, child: &mut Child) {
    while desk.read("out.html.partial").is_none_or(|lines| lines.is_empty()) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn a_full_disk_leaves_whole_lines_and_the_run_can_go_on() {
    let (desk, whole) = job();
    run_out_of_room(&desk, &whole).assert_refused("the finished part is in out.html.partial");
    let partial = desk.read("out.html.partial").unwrap();
    assert!(partial.ends_with('\n') && whole.starts_with(&partial));

    // A kill may also leave half a line past the checkpoint.
    desk.write("out.html.partial", format!("{partial}<p>half a li").as_bytes());
    assert_resumes(&desk, &whole);
}

#[test]
fn a_killed_run_resumes_to_the_bytes_of_an_unbroken_one() {
    let (desk, whole) = job();
    let mut child = desk.command(JOB).spawn().unwrap();
    wait_for_output(&desk, &mut child);
    child.kill().unwrap();
    // On a fast machine the run may have finished first.
    if child.wait().unwrap().code().is_none() && desk.read("out.html.partial").is_some() {
        assert_resumes(&desk, &whole);
    }
    assert!(desk.read("out.html") == Some(whole));
}

#[test]
fn resuming_is_refused_when_anything_has_changed() {
    let (desk, whole) = job();
    run_out_of_room(&desk, &whole);
    let input = desk.read("in.jsonl").unwrap();
    desk.write("frames.json", br#"{"lexical_units": {"Commerce_buy": ["snag.v"]}}"#);
    for (flags, cause) in
        [("--min-score 0.5", "options"), ("--frames frames.json", "model"), ("--device reference", "device")]
    {
        desk.run(&format!("{JOB} --resume {flags}")).assert_refused(cause);
    }
    desk.write("in.jsonl", input.replace("399 goats", "399 boats").as_bytes());
    desk.run(&format!("{JOB} --resume")).assert_refused("the input has changed");
    desk.write("in.jsonl", input.as_bytes());
    assert_resumes(&desk, &whole);
}

#[test]
fn ctrl_c_says_where_the_finished_part_is_and_a_second_run_keeps_out() {
    let desk = Desk::with(&[("out.html", EARLIER.as_bytes())]);
    let mut child = desk.command("-o out.html --format jsonl").spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"We left.\nThey sta").unwrap();
    wait_for_output(&desk, &mut child);
    desk.run("--text Go -o out.html").assert_refused("another run is writing it");

    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let run = Run::from(child.wait_with_output().unwrap());
    assert!(run.status == Some(130) && run.stderr.contains("out.html.partial"), "{}", run.stderr);
    let partial = desk.read("out.html.partial").unwrap();
    assert!(partial.contains("We left.") && partial.ends_with("}\n") && partial.lines().count() == 1);
    assert_eq!(desk.read("out.html").as_deref(), Some(EARLIER));
}

#[test]
fn a_resumed_run_names_its_files_as_the_first_run_did() {
    let text = story(300, "\n");
    let desk = Desk::with(&[("a.txt", text.as_bytes()), ("in/b.txt", text.as_bytes())]);
    let whole = desk.run("a.txt in").stdout;
    run_limited(&desk, &format!("-f {}", whole.len() / 2048), "a.txt in -o out.jsonl").assert_refused("partial");
    let run = desk.run(&format!("./a.txt {}/in/ -o out.jsonl --resume", desk.0.path().display()));
    assert!(run.stderr.contains("resuming after") && desk.read("out.jsonl") == Some(whole), "{}", run.stderr);
}

#[test]
fn an_input_that_shrinks_during_the_run_is_an_error() {
    // The reader waits for the writer, which waits for this test, so the file is cut before its end is read.
    let line = format!("Go.{}\n", " ".repeat(1000));
    let desk = Desk::with(&[("in.txt", line.repeat(10_000).as_bytes())]);
    let mut child = desk.command("in.txt --threads 1").spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    desk.write("in.txt", b"");
    let run = Run::from(child.wait_with_output().unwrap());
    assert!(run.status == Some(1) && run.stderr.contains("shrank during the run"), "{}", run.stderr);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_repeats_a_huge_cell_in_every_row_is_not_held_in_memory() {
    let table = format!("text,note\n{},{}\n", "Zoë sold 2 goats and ".repeat(12), "x".repeat(8 << 20));
    let desk = Desk::with(&[("in.csv", table.as_bytes())]);
    let run = run_limited(&desk, "-d 400000", "in.csv --keep note --threads 1 --format csv -o /dev/null");
    assert_eq!(run.status, Some(0), "{}", run.stderr);
}
