//! Dependency labels and phrase trees, from a record to what span features ask of them.

use kid::formats::read::{InputFormat, Settings};
use kid::formats::record::Record;
use kid::syntax::given::{GivenSyntax, Needs};
use kid::syntax::phrases::{MAX_DEPTH, Phrases};
use kid::{Device, Input, Model, ModelOptions, Options};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::properties::seeded;
use crate::readers::read_with;

const BOTH: Needs = Needs { deprels: true, tree: true };
const TOKENS: &str = "She tried to mend it";
const TREE: &str = "(S (NP (PRP She)) (VP (VBD tried) (S (VP (TO to) (VP (VB mend) (NP (PRP it)))))))";

fn parse(tree: &str, tokens: &str) -> kid::Result<Phrases> {
    Phrases::parse(tree, &tokens.split(' ').map(String::from).collect::<Vec<_>>())
}

fn take(input: &kid::Result<Input>, needs: Needs) -> kid::Result<GivenSyntax> {
    needs.take(if let Input::Tokens(sentence) = input.as_ref().unwrap() { Some(sentence) } else { None })
}

#[test]
fn a_tree_gives_labels_ancestors_and_paths() {
    let tree = parse(TREE, TOKENS).unwrap();
    let labels = [0..1, 1..2, 2..5, 3..4, 0..5, 0..2].map(|span| tree.label_of(span));
    assert_eq!(labels, [Some("NP"), None, Some("VP"), None, Some("S"), None]);
    assert_eq!(tree.tokens(tree.common_ancestor(4..5, 3..4)), 3..5);
    assert_eq!(tree.label(tree.common_ancestor(0..1, 3..4)), "S");
    let path = |from, to| -> Vec<_> {
        tree.path(tree.around(from), tree.around(to)).into_iter().map(|phrase| tree.label(phrase)).collect()
    };
    assert_eq!(path(0..1, 2..3), ["NP", "S", "VP", "S", "VP"]);
    assert_eq!(path(4..5, 1..2), ["NP", "VP", "VP", "S", "VP"]);
    assert_eq!(path(3..4, 3..5), ["VP"]);
}

#[test]
fn the_usual_ways_to_write_a_tree_read_alike() {
    let traced = "( (S (NP-SBJ-1 (PRP She) )\n\t(VP (VBD tried) (S (NP-SBJ (NP (-NONE- *-1))) (VP=2 (TO to) \
                  (VP (VB mend) (NP (PRP it) ))))) ) )\r\n";
    let bare = "(S(NP she)(VP tried(S(VP to(VP mend(NP it))))))";
    for written in [traced, bare, &format!("(ROOT {TREE})"), &format!("(TOP{TREE})"), &format!("({TREE})")] {
        assert_eq!(parse(written, TOKENS), parse(TREE, TOKENS), "{written}");
    }
    let marks = parse(r"(NP (-LRB- -LRB-) (CD 1\/2) (`` ``) (SYM :-RRB-) (NN café))", "( 1/2 “ :) cafe\u{301}");
    assert_eq!(marks.unwrap().label_of(0..5), Some("NP"));
}

#[test]
fn pieces_with_no_phrase_around_them_meet_at_the_root() {
    let tree = parse("(ROOT (INTJ (UH Oh)) (. !))", "Oh !").unwrap();
    assert_eq!((tree.label(tree.common_ancestor(0..1, 1..2)), tree.label_of(0..2)), ("ROOT", None));
}

#[test]
fn a_bad_tree_names_its_fault() {
    for (tree, fault) in [
        ("", "does not start with a bracket"),
        ("S (NP a b)", "does not start with a bracket"),
        ("(S (NP a b", "leaves 2 of its brackets open"),
        ("(S a b))", "goes on after"),
        ("(NP a) (NP b)", "goes on after"),
        ("(S a)", "has 1 leaves, but there are 2 tokens"),
        ("(S a b c)", "more leaves than the 2 tokens"),
        ("(S a c)", "the leaf \"c\" where token 1 is \"b\""),
        (&"(S ".repeat(1_000_000), "over 256 brackets deep"),
    ] {
        let message = parse(tree, "a b").unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
    assert!(parse(&format!("{}a b{}", "(S ".repeat(MAX_DEPTH), ")".repeat(MAX_DEPTH)), "a b").is_ok());
}

#[test]
fn json_and_conllu_bring_the_same_labels_and_phrases() {
    let json = r#"{"tokens": ["We", "go"], "heads": [1, -1], "deprels": ["nsubj", "root"], "tree": "(S=1 We go)"}"#;
    let wanted =
        GivenSyntax { deprels: Some(vec!["nsubj".into(), "root".into()]), phrases: parse("(S We go)", "We go").ok() };
    assert_eq!(take(&Record::from_json(json).input, BOTH).unwrap(), wanted);
    for (comment, conllu_heads) in [("# tree = ", true), ("#constituency=", true), ("# tree = ", false)] {
        let conllu =
            format!("{comment}(S=1 We go)\n1\tWe\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tgo\t_\t_\t_\t_\t0\troot\t_\t_\n");
        let settings = Settings { conllu_heads, ..Settings::default() };
        match take(&read_with(conllu.as_bytes(), InputFormat::Conllu, &settings).unwrap().0[0].input, BOTH) {
            Ok(found) => assert!(conllu_heads && found == wanted),
            Err(error) => assert!(!conllu_heads && error.to_string().contains("--conllu-heads")),
        }
    }
}

#[test]
fn only_a_model_that_needs_them_refuses_a_record_for_them() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/v1-target-layer-1.safetensors");
    let model = Model::open_with(path, ModelOptions { device: Device::Cpu, ..Default::default() }).unwrap();
    let mut parser = model.parser(Options::default()).unwrap();
    for (keys, fault) in [
        (r#""text": "Go""#, r#"needs "tokens" with "heads" and "deprels""#),
        (r#""tokens": ["Go"], "deprels": ["root"]"#, r#"needs "tokens" with "heads" and "deprels""#),
        (r#""tokens": ["Go"], "heads": [-1], "deprels": [7]"#, r#""deprels" must be a list of strings"#),
        (r#""tokens": ["Go"], "heads": [-1], "deprels": []"#, "deprels has 0 entries"),
        (r#""tokens": ["Go"], "heads": [-1], "deprels": ["root"]"#, r#"with a bracketed "tree""#),
        (r#""tokens": ["Go"], "heads": [-1], "deprels": ["root"], "tree": {}"#, r#""tree" must be a string"#),
        (r#""tokens": ["Go"], "heads": [-1], "deprels": ["root"], "tree": "oak""#, r#""tree" does not start"#),
    ] {
        let input = Record::from_json(&format!("{{{keys}}}")).input;
        let message = take(&input, BOTH).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
        assert_eq!(parser.parse_input(&input.unwrap()).unwrap()[0].text, "Go");
    }
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn any_brackets_give_an_error_or_phrases_that_hold_their_spans(
        parts in vec(select(&["(NP ", "(", " a ", " a ", ")", ")", "(DT a)", "(-NONE- *)"][..]), 0..12),
        length in 1..4_usize,
    ) {
        let Ok(tree) = parse(&format!("(S {})", parts.concat()), &vec!["a"; length].join(" ")) else { return Ok(()) };
        for span in (0..length).flat_map(|start| (start + 1..=length).map(move |end| start..end)) {
            let (phrase, first) = (tree.around(span.clone()), tree.around(0..1));
            prop_assert!(tree.tokens(phrase).start <= span.start && span.end <= tree.tokens(phrase).end);
            prop_assert_eq!(tree.path(phrase, first).into_iter().min(), Some(tree.common_ancestor(span, 0..1)));
        }
    }
}
