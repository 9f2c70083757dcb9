//! Each format and its ordinary variants, from bytes to records.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use kid::formats::read::{InputFormat, Item, MAX_RECORD_BYTES, Piece, ReadError, Reader, Settings, Warning};
use kid::formats::record::{Columns, Given};
use kid::{GivenTarget, Input, Tokenized};

pub fn read_with(
    bytes: impl Read,
    format: InputFormat,
    settings: &Settings,
) -> Result<(Vec<Piece>, Vec<Warning>), ReadError> {
    let (mut pieces, mut warnings) = (Vec::new(), Vec::new());
    Reader::open(bytes, format, settings, true)?.read("name", |item| {
        match item {
            Item::Piece(piece) => pieces.push(piece),
            Item::Warning(_, warning) => warnings.push(warning),
        }
        ControlFlow::Continue(())
    })?;
    Ok((pieces, warnings))
}

pub fn pieces(bytes: impl Read, format: InputFormat) -> Vec<Piece> {
    read_with(bytes, format, &Settings::default()).unwrap().0
}

/// Each record as `id=text`, or `id!` if it is bad.
pub fn shown(bytes: impl AsRef<[u8]>, format: InputFormat) -> Vec<String> {
    pieces(bytes.as_ref(), format).iter().map(show).collect()
}

pub fn show(piece: &Piece) -> String {
    match &piece.input {
        Ok(Input::Text(text) | Input::Line(text)) => format!("{}={text}", piece.label.id),
        Ok(Input::Tokens(sentence)) => format!("{}={}", piece.label.id, sentence.tokens.join("|")),
        _ => format!("{}!", piece.label.id),
    }
}

fn warnings(bytes: impl AsRef<[u8]>) -> Vec<Warning> {
    read_with(bytes.as_ref(), InputFormat::Text, &Settings::default()).unwrap().1
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

/// Gives a byte at a time, as a slow pipe may.
pub struct Trickle<'a>(pub &'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        Read::take(&mut self.0, 1).read(out)
    }
}

#[test]
fn the_extension_names_the_format() {
    for (name, format) in [
        ("a.TSV", Some(InputFormat::Csv)),
        ("a.b.ndjson.GZ", Some(InputFormat::Jsonl)),
        ("a.conllu", Some(InputFormat::Conllu)),
        ("a.srt.zst", Some(InputFormat::Subtitles)),
        ("a.md", None),
        ("csv", None),
        ("a.txt.gz", None),
    ] {
        assert_eq!(InputFormat::of(Path::new(name)), format, "{name}");
    }
}

#[test]
fn every_encoding_and_line_end_gives_the_same_lines() {
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("Zoë’s €5{end}{end}Go.{end}");
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        for bytes in [
            text.clone().into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            units().flat_map(u16::to_le_bytes).collect(),
            units().flat_map(u16::to_be_bytes).collect(),
            encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
        ] {
            let (start, rest) = bytes.split_at(5);
            let skipped_frame = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
            let frames = [skipped_frame, zstd(start), zstd(rest)].concat();
            for bytes in [gzip(&bytes), [gzip(start), gzip(rest)].concat(), zstd(&bytes), frames, bytes] {
                assert_eq!(shown(&bytes, InputFormat::Text), ["1=Zoë’s €5", "3=Go."]);
                let trickled: Vec<_> = pieces(Trickle(&bytes), InputFormat::Lines).iter().map(show).collect();
                assert_eq!(trickled, ["1=Zoë’s €5", "2=", "3=Go."]);
            }
        }
    }
}

#[test]
fn only_lines_that_are_not_utf8_are_read_as_windows_1252() {
    let mixed = b"caf\xc3\xa9\ncaf\xe9\nna\xefve\n";
    assert_eq!(shown(mixed, InputFormat::Text), ["1=café", "2=café", "3=naïve"]);
    assert_eq!(warnings(mixed), [Warning::NotUtf8]);
}

#[test]
fn a_named_encoding_is_used() {
    let settings = Settings { encoding: Some(encoding_rs::KOI8_R), ..Settings::default() };
    let (pieces, warnings) = read_with(&b"\xc4\xc1\n"[..], InputFormat::Text, &settings).unwrap();
    assert_eq!((show(&pieces[0]).as_str(), warnings.len()), ("1=да", 0));
}

#[test]
fn a_binary_file_is_refused_by_its_name_but_text_that_starts_alike_is_not() {
    let settings = Settings::default();
    let refusal = |bytes: &[u8]| match Reader::open(bytes, InputFormat::Text, &settings, false) {
        Err(ReadError::NotText(why)) => Some(why),
        _ => None,
    };
    for (bytes, name) in [
        (&b"%PDF-1.4\n"[..], "PDF"),
        (b"PK\x03\x04", "ZIP"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "PNG"),
        (b"PAR1\x15\x04\x15\x10 and many letters in its first column", "Parquet"),
        (b"BZh91AY&SY\xc1\xc0", "bzip2"),
        (b"\xfd7zXZ\0\0\x04", "XZ"),
        (b"SQLite format 3\0\x10\0\x01\x01", "SQLite"),
        (&gzip(b"PAR1\x15\x04"), "Parquet"),
        (b"\x80\x04\x95\x10\0\0\0\0\0\0\0", "binary"),
        (b"W\0e\0 \0g\0o\0", "utf-16le"),
        (b"\0W\0e\0 \0g\0o", "utf-16be"),
    ] {
        let why = refusal(bytes).unwrap_or_default();
        assert!(why.contains(name) && why.contains("UTF-16") == name.starts_with("utf"), "{name}: {why}");
    }
    for text in [&b"We sold the farm.\0\nThey bought it.\n"[..], b"PAR1 is a protein.", b"The free caf\xe9", b"MZ won."]
    {
        assert_eq!(refusal(text), None);
    }
}

#[test]
fn a_damaged_zstd_file_ends_in_a_bad_record() {
    let packed = zstd(b"We left.\nThey stayed.\n");
    let mut wrong_sum = packed.clone();
    *wrong_sum.last_mut().unwrap() ^= 1;
    for second in [&packed[..packed.len() - 6], &wrong_sum] {
        let records = shown([&packed, second].concat(), InputFormat::Text);
        assert!(records[1] == "2=They stayed." && records.last().unwrap().ends_with('!'), "{records:?}");
    }
}

#[test]
fn a_cut_gzip_file_gives_its_whole_lines_and_then_a_bad_record() {
    let zipped = gzip((0..5000).map(|number| format!("line {number}\n")).collect::<String>().as_bytes());
    let mut records = shown(&zipped[..zipped.len() / 2], InputFormat::Text);
    assert!(records.pop().unwrap().ends_with('!') && !records.is_empty());
    assert!(records.iter().enumerate().all(|(number, record)| *record == format!("{}=line {number}", number + 1)));
}

#[test]
fn wrapped_text_gets_one_warning_and_chat_gets_none() {
    let wrapped = "The farmer sold his horse to a\nman from town. Then he went to\nthe inn, where Ann had\nwaited.\n";
    assert_eq!(warnings(wrapped.repeat(3)), [Warning::HardWrapped]);
    assert_eq!(warnings("are you coming tonight\nyes after work\nok see you there\n".repeat(3)), []);
    assert_eq!(warnings("Farmer Sells His Horse\nMayor Opens New Bridge\n".repeat(3)), []);
}

#[test]
fn text_that_starts_like_a_structured_file_gets_a_warning() {
    for (text, wanted) in [
        ("{\"text\": \"Go.\"}\n", "JSON"),
        ("[\n  {\n    \"text\"", "JSON"),
        ("\n<!DOCTYPE html>", "HTML"),
        ("{\\rtf1\\ansi Go.}", "RTF"),
        ("1\r\n00:00:01,000 --> 00:00:02,000\r\nGo.", "subtitles"),
    ] {
        assert!(matches!(warnings(text)[..], [Warning::Structured { kind, .. }] if kind == wanted), "{text}");
    }
    assert_eq!(warnings("[APPLAUSE] <3 {sic}"), []);
}

#[test]
fn json_is_read_in_every_usual_layout() {
    let (a, b) = (r#"{"id": "a", "text": "x ] \" }"}"#, "{\"id\": \"b\", \"text\": \"y\"}");
    let indented = |record: &str| record.replace("{\"", "{\n  \"").replace("\"}", "\"\n}");
    for json in [
        format!("{a}\n\n{b}"),
        format!("{a}\r\n\u{feff}{b}\r\n"),
        format!("[{a},{b}]"),
        format!(" \n[\n{},\n{},\n]\n", indented(a), indented(b)),
        format!("{}\n{}\n", indented(a), indented(b)),
    ] {
        assert_eq!(shown(&json, InputFormat::Jsonl), ["\"a\"=x ] \" }", "\"b\"=y"], "{json}");
    }
}

#[test]
fn a_bad_json_record_spoils_no_other() {
    let good = r#"{"text": "x"}"#;
    assert_eq!(shown(format!("[1, 2]\n\n{good}\n{{\n{good}"), InputFormat::Jsonl), ["1!", "3=x", "4!", "5=x"]);
    assert_eq!(
        shown(format!("[null, {good}, {{oops}}, [], {good}]"), InputFormat::Jsonl),
        ["1!", "2=x", "3!", "4!", "5=x"]
    );
    assert_eq!(shown(format!("[{good},"), InputFormat::Jsonl), ["1=x", "2!"]);
    assert_eq!(shown("[]".repeat(100_000), InputFormat::Jsonl), [""; 0]);
}

#[test]
fn a_json_column_is_missing_only_if_no_record_has_it() {
    let check = |keep: &str| {
        let settings =
            Settings { columns: Columns { keep: vec![keep.into()], ..Columns::default() }, ..Settings::default() };
        Reader::open(&b"{\"text\": \"\"}\n{\"Date\": 1}"[..], InputFormat::Jsonl, &settings, false)?.check()
    };
    assert!(check("date").is_ok());
    assert!(check("data").unwrap_err().to_string().contains("\"text\""));
}

#[test]
fn tables_are_read_as_spreadsheets_save_them() {
    for table in [
        "id,text\n07,\"Go, \"\"now\"\"\"\n08,\n",
        "sep=;\r\nText ;ID\r\n\"Go, \"\"now\"\"\";07\r\n;\r\n;08",
        "id\ttext\t\r07\tGo, \"now\"\t\r\r08\r",
        "```csv\nid,text\n07,\"Go, \"\"now\"\"\"\n08,\n```\n",
        "id,text\r\r\n07,\"Go, \"\"now\"\"\"\r\r\n08,\r\r\n",
        "Text\nid,text\n07,\"Go, \"\"now\"\"\"\n08,\n",
        "id|text\n07|Go, \"now\"\n   \n08|\n",
        "Survey, 2026\nColumn,text\n\n\"id\", \"text\"\n07, \"Go, \"\"now\"\"\"\n08, \n",
        "\"first\nnote\",id,text\n\"a\n\nb\",07,\"Go, \"\"now\"\"\"\n,08,\n",
    ] {
        assert_eq!(shown(table, InputFormat::Csv), ["\"07\"=Go, \"now\"", "\"08\"="], "{table}");
    }
    assert_eq!(
        shown("text\nYes, text, too\n\n\"a\r\nb\"\n\"\"\n", InputFormat::Csv),
        ["1=Yes, text, too", "3=a\r\nb", "4="]
    );
}

#[test]
fn odd_quotes_cost_at_most_their_own_row() {
    let wanted = ["1=\"Stop,\" he said.", "2=\"And then", "3=Go \"now\"."];
    assert_eq!(shown("n\ttext\n1\t\"Stop,\" he said.\n2\t\"And then\n3\tGo \"now\".\n", InputFormat::Csv), wanted);
    assert_eq!(shown("n,text\n1,\"And then\n2,Go.\n3,\"a, b\"\n", InputFormat::Csv), ["1!", "2=Go.", "3=a, b"]);
    assert_eq!(shown("n,text\n1,Stop, he said.\n2,\"Go.\n3,Go.", InputFormat::Csv), ["1!", "2!", "3=Go."]);
}

#[test]
fn a_missing_column_lists_the_header_and_no_data_cell_stands_in() {
    for end in ["\n", "\r\r\n", "\n\n"] {
        for table in [
            "My posts\nkind,body\nphoto,Look.\ntext,Hello.\nphoto,Again.\n",
            "kind,body\ntext,Hello\n",
            "lang,kind,body\nen,photo,Look.\nid,text,She won.\n",
            "lang,kind,body\nen,text,Hi\nid,text,Hello\n",
            ",kind,body\n0,text,Hello\n",
            "kind\tbody\nphoto\tLook, text, more\n",
        ] {
            let table = table.replace('\n', end);
            let message = read_with(table.as_bytes(), InputFormat::Csv, &Settings::default()).unwrap_err().to_string();
            assert!(message.ends_with("\"kind\", \"body\""), "{table:?}: {message}");
        }
    }
}

#[test]
fn a_data_row_never_beats_the_header() {
    for end in ["\n", "\r\r\n"] {
        let table = "lang,kind,text\nid,text,Hello\nen,photo,Look\n".replace('\n', end);
        assert_eq!(shown(&table, InputFormat::Csv), ["1=Hello", "2=Look"]);
        assert_eq!(pieces(table.as_bytes(), InputFormat::Csv)[1].line, 3);
    }
    let (pieces, warnings) = read_with(&b"By,Ann\nid,text\n1,Go."[..], InputFormat::Csv, &Settings::default()).unwrap();
    assert_eq!((show(&pieces[0]).as_str(), &warnings[..]), ("\"1\"=Go.", &[Warning::RowsAboveHeader][..]));
}

#[test]
fn a_quotation_that_swallows_rows_gets_a_warning_and_a_cell_of_several_lines_gets_none() {
    let warnings = |table: &str| read_with(table.as_bytes(), InputFormat::Csv, &Settings::default()).unwrap().1;
    for separator in [",", "\t", ";"] {
        let swallowing = "id|text\n1|\"We left, she said.\n2|Go.\n3|Then it rained.\"\n4|Stay.\n";
        assert_eq!(warnings(&swallowing.replace('|', separator)), [Warning::QuoteSpansRows(4)]);
        for sound in ["id|text\n1|\"Dear Ann,\nwell, it cost 1,500;\nBo\"\n", "text|id\n\"We\nleft.\"|1\n"] {
            assert_eq!(warnings(&sound.replace('|', separator)), []);
        }
    }
}

#[test]
fn rows_that_each_leave_a_quote_open_are_each_one_record() {
    // So many that reading on from each of them to the end would never finish.
    let table = format!("n,text\n{}1,\"a\"b\n2,\"Go\nhome.\"\n", "b\",\"c\n".repeat(100_000));
    let records = shown(table, InputFormat::Csv);
    assert!(records[..100_000].iter().all(|record| record.ends_with('!')));
    assert_eq!(records[100_000..], ["100001=\"a\"b", "100002=Go\nhome."]);
}

const CONLLU: &str = "# newdoc\n\n# sent_id = s=1\n1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_\n\
    1\tDo\tdo\tAUX\tVB\t_\t3\taux\t_\t_\n2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_\n\
    2.1\tyou\t_\t_\t_\t_\t_\t_\t_\t_\n3\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n\n\
    1\tNew York\t_\tPROPN\tSP\t_\t0\troot\t_\t_\n";

#[test]
fn conllu_gives_lemmas_and_penn_tags_and_heads_only_on_request() {
    assert_eq!(shown(CONLLU, InputFormat::Conllu), ["\"s=1\"=Do|n't|go", "10=New York"]);
    for conllu_heads in [false, true] {
        let settings = Settings { conllu_heads, ..Settings::default() };
        let pieces = read_with(CONLLU.as_bytes(), InputFormat::Conllu, &settings).unwrap().0;
        let [Ok(Input::Tokens(first)), Ok(Input::Tokens(second))] = [&pieces[0].input, &pieces[1].input] else {
            panic!("{pieces:?}")
        };
        assert_eq!(first.lemmas.as_ref().unwrap(), &["do", "not", "go"]);
        assert_eq!(first.pos.as_ref().unwrap(), &["VB", "RB", "VB"]);
        assert_eq!(first.heads, conllu_heads.then(|| vec![Some(2), Some(2), None]));
        assert_eq!((&second.lemmas, &second.pos), (&None, &None));
    }
    assert_eq!(shown(CONLLU, InputFormat::Conll), shown(CONLLU, InputFormat::Conllu));
    assert_eq!(shown(CONLLU.replace("\tRB", ""), InputFormat::Conllu), ["\"s=1\"!", "10=New York"]);
}

#[test]
fn open_sesames_blocks_of_one_sentence_are_one_record() {
    let block = |marks: [&str; 2]| {
        let row = |id, form, marks| format!("{id}\t{form}\t_\t_\t_\t_\t7\t_\t_\t_\t_\t_\t{marks}\tO\n");
        row(1, "Go", marks[0]) + &row(2, "home", marks[1]) + "\n"
    };
    let conll = block(["go.v\tMotion", "_\t_"]) + &block(["_\t_", "home.n\tBuildings"]);
    let columns = Columns { given: Some(Given::Targets), ..Columns::default() };
    let pieces =
        read_with(conll.as_bytes(), InputFormat::Conll, &Settings { columns, ..Settings::default() }).unwrap().0;
    let target = |token, lu: &str| {
        let mut target = GivenTarget::new([token]);
        target.lu = Some(lu.into());
        target
    };
    let mut wanted = Tokenized::new(["Go", "home"]);
    wanted.targets = Some(vec![target(0, "go.v"), target(1, "home.n")]);
    assert_eq!(pieces.iter().map(show).collect::<Vec<_>>(), ["7=Go|home"]);
    assert_eq!(pieces[0].input, Ok(Input::Tokens(wanted)));
}

#[test]
fn a_record_over_the_limit_is_bad_and_the_next_is_read() {
    const OVER: u64 = MAX_RECORD_BYTES as u64 + 1;
    for (format, before, after) in [
        (InputFormat::Text, "", "\nGo."),
        (InputFormat::Prose, "", "\n\nGo."),
        (InputFormat::Jsonl, "[\"", "\", {\"text\": \"Go.\"}]"),
        (InputFormat::Csv, "text\n\"a\n", "\nb\"\nGo."),
    ] {
        let pieces = pieces(before.as_bytes().chain(io::repeat(b'a').take(OVER)).chain(after.as_bytes()), format);
        assert!(pieces[0].input.as_ref().unwrap_err().to_string().contains("64 MiB"), "{format:?}");
        assert_eq!((pieces.len(), &pieces[1].input), (2, &Ok(Input::Text("Go.".into()))), "{format:?}");
        assert_eq!(pieces[1].start.char_offset as u64, if format == InputFormat::Prose { OVER + 2 } else { 0 });
    }
}
