use super::super::tests::{glossary, raw, render, sentence, writer};
use super::super::{Format, RecordInfo, Writer};
use super::{fragment, fragment_with};
use crate::{Macrorole, Reported, Sentence, Speaker, Status};

/// Each stretch of `html` from an `opening` to the next `closing`, as its text without tags.
fn texts(html: &str, opening: &str, closing: &str) -> Vec<String> {
    let text = |rest: &str| {
        let tagged = rest.split_once(closing).unwrap().0;
        tagged.split('<').map(|part| part.split_once('>').unwrap().1).collect::<String>().trim().to_owned()
    };
    html.split(opening).skip(1).map(text).collect()
}

/// A thing, and then an event whose target has a gap.
fn refusal() -> Sentence {
    let mut parse = sentence(
        "Police say Zoë never turned the 🎁 down",
        &[("Gift", &[6], &[("Item", 5..7)]), ("Refusing", &[4, 7], &[("Speaker", 2..3), ("Offer", 5..7)])],
    );
    parse.frames[1].event = true;
    parse
}

#[test]
fn the_sentence_stands_as_typed_with_its_targets_marked() {
    let html = fragment(&[refusal()]);
    assert_eq!(texts(&html, r#"<p class="kid-text""#, "</p>"), [refusal().text]);
    assert_eq!(texts(&html, "<mark", "</mark>"), ["turned", "🎁", "down"]);
    assert!(!html.contains("<script") && !html.contains("<noscript"));
}

#[test]
fn events_come_first_and_each_row_has_its_own_words_in_order() {
    let html = fragment(&[refusal()]);
    let rows = ["Refusing 99% Speaker Zoë turned Offer the 🎁 down", "1 other frame: Gift", "Gift 99% Item the 🎁"];
    assert_eq!(texts(&html, "<summary", "</summary>"), rows);

    let mut things = refusal();
    things.frames[1].event = false;
    assert_eq!(texts(&fragment(&[things]), "<summary", "</summary>"), [rows[2], rows[0]]);
}

#[test]
fn two_frames_of_one_word_share_its_mark() {
    let html = fragment(&[sentence("He gave up", &[("Giving", &[1], &[]), ("Quitting", &[1, 2], &[])])]);
    assert!(html.contains(r#"data-index="0 1" title="Giving, Quitting">gave</mark>"#), "{html}");
    assert!(html.contains(r#"data-index="1" title="Quitting">up</mark>"#), "{html}");
}

#[test]
fn a_row_gives_the_definitions_that_there_are() {
    let mut parse = refusal();
    parse.frames[1].elements[0].macrorole = Some(Macrorole::Actor);
    let glossary =
        glossary("Refusing", "Saying no.", &[("Speaker", "This FE says no."), ("Offer", ""), ("Item", "No.")]);
    let html = fragment_with(&[parse], &glossary);
    assert_eq!(html.matches("Saying no.").count(), 1);
    assert_eq!(texts(&html, "<dd", "</dd>"), ["This role says no. actor, 50%", "core role, 50%", "core role, 50%"]);
}

#[test]
fn a_row_says_what_is_weak_negated_reported_or_unlisted() {
    let mut parse = refusal();
    let frame = &mut parse.frames[1];
    (frame.score, frame.elements[1].score, frame.status, frame.listed) = (0.49, 0.2, Status::Negated, false);
    let speaker = Speaker { span: 0..1, start: 0, end: 6, text: "Police".into() };
    frame.reported = Some(Reported { cue: 1, speaker: Some(speaker) });
    let html = fragment(&[parse]);
    assert_eq!(
        texts(&html, "<summary", "</summary>")[0],
        "Refusing 49% weak guess negated reported Speaker Zoë turned Offer? 20% the 🎁 down"
    );
    assert_eq!(
        texts(&html, r#"<p class="kid-note""#, "</p>")[0],
        "Negated: the sentence presents it as not so. Reported by Police (“say”). \
         FrameNet itself does not list unit.v in this frame."
    );
}

#[test]
fn the_users_text_stays_text_and_on_one_line() {
    let (id, markup) = (raw(r#""<img>""#), "\"></noscript><img>&\n");
    let mut parse = sentence(&format!("{markup} {markup}"), &[(markup, &[0], &[(markup, 1..2)])]);
    let speaker = Speaker { text: markup.into(), ..Speaker::default() };
    let frame = &mut parse.frames[0];
    (frame.lu, frame.listed, frame.reported) =
        (markup.into(), false, Some(Reported { cue: 0, speaker: Some(speaker) }));
    let glossary = glossary(markup, markup, &[(markup, markup)]);
    let writer = Writer { glossary, selection: markup.into(), ..writer(Format::Html) };
    let (record, mut out) = (RecordInfo { id: Some(&id), ..RecordInfo::default() }, Vec::new());
    writer.record(&mut out, &record, &[parse]);
    writer.error(&mut out, &record, markup);
    assert_eq!(out.iter().filter(|&&byte| byte == b'\n').count(), 2);
    writer.footer(&mut out);
    let html = String::from_utf8(out).unwrap();
    assert!(!html.contains("<img") && html.matches("</noscript>").count() == 1, "{html}");
    assert!(html.contains(r#"data-frame="&quot;&gt;&lt;/noscript&gt;&lt;img&gt;&amp; ""#), "{html}");
}

#[test]
fn right_to_left_text_keeps_its_isolates_but_nothing_can_reverse_letters() {
    let html = fragment(&[sentence("\u{2067}שלום\u{2069} \u{202e}abc\x1b", &[])]);
    assert_eq!(texts(&html, r#"<p class="kid-text""#, "</p>"), ["&#8295;שלום&#8297; \u{fffd}abc\u{fffd}"]);
}

#[test]
fn an_empty_report_says_why() {
    let reason = |selection: &str| {
        let page = render(&Writer { selection: selection.into(), ..writer(Format::Html) }, &RecordInfo::default(), &[]);
        texts(&page, r#"<p id="empty""#, "</p>").concat()
    };
    assert!(reason("").ends_with("the input has no text."));
    assert!(reason("--only Attack").ends_with("has a frame that --only Attack keeps."));
}
