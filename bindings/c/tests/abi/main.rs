//! The C and C++ interfaces, through programs that the host's compiler builds.

#![cfg(unix)]

mod artifacts;
mod host;

use std::fmt::Write;
use std::fs;
use std::process::Command;

use host::{command_line, compile, scratch, source, succeed};
use kid::{Device, Macrorole, Model, ModelOptions, Options};

const SMALL_MODEL: &str = "tests/models/v1-target-layer-1.safetensors";
const EXTENDED_MODEL: &str = "tests/models/v2-extended.safetensors";
/// Each is `tests/models/v1-NAME.safetensors`.
const OTHER_MODELS: &[&str] = &["bert", "segrnn-none", "segrnn-dependency", "segrnn-constituency"];
const RECORDS: &str = "bindings/testdata/records.jsonl";

fn path(file: &str) -> String {
    source(file).to_str().unwrap().into()
}

#[test]
fn every_misuse_gives_its_status() {
    let program = compile("contract.c", include_str!("contract.c"));
    succeed(Command::new(program).arg(source(SMALL_MODEL)));
}

#[test]
fn the_cpp_classes_own_throw_and_iterate() {
    let program = compile("classes.cpp", include_str!("classes.cpp"));
    succeed(Command::new(program).arg(source(SMALL_MODEL)).arg("--bundled"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_lost_device_and_a_full_one_have_their_own_statuses() {
    let program = compile("device.c", include_str!("device.c"));
    succeed(Command::new(source("scripts/with-standin-gpu")).arg(program));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_asks_the_loader_for_this_version_of_the_abi() {
    let code = "#include <kid.h>\n#include <stdio.h>\nint main(void) { printf(\"%u\", kid_abi_version()); }\n";
    let program = compile("version.c", code);
    let wanted = format!("libkid.so.{}\0", succeed(&mut Command::new(&program)));
    assert!(fs::read(program).unwrap().windows(wanted.len()).any(|bytes| bytes == wanted.as_bytes()));
}

#[test]
fn json_is_the_command_lines_and_accessors_are_rusts() {
    let program = compile("answers.cpp", include_str!("answers.cpp"));
    let answer = |mode: &str, flags: &[&str]| succeed(Command::new(&program).args([mode, &path(RECORDS)]).args(flags));
    let frames = path("examples/frames.json");
    for flags in [
        &["--device", "cpu"][..],
        &["--precision", "f32", "--syntax", "--threads", "3", "--min-score", "0.3", "--frames", &frames],
        &["--device", "cpu", "--lexicon", "framenet", "--events", "--min-score", "0.2", "--min-element-score", "0.9"],
        &["--device", "cpu", "--lexicon", "framenet", "--weights", &path(EXTENDED_MODEL)],
        &["--device", "reference", "--only", "Getting+", "--weights", &path(SMALL_MODEL)],
    ] {
        let wanted = command_line(&[&[path(RECORDS).as_str()], flags].concat());
        assert!(wanted.contains("\"elements\"") && wanted.contains("\"error\""), "{wanted}");
        assert_eq!(answer("json", flags), wanted, "{flags:?}");
    }

    let fields = fields_in_rust();
    for value in ["|negated|", "|unrealised|", "|actor|", "|undergoer|", "|Zoë's aunt|0|"] {
        assert!(fields.contains(value), "no record has {value}");
    }
    assert_eq!(answer("fields", &["--device", "cpu"]), fields);
}

#[test]
fn the_other_architectures_give_the_command_lines_answer() {
    let (program, records) = (compile("models.cpp", include_str!("answers.cpp")), path(RECORDS));
    for model in OTHER_MODELS {
        let (weights, bert) = (path(&format!("tests/models/v1-{model}.safetensors")), path("tests/models/tiny-bert"));
        let arguments = [&records, "--device", "cpu", "--weights", &weights, "--bert", &bert];
        let wanted = command_line(&arguments);
        assert!(wanted.contains("\"elements\""), "{model}: {wanted}");
        assert_eq!(succeed(Command::new(&program).arg("json").args(arguments)), wanted, "{model}");
    }
}

/// What `answers.cpp` should print for `fields`.
fn fields_in_rust() -> String {
    let model = Model::bundled_with(ModelOptions { device: Device::Cpu, ..ModelOptions::default() }).unwrap();
    let (mut parser, mut out) = (model.parser(Options::default()).unwrap(), String::new());
    let mut line = |fields: &[&dyn std::fmt::Display]| {
        fields.iter().for_each(|field| write!(out, "{field}|").unwrap());
        out.push('\n');
    };
    for (record, json) in fs::read_to_string(source(RECORDS)).unwrap().lines().enumerate() {
        let parsed = kid::json::read(json).input.and_then(|input| parser.parse_input(&input));
        for s in parsed.inspect_err(|error| line(&[error])).unwrap_or_default() {
            line(&[&record, &s.index, &s.offset, &s.text]);
            for (t, word) in s.tokens.iter().zip(s.words()) {
                line(&[&word, &t.start, &t.end, &t.lemma, &t.pos, &t.head.map_or(-1, usize::cast_signed)]);
            }
            for f in &s.frames {
                line(&[&f.name, &f.lu, &f.score.to_bits(), &f.target.text, &f.target.start, &f.target.end]);
                line(&[&u8::from(f.listed), &u8::from(f.event), &f.status]);
                if let Some(reported) = &f.reported {
                    line(&[&reported.cue]);
                    if let Some(who) = &reported.speaker {
                        line(&[&who.span.start, &who.span.end, &who.text, &who.start, &who.end]);
                    }
                }
                f.target.tokens.iter().for_each(|token| line(&[token]));
                for e in &f.elements {
                    line(&[&e.name, &e.core, &e.score.to_bits(), &e.span.start, &e.span.end, &e.head]);
                    line(&[&e.text, &e.start, &e.end, &e.macrorole.map_or("", Macrorole::name)]);
                }
            }
            for r in s.event_rows() {
                let cells = [r.actor, r.undergoer, r.time, r.place, r.other_roles].map(Option::unwrap_or_default);
                let ([actor, undergoer, time, place, others], by) = (&cells, r.reported_by.unwrap_or_default());
                line(&[&r.sentence, &r.frame, &r.lu, &r.target, &r.score, &r.status, &by, actor, undergoer]);
                line(&[time, place, others, &r.target_start, &r.target_end, &r.offset, &r.text]);
            }
        }
    }
    out
}

#[test]
fn the_example_at_the_top_of_the_header_gives_the_command_lines_answer() {
    let header = include_str!("../../include/kid.h").lines().take_while(|line| *line != " */");
    let example = header.skip_while(|line| !line.contains("#include")).map(|line| format!("{}\n", &line[2..]));
    let program = compile("header.c", &example.collect::<String>());
    let input = scratch("header.txt");
    fs::write(&input, "He received the book.").unwrap();
    assert_eq!(succeed(&mut Command::new(program)), command_line(&[input.to_str().unwrap()]));
}

#[test]
fn the_examples_in_the_docs_run() {
    for language in ["c", "cpp"] {
        let page = fs::read_to_string(source(&format!("docs/{language}.md"))).unwrap();
        let opening = format!("```{language}\n");
        let examples: Vec<_> = page.split(&opening).skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!examples.is_empty());
        for (number, code) in examples.into_iter().enumerate() {
            let printed = succeed(&mut Command::new(compile(&format!("docs{number}.{language}"), code)));
            assert!(printed.contains("Receiving"), "{code}\n{printed}");
        }
    }
}
