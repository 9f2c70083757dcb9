use super::{MAX_WINDOW_TOKENS, sentences};

fn split(text: &str) -> Vec<&str> {
    sentences(text).map(|tokens| &text[tokens[0].start..tokens[tokens.len() - 1].end]).collect()
}

/// In each text, a bar marks where a sentence ends.
#[track_caller]
fn assert_splits(texts: &[&str]) {
    for marked in texts {
        let wanted: Vec<_> = marked.split('|').map(str::trim).collect();
        assert_eq!(split(&marked.replace('|', "")), wanted);
    }
}

#[test]
fn sentences_end_where_a_reader_would_stop() {
    assert_splits(&[
        "Prof. Ito met J. R. Smith at 5 p.m. on Friday.| They talked.",
        "“Why?” she asked.| \"Why not?\" Tom said.| “Go.”| (He went.)| Fine!",
        ">> AND WE ARE BACK| >> THANK YOU",
        "Title|\n=====|\nThe text starts here.",
        "He left.|Then she did.",
    ]);
}

#[test]
fn chat_is_split_without_capitals() {
    assert_splits(&[
        "it was great.| we loved it! :)| 1. Call us.",
        "thx.| see u at 5.| bring food pls.| mom is coming",
        "Went to the shop.| bought milk.| came home.",
        "Hi Tom!| how are you?| hope all is well.",
    ]);
}

#[test]
fn an_abbreviation_need_not_be_listed() {
    assert_splits(&[
        "Add 3 tsp. salt and 2 doz. eggs.",
        "Our intl. sales doubled, and the chief exec. resigned.",
        "As shown in Sect. 4, he quoted Isa. 40:3 in Bldg. 7 today.",
        "They thanked Pfc. Jones of Acme Pty. Ltd. for it.",
        "It cites Roe v. Poe (2d Cir. 1994).| Nobody else does.",
        "We flew to Rome.| 20 people came along.| 1999 was a good year.",
        "He built PCs.| Dennis sold them.| Hmm.| Sounds good.",
    ]);
}

#[test]
fn an_abbreviation_ends_a_sentence_only_before_a_new_clause() {
    assert_splits(&[
        "Lee et al. (2019) agree with Kim et al.| Nobody else does.",
        "She moved to the U.S.| Officials were surprised.",
        "He said U.S. Marines landed, and the U.S. Had won.",
        "At 6 a.m. Ann rose.| The train left at 7 a.m.| Passengers slept until 9 a.m. New York time.",
        "We moved to plan B.| Sarah liked it.| We tested compound Q.| Results were mixed.",
        "The paper published by J. A. Smith was cited by author R. Williams in May.",
    ]);
}

#[test]
fn notes_and_citations_stay_with_their_sentence() {
    assert_splits(&[
        "The town grew.[1][2]| Many came.[citation needed]| Few stayed. [4]| It shrank.",
        "Smoking harms.1,2| Quitting helps.³| Few try (see below).7| He said \"no.\"14| Others agreed.",
        "\"Is this the end?\" (Roe 3).| \"It is over.\" (Roe, 2001, p. 4)| He left.| (He came back in 2001.)",
        "It was banned.[12]: 45–47| The ban failed.^4| Few cared.",
        "It is sold at $.50 Each.",
        "[1] Roe, Tides.| [2] Poe, Waves.",
    ]);
}

#[test]
fn an_item_starts_a_sentence_and_its_marker_is_none() {
    assert_splits(&[
        "iv. Return the form.| (a) Sign it| (b) Post it.| 3.1. Results",
        "• Eggs| • Milk",
        "You need:|\n1. two eggs|\n2. some milk|\n- Flour|\n- salt",
        "1. Go to step 2.| Then stop.| The count rose to\n12.| Then it fell.",
        "Roe\nv. Wade cites clause\n(b) of it.",
        "A. Smith met B. Jones.| We need (a) money and (b) time.",
    ]);
}

#[test]
fn a_stop_inside_a_name_ends_nothing() {
    assert_splits(&[
        "Vodafone (VOD.L), Akzo <AKZO.AS> and the Dow <.DJI> rose.",
        "Save a .PDF file with System.Out.Write today.",
        "They saw Mamma Mia! twice.| Oklahoma! opened in 1943.",
        "He was born in 1820(?) in Leeds.",
    ]);
}

#[test]
fn a_speech_tag_stays_with_its_quotation() {
    assert_splits(&[
        "\"Get out!\" Mr. Roe stammered angrily.| \"Really?\" Tom teased, grinning.",
        "\"Is it so?\"| Ann opened the door.| \"Is it?\"| Ann nodded.",
    ]);
}

#[test]
fn an_ellipsis_ends_a_sentence_only_before_a_capital() {
    assert_splits(&[
        "Well... maybe not...| Then again, yes.",
        "The jury . . . agreed . . .| Then it left.| . . . The judge stayed. . . .",
    ]);
}

#[test]
fn an_invisible_character_after_a_stop_changes_nothing() {
    let texts = [
        "He left.| She stayed!| Did they?| Yes.",
        "He left.|Then she did.",
        "Dr. J. Smith of the U.S. Army read No. 5 at example.org today.| It cost 3.50 dollars.",
    ];
    for invisible in ["\u{200b}", "\u{200e}", "\u{feff}", "\u{ad}"] {
        let marked = |text: &str| {
            ['.', '!', '?']
                .iter()
                .fold(text.into(), |text: String, &stop| text.replace(stop, &format!("{stop}{invisible}")))
        };
        texts.iter().for_each(|text| assert_splits(&[&marked(text)]));
    }
}

#[test]
fn only_a_blank_line_ends_a_sentence() {
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(split(&format!("Title{end} {end}We{end}left")), ["Title", &format!("We{end}left")]);
    }
}

#[test]
fn text_without_stops_is_cut_before_a_clause() {
    let text = "but we sold the old farm to them ".repeat(100);
    assert!(sentences(&text).all(|tokens| tokens.len() <= MAX_WINDOW_TOKENS));
    assert!(split(&text).iter().all(|window| window.starts_with("but")));
    assert_eq!(sentences(&text).flatten().count(), 800);
}
