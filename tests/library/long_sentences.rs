//! A target in a long sentence reads a window of it.

use std::sync::atomic::{AtomicUsize, Ordering};

use kid::{Error, Frame, GivenTarget, Input, MAX_SENTENCE_TOKENS, Model, Options, Tokenized};

use super::version_2::sample;
use super::{on_cpu, tiny, with_targets};

/// Clauses of four tokens with all their syntax, so that any run of them is a sentence too.
fn clauses(count: usize) -> Tokenized {
    let repeated = |clause: [&str; 4]| clause.repeat(count).into_iter().map(String::from).collect::<Vec<_>>();
    let mut given = Tokenized::new(repeated(["He", "got", "the", "book"]));
    given.pos = Some(repeated(["PRP", "VBD", "DT", "NN"]));
    given.deprels = Some(repeated(["nsubj", "ROOT", "det", "dobj"]));
    given.heads = Some((0..count).flat_map(|n| [Some(4 * n + 1), None, Some(4 * n + 3), Some(4 * n + 1)]).collect());
    given.tree = Some(format!("(ROOT {})", "(S (NP He) (VP got (NP the book)))".repeat(count)));
    given
}

fn frames(model: &Model, given: Tokenized, targets: &[&[usize]]) -> Vec<Frame> {
    let input = with_targets(given, targets.iter().map(|tokens| GivenTarget::new(tokens.iter().copied())));
    model.parser(Options::default()).unwrap().parse_input(&input).unwrap().remove(0).frames
}

#[test]
fn a_target_gets_what_it_would_in_its_window_alone() {
    for name in ["target-layer-0", "target-layer-1", "segrnn-none", "segrnn-dependency", "segrnn-constituency"] {
        let model = Model::open_with(sample(&format!("v1-{name}.safetensors")), on_cpu()).unwrap();
        // Token 201 is in the block from 192, so its window is 160..256.
        let long = frames(&model, clauses(100), &[&[201], &[1], &[203], &[1, 399]]);
        let alone = frames(&model, clauses(24), &[&[41], &[1], &[43]]);
        assert_eq!(long[3].target.tokens, [1, 399]);
        for ((long, alone), shift) in long.iter().zip(&alone).zip([160, 0, 160]) {
            let elements = |frame: &Frame, shift: usize| -> Vec<_> {
                frame.elements.iter().map(|e| (e.name.clone(), e.span.start + shift, e.head + shift, e.score)).collect()
            };
            assert_eq!((&long.name, long.score), (&alone.name, alone.score), "{name}");
            assert_eq!(elements(long, 0), elements(alone, shift), "{name}");
        }
    }
}

#[test]
fn too_many_given_targets_are_refused() {
    let input = with_targets(clauses(MAX_SENTENCE_TOKENS / 4), vec![GivenTarget::new([1]); MAX_SENTENCE_TOKENS + 1]);
    let error = tiny().parser(Options::default()).unwrap().parse_input(&input).unwrap_err();
    assert!(matches!(&error, Error::Input(text) if text.contains("1025 targets × 1024 tokens")), "{error}");
}

#[test]
fn a_stop_ends_a_call_within_a_sentence_and_leaves_the_parser_usable() {
    let (mut parser, asked) = (tiny().parser(Options::default()).unwrap(), AtomicUsize::new(0));
    let inputs = [Input::Tokens(clauses(250))];
    assert_eq!(parser.parse_batch_until(&inputs, &|| asked.fetch_add(1, Ordering::Relaxed) == 9), Err(Error::Deadline));
    assert_eq!(parser.parse_input(&inputs[0]).unwrap()[0].frames.len(), 500);
}
