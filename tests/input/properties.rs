//! What must hold for any input.

use kid::Input;
use kid::formats::read::{InputFormat, Settings};
use kid::text::{MAX_WINDOW_TOKENS, normalize, sentences, tokenize};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::readers::{Trickle, pieces, read_with};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// Any characters, among the words and marks that the rules look for.
pub fn text(parts: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    const PARTS: &str = " | | | |\n|\r\n|\n\n|\t|.|. |...|!|?|,|;|'|’|\"|“|”|(|)|-|—|/|@|#|:)|The|we|sold|Dr|J|U.S|No|n't|'s|\
                         cannot|5|90|pm|555-0199|http://|www.|e|\u{ad}|\u{200d}|\u{301}|👍|🇳|-LRB-|\0|[|]|1.|•|tbsp";
    let known = select(PARTS.split('|').collect::<Vec<_>>()).prop_map(String::from);
    vec(prop_oneof![9 => known, 1 => any::<char>().prop_map(String::from)], parts).prop_map(|parts| parts.concat())
}

fn text_of(input: &kid::Result<Input>) -> &str {
    match input {
        Ok(Input::Text(text) | Input::Line(text)) => text,
        other => panic!("{other:?}"),
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn tokens_lose_nothing_but_white_space(text in text(0..40)) {
        let tokens = tokenize(&text);
        let mut end = 0;
        for token in &tokens {
            prop_assert!(text[end..token.start].trim().is_empty());
            let word = &text[token.clone()];
            let mut lines = word.split_whitespace().rev();
            prop_assert!(word.trim() == word && lines.next().is_some());
            prop_assert!(lines.all(|line| line.ends_with(['-', '‐', '\u{ad}'])), "only a hyphen joins two lines");
            prop_assert!(!normalize(word).is_empty());
            end = token.end;
        }
        prop_assert!(text[end..].trim().is_empty());
        prop_assert_eq!(sentences(&text).flatten().collect::<Vec<_>>(), tokens);
    }

    #[test]
    fn no_bytes_make_a_reader_panic(parts in vec(prop_oneof![
        9 => select(&b"\n\n\r\t,;\"\"\\[]{}:#1 _"[..]).prop_map(|byte| vec![byte]),
        2 => select(&["text", "id,text\n", "\"text\":", "\"tokens\":", "\t_\t_\t_\t_", "<p hidden>", "</p>", "<v ", "0:1 --> 0:2", "NaN"][..]).prop_map(Vec::from),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ], 0..40)) {
        for format in <InputFormat as clap::ValueEnum>::value_variants() {
            let read = read_with(&parts.concat()[..], *format, &Settings::default());
            let lines: Vec<_> = read.iter().flat_map(|(pieces, _)| pieces).map(|piece| piece.line).collect();
            prop_assert!(lines.is_sorted());
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_table_reads_back(rows in vec(text(0..8), 1..6), separator in select(&b",;\t|"[..])) {
        let mut table = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        table.write_record(["text", "id"]).unwrap();
        rows.iter().try_for_each(|text| table.write_record([text, "x"])).unwrap();
        let pieces = pieces(Trickle(&table.into_inner().unwrap()), InputFormat::Csv);
        prop_assert_eq!(pieces.iter().map(|piece| text_of(&piece.input)).collect::<Vec<_>>(), rows);
    }

    #[test]
    fn any_json_array_reads_back(rows in vec(text(0..8), 1..6), indented: bool) {
        let array: serde_json::Value = rows.iter().map(|text| serde_json::json!({"text": text})).collect();
        let json = if indented { format!("{array:#}") } else { array.to_string() };
        let pieces = pieces(Trickle(json.as_bytes()), InputFormat::Jsonl);
        prop_assert_eq!(pieces.iter().map(|piece| text_of(&piece.input)).collect::<Vec<_>>(), rows);
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn the_pieces_of_a_long_record_have_its_sentences(text in text(5000..15000), stops: bool) {
        let text = format!("A {}", if stops { text } else { text.replace(['.', '!', '?', '\n'], " ") });
        let mut found = Vec::new();
        for piece in pieces(text.as_bytes(), InputFormat::Prose) {
            let start = piece.start;
            prop_assert_eq!((start.sentence, start.char_offset), (found.len(), text[..start.offset].chars().count()));
            let moved = |token: std::ops::Range<usize>| token.start + start.offset..token.end + start.offset;
            found.extend(sentences(text_of(&piece.input)).map(|tokens| Vec::from_iter(tokens.into_iter().map(moved))));
        }
        prop_assert!(found.iter().all(|tokens| tokens.len() <= MAX_WINDOW_TOKENS));
        prop_assert!(found.into_iter().eq(sentences(&text)));
    }
}
