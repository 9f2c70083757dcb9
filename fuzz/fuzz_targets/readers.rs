//! Any bytes, in the format that the first one chooses, give records in order or an error.
#![no_main]

use std::ops::ControlFlow;

use kid::Input;
use kid::formats::read::{InputFormat, Item, Reader, Settings};
use kid::formats::record::{Columns, Given};
use kid::syntax::given::Needs;

const FORMATS: [InputFormat; 11] =
    [InputFormat::Text, InputFormat::Prose, InputFormat::Lines, InputFormat::Jsonl, InputFormat::Csv, InputFormat::Conllu, InputFormat::Conll, InputFormat::Html, InputFormat::Markdown, InputFormat::Subtitles, InputFormat::Xlsx];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_first() else { return };
    let format = FORMATS[usize::from(choice & 0xf) % FORMATS.len()];
    let gold = choice & 0x40 != 0;
    let columns = Columns { keep: vec!["text".into()], given: gold.then_some(Given::Frames), ..Columns::default() };
    let settings = Settings { columns, conllu_heads: gold, ..Settings::default() };
    let open = || Reader::open(bytes, format, &settings, true);

    let _ = open().and_then(Reader::check);
    let mut line = 0;
    let _ = open().and_then(|reader| {
        reader.read("name", |item| {
            if let Item::Piece(piece) = item {
                assert!(piece.line >= line && piece.label.kept.len() == 1);
                assert!(!piece.label.id.get().contains(['\n', '\r']));
                line = piece.line;
                if let Ok(Input::Tokens(sentence)) = &piece.input {
                    let _ = Needs { deprels: false, tree: true }.take(Some(sentence));
                }
            }
            ControlFlow::Continue(())
        })
    });
});
