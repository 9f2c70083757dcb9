use serde_json::{Value, json};

use super::*;
use crate::{Element, Macrorole, Reported, Speaker, Status, Target, Token};

/// A frame's name, its target's tokens, and each element's name and span.
pub(crate) type Sketch<'a> = (&'a str, &'a [usize], &'a [(&'a str, Range<usize>)]);

/// A sentence whose tokens are parted by single spaces. An element's head is its last word.
pub(crate) fn sentence(text: &str, frames: &[Sketch]) -> Sentence {
    let mut sentence = Sentence { text: text.to_owned(), ..Sentence::default() };
    let mut start = 0;
    for word in text.split(' ') {
        let (end, head) = (start + word.len(), (start > 0).then_some(0));
        sentence.tokens.push(Token { start, end, lemma: word.to_lowercase(), pos: "NN".into(), head });
        start = end + 1;
    }
    let place = |first: usize, last: usize| {
        let (start, end) = (sentence.tokens[first].start, sentence.tokens[last].end);
        (start, end, text[start..end].to_owned())
    };
    let element = |(name, span): &(&str, Range<usize>)| {
        let (head, (start, end, text)) = (span.end - 1, place(span.start, span.end - 1));
        Element {
            name: (*name).into(),
            core: true,
            macrorole: None,
            score: 0.5,
            span: span.clone(),
            head,
            start,
            end,
            text,
        }
    };
    let frame = |&(name, tokens, elements): &Sketch| {
        let (start, end, text) = place(tokens[0], tokens[tokens.len() - 1]);
        let target = Target { tokens: tokens.to_vec(), start, end, text };
        let elements = elements.iter().map(element).collect();
        let (name, lu) = (name.into(), "unit.v".into());
        Frame { name, lu, listed: true, score: 0.987_654, target, elements, ..Frame::default() }
    };
    sentence.frames = frames.iter().map(frame).collect();
    sentence
}

fn refusal() -> Sentence {
    sentence(
        "Zoë turned the 🎁 down",
        &[("Refusing", &[1, 4], &[("Speaker", 0..1), ("Offer", 2..4)]), ("Gift", &[3], &[])],
    )
}

/// A glossary of one frame, with each element's name and definition.
pub(super) fn glossary(frame: &str, definition: &str, elements: &[(&str, &str)]) -> Glossary {
    let element =
        |(name, definition): &(&str, &str)| json!({"name": name, "definition": definition, "core_type": "Core"});
    let elements: Vec<_> = elements.iter().map(element).collect();
    let frame = json!({"name": frame, "definition": definition, "elements": elements, "units": []});
    Glossary::new(&serde_json::from_value(json!({"frames": [frame], "relations": []})).unwrap())
}

pub(super) fn raw(json: &str) -> Box<RawValue> {
    RawValue::from_string(json.to_owned()).unwrap()
}

pub(super) fn render(writer: &Writer, record: &RecordInfo, sentences: &[Sentence]) -> String {
    let mut out = Vec::new();
    writer.header(&mut out);
    writer.record(&mut out, record, sentences);
    writer.footer(&mut out);
    String::from_utf8(out).unwrap()
}

pub(super) fn writer(format: Format) -> Writer {
    Writer { format, ..Writer::default() }
}

#[test]
fn jsonl_counts_code_points_and_rounds_scores() {
    let text = render(&Writer { syntax: true, ..Writer::default() }, &RecordInfo::default(), &[refusal()]);
    let line: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(line["offsets"], json!([[0, 3], [4, 10], [11, 14], [15, 16], [17, 21]]));
    assert_eq!(line["heads"], json!([-1, 0, 0, 0, 0]));
    assert_eq!(line["frames"][0]["score"], json!(0.9877));
    assert_eq!(
        line["frames"][0]["target"],
        json!({"tokens": [1, 4], "start": 4, "end": 21, "text": "turned the 🎁 down"})
    );
    assert_eq!(
        line["frames"][0]["elements"][1],
        json!({"name": "Offer", "core": true, "macrorole": null, "score": 0.5, "span": [2, 4], "head": 3, "start": 11, "end": 16, "text": "the 🎁"})
    );
    assert!(line.get("id").is_none());
}

#[test]
fn jsonl_echoes_ids_exactly_and_keeps_a_record_on_one_line() {
    let (id, keep) = (raw("12345678901234567890.10"), [Some(raw("[1,\r\n2]"))]);
    let record = RecordInfo { id: Some(&id), file: Some("a.json"), keep: &keep, ..RecordInfo::default() };
    let writer = Writer { keep: vec!["tags".into()], ..Writer::default() };
    let line = r#"{"id":12345678901234567890.10,"file":"a.json","sentence":0,"offset":0,"text":"Hm","tokens":["Hm"],"frames":[],"keep":{"tags":[1,  2]}}"#;
    assert_eq!(render(&writer, &record, &[sentence("Hm", &[])]), format!("{line}\n"));
}

#[test]
fn only_jsonl_and_html_write_errors() {
    let id = raw("7");
    for format in Format::ALL {
        let mut out = Vec::new();
        writer(format).error(&mut out, &RecordInfo { id: Some(&id), ..RecordInfo::default() }, "no text");
        let expected = match format {
            Format::Jsonl => "{\"id\":7,\"error\":\"no text\"}\n",
            Format::Html => concat!(
                r#"<section class="kid kid-error"><p class="kid-origin">7</p>"#,
                "<p>This text could not be parsed: no text</p></section>\n"
            ),
            _ => "",
        };
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}

#[test]
fn csv_has_a_row_per_element_and_one_for_a_bare_frame() {
    let id = raw(r#""a,1""#);
    let text = render(&writer(Format::Csv), &RecordInfo { id: Some(&id), ..RecordInfo::default() }, &[refusal()]);
    let rows = [
        "id,sentence,frame_index,frame,lu,frame_score,target,element,core,element_score,head,element_text,start,end,text",
        r#""a,1",0,0,Refusing,unit.v,0.9877,turned the 🎁 down,Speaker,true,0.5,Zoë,Zoë,0,3,Zoë turned the 🎁 down"#,
        r#""a,1",0,0,Refusing,unit.v,0.9877,turned the 🎁 down,Offer,true,0.5,🎁,the 🎁,11,16,Zoë turned the 🎁 down"#,
        r#""a,1",0,1,Gift,unit.v,0.9877,🎁,,,,,,,,Zoë turned the 🎁 down"#,
    ];
    assert_eq!(text.lines().collect::<Vec<_>>(), rows);
}

#[test]
fn csv_keeps_formulas_as_text_in_every_column() {
    let (id, keep) = (raw(r#""@id""#), [Some(raw(r#"" =1""#)), Some(raw("-3.5")), None]);
    let record = RecordInfo { id: Some(&id), file: Some("-f"), keep: &keep, ..RecordInfo::default() };
    let writer = Writer { files: true, keep: ["=a", "b", "c"].map(String::from).into(), ..writer(Format::Csv) };
    let text = render(&writer, &record, &[sentence("=SUM(\"x\") +go", &[("Go", &[1], &[("Who", 0..1)])])]);
    let (header, row) = text.split_once('\n').unwrap();
    assert!(header.ends_with(",text,file,'=a,b,c"));
    let expected = r#"'@id,0,0,Go,unit.v,0.9877,'+go,Who,true,0.5,"'=SUM(""x"")","'=SUM(""x"")",0,9,"'=SUM(""x"") +go",'-f,' =1,-3.5,"#;
    assert_eq!(row.trim_end(), expected);
}

/// A negated and reported frame with an actor, an undergoer and two other roles.
fn denial() -> Sentence {
    let roles = [("Seller", 2..3), ("Goods", 5..6), ("Buyer", 6..8), ("Time", 8..9)];
    let mut sentence = sentence("=Zoë said @Al never sold it to Bo today", &[("Selling", &[4], &roles)]);
    let frame = &mut sentence.frames[0];
    let speaker = Speaker { span: 0..1, start: 0, end: 5, text: "=Zoë".into() };
    (frame.status, frame.reported) = (Status::Negated, Some(Reported { cue: 1, speaker: Some(speaker) }));
    frame.elements[0].macrorole = Some(Macrorole::Actor);
    frame.elements[1].macrorole = Some(Macrorole::Undergoer);
    sentence
}

#[test]
fn events_has_a_row_per_frame_and_keeps_formulas_as_text() {
    let (id, keep) = (raw("7"), [Some(raw(r#""+1""#))]);
    let record = RecordInfo { id: Some(&id), file: Some("f"), keep: &keep, ..RecordInfo::default() };
    let text = render(&Writer { files: true, keep: vec!["k".into()], ..writer(Format::Events) }, &record, &[denial()]);
    let rows = [
        "id,sentence,frame,lu,target,score,status,reported_by,actor,undergoer,time,place,other_roles,target_start,\
         target_end,offset,text,file,k",
        "7,0,Selling,unit.v,sold,0.9877,negated,'=Zoë,'@Al,it,today,,Buyer: to Bo,20,24,0,\
         '=Zoë said @Al never sold it to Bo today,f,'+1",
    ];
    assert_eq!(text.lines().collect::<Vec<_>>(), rows);
}

#[test]
fn jsonl_and_pretty_show_the_status_and_the_speaker() {
    let line: Value = serde_json::from_str(&render(&Writer::default(), &RecordInfo::default(), &[denial()])).unwrap();
    let frame = &line["frames"][0];
    assert_eq!([&frame["status"], &frame["elements"][0]["macrorole"]], ["negated", "actor"]);
    assert_eq!(frame["reported"], json!({"cue": 1, "speaker": {"span": [0, 1], "start": 0, "end": 4, "text": "=Zoë"}}));
    let page = render(&writer(Format::Pretty), &RecordInfo::default(), &[denial()]);
    assert!(page.contains("  sold → Selling  99%  negated  reported by =Zoë\n"), "{page}");
}

#[test]
fn semafor_gives_a_split_target_two_spans() {
    let line: Value =
        serde_json::from_str(&render(&writer(Format::Semafor), &RecordInfo::default(), &[refusal()])).unwrap();
    let span = |start: usize, end: usize, text: &str| json!({"start": start, "end": end, "text": text});
    let elements =
        json!([{"name": "Speaker", "spans": [span(0, 1, "Zoë")]}, {"name": "Offer", "spans": [span(2, 4, "the 🎁")]}]);
    let expected = json!({
        "target": {"name": "Refusing", "spans": [span(1, 2, "turned"), span(4, 5, "down")]},
        "annotationSets": [{"rank": 0, "score": 0.9877, "frameElements": elements}],
    });
    assert_eq!(line["frames"][0], expected);
    assert_eq!(line["tokens"], json!(["Zoë", "turned", "the", "🎁", "down"]));
}

#[test]
fn semafor_gives_a_role_in_two_pieces_one_element() {
    let roles = [("Message", 0..1), ("Speaker", 1..2), ("Message", 3..4)];
    let text = render(
        &writer(Format::Semafor),
        &RecordInfo::default(),
        &[sentence("Go he said home", &[("S", &[2], &roles)])],
    );
    let line: Value = serde_json::from_str(&text).unwrap();
    let wanted = json!([
        {"name": "Message", "spans": [{"start": 0, "end": 1, "text": "Go"}, {"start": 3, "end": 4, "text": "home"}]},
        {"name": "Speaker", "spans": [{"start": 1, "end": 2, "text": "he"}]},
    ]);
    assert_eq!(line["frames"][0]["annotationSets"][0]["frameElements"], wanted);
}

#[test]
fn a_stream_gets_the_bytes_of_a_buffer() {
    for writer in Format::ALL.map(writer) {
        let (mut buffered, mut streamed, sentences) = (Vec::new(), Vec::new(), [refusal(), refusal()]);
        writer.record(&mut buffered, &RecordInfo::default(), &sentences);
        writer.stream(&mut streamed, &RecordInfo::default(), &sentences).unwrap();
        assert_eq!(streamed, buffered);
    }
}

#[test]
fn a_terminal_gets_no_control_code_and_json_keeps_its_value() {
    let id = raw("\"\u{9b}2J\"");
    let parse = [sentence("\x1b]0;x\x07 \u{9b}\r\x7f\u{202e}", &[("Go", &[0], &[("Who", 1..2)])])];
    for format in Format::ALL {
        let (plain, mut shown) =
            (render(&writer(format), &RecordInfo { id: Some(&id), ..RecordInfo::default() }, &parse), Vec::new());
        Terminal::new(&mut shown, format).write_all(plain.as_bytes()).unwrap();
        let shown = String::from_utf8(shown).unwrap();
        assert!(!shown.contains(|c: char| (c.is_control() && !"\n\t".contains(c)) || c == '\u{202e}'), "{shown:?}");
        assert_eq!(serde_json::from_str::<Value>(&shown).ok(), serde_json::from_str(&plain).ok());
    }
}

#[test]
fn conll_has_a_block_of_fifteen_columns_per_target() {
    let record = RecordInfo { sentences_before: 3, ..RecordInfo::default() };
    let text = render(&writer(Format::Conll), &record, &[sentence("Hm", &[]), refusal()]);
    let blocks: Vec<&str> = text.split_terminator("\n\n").collect();
    let rows = [
        "1 Zoë _ zoë NN NN 4 _ _ 0 _ _ _ _ S-Speaker",
        "2 turned _ turned NN NN 4 _ _ 1 _ _ unit.v Refusing O",
        "3 the _ the NN NN 4 _ _ 1 _ _ _ _ B-Offer",
        "4 🎁 _ 🎁 NN NN 4 _ _ 1 _ _ _ _ I-Offer",
        "5 down _ down NN NN 4 _ _ 1 _ _ unit.v Refusing O",
    ];
    assert_eq!(blocks.len(), 2);
    assert_eq!(blocks[0], rows.join("\n").replace(' ', "\t"));
}

#[test]
fn conll_tokens_cannot_add_columns_or_rows() {
    let text = render(&writer(Format::Conll), &RecordInfo::default(), &[sentence("a\tb\nc", &[("Go", &[0], &[])])]);
    assert_eq!(text.trim_end().lines().map(|row| row.split('\t').count()).collect::<Vec<_>>(), [15]);
}

#[test]
fn pretty_lists_each_frame_under_its_sentence() {
    let glossary = glossary("Gift", "Something that is given.", &[]);
    let expected = "Zoë turned the 🎁 down\n\n  turned … down → Refusing  99%\n  ├ Speaker  Zoë\n  └ Offer    the 🎁\n\n  \
                    🎁 → Gift  99%\n  └ Something that is given.\n\n";
    assert_eq!(render(&Writer { glossary, ..writer(Format::Pretty) }, &RecordInfo::default(), &[refusal()]), expected);
}

#[test]
fn pretty_passes_no_control_character_to_the_terminal() {
    let id = raw(r#""\u001b[2J""#);
    let parse = sentence("\x1b]0;x\x07 \u{9b}\r\u{202e}", &[("Go", &[0], &[("Who", 1..2)])]);
    let text = render(&writer(Format::Pretty), &RecordInfo { id: Some(&id), ..RecordInfo::default() }, &[parse]);
    assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{text:?}");
}

#[test]
fn an_extension_chooses_the_format() {
    let formats = ["a.CSV", "a.json", "a.htm", "a.conll", "a.txt", "csv"].map(|name| Format::of_path(Path::new(name)));
    assert_eq!(formats, [Some(Format::Csv), Some(Format::Jsonl), Some(Format::Html), Some(Format::Conll), None, None]);
}
