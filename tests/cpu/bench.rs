//! `kid-infer bench`, and `KID_ISA`, as a user meets them.

use assert_cmd::Command;
use serde_json::Value;

fn bench(arguments: &[&str], input: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kid-infer"));
    command.args(["bench", "--device", "cpu", "--seconds", "0"]).args(arguments).write_stdin(input);
    command
}

fn json(command: &mut Command, status: i32) -> Value {
    serde_json::from_slice(&command.arg("--json").assert().code(status).get_output().stdout).unwrap()
}

fn refusal(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.assert().code(2).stdout("").get_output().stderr).into()
}

#[test]
fn concurrent_callers_share_whole_passes_over_the_sample() {
    let report = json(&mut bench(&["--concurrency", "3", "--threads", "2"], ""), 0);
    let latency = &report["latency"];
    assert_eq!([&report["input"]["sentences"], &latency["calls"]], [32, 32]);
    assert_eq!([&latency["concurrency"], &report["throughput"]["threads"]], [3, 2]);
    let times = ["p50_ms", "p90_ms", "p99_ms", "p99_9_ms", "max_ms"].map(|name| latency[name].as_f64().unwrap());
    assert!(times[0] > 0.0 && times.is_sorted(), "{times:?}");
}

#[test]
fn gold_targets_are_used_and_bad_records_left_out() {
    let gold = r#"{"tokens": ["Dogs", "bark"], "frames": [{"lu": "bark.v", "target": {"tokens": [1]}}]}
                  {"tokens": ["Dogs"], "frames": [{"target": {"tokens": [7]}}]}
                  no record"#;
    let report = json(&mut bench(&["-", "--input-format", "jsonl", "--given", "targets"], gold), 1);
    assert_eq!(["records", "tokens", "frames"].map(|name| &report["input"][name]), [1, 2, 1]);
}

#[test]
fn the_table_names_the_instruction_set_that_was_forced() {
    let output = bench(&["-"], "She left.").env("KID_ISA", "portable").assert().success();
    let table = String::from_utf8_lossy(&output.get_output().stdout);
    assert!(["portable", "Load", "p99.9", "Throughput"].iter().all(|word| table.contains(word)), "{table}");
}

#[test]
fn a_run_that_cannot_start_names_the_cause() {
    assert!(refusal(&mut bench(&["-"], " \n")).contains("no text"));
    assert!(refusal(&mut bench(&["missing.txt"], "")).contains("missing.txt"));
    assert!(refusal(&mut bench(&["-", "--given", "targets"], "She left.")).contains("--input-format"));
    assert!(refusal(bench(&[], "").env("KID_ISA", "mmx")).contains("KID_ISA"));
}
