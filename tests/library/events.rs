//! Status, reports, macroroles and the events table. The expected values come from English grammar.

use std::sync::LazyLock;

use kid::{
    EventRow, Frame, GivenTarget, Input, Macrorole, Model, ModelOptions, Options, Parser, Sentence, Status, Tokenized,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{on_cpu, with_targets};

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::bundled_with(on_cpu()).unwrap());

const NEWS: &str = "Police said that the rebels did not attack the town on Monday. The bank, which failed to pay its \
                    workers, may sell three buildings. Nobody was killed in the explosion, according to the army.";

fn parser() -> Parser {
    MODEL.parser(Options::default()).unwrap()
}

/// Parses a sentence whose targets are written `word/mark`, and gives each target's frame with its mark.
fn marked(sentence: &str) -> Vec<(Frame, &str)> {
    let words: Vec<_> = sentence.split(' ').map(|word| word.split_once('/').unwrap_or((word, ""))).collect();
    let marks = || words.iter().enumerate().filter(|(_, (_, mark))| !mark.is_empty());
    let given = Tokenized::new(words.iter().map(|(word, _)| *word));
    let input = with_targets(given, marks().map(|(at, _)| GivenTarget::new([at])));
    let frames = parser().parse_input(&input).unwrap().remove(0).frames;
    frames.into_iter().zip(marks().map(|(_, (_, mark))| *mark)).collect()
}

/// Each mark is a status: S, N or U.
fn assert_statuses(sentences: &[&str]) {
    let mut wrong = Vec::new();
    for sentence in sentences {
        let is_wrong = |(frame, mark): &(Frame, &str)| !frame.status.name().to_uppercase().starts_with(mark);
        let frames = marked(sentence).into_iter().filter(is_wrong);
        wrong.extend(frames.map(|(frame, _)| format!("{} is {} in: {sentence}", frame.target.text, frame.status)));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The sentence with one target, which has this frame.
fn with_frame(parser: &mut Parser, text: &str, target: &str, frame: &str) -> Sentence {
    let mut given = GivenTarget::new(text.split(' ').position(|word| word == target));
    given.frame = Some(frame.into());
    parser.parse_input(&with_targets(Tokenized::new(text.split(' ')), [given])).unwrap().remove(0)
}

fn macroroles(frame: &Frame) -> Vec<(Macrorole, &str)> {
    frame.elements.iter().filter_map(|element| Some((element.macrorole?, element.text.as_str()))).collect()
}

#[test]
fn a_clause_negates_its_own_verb() {
    assert_statuses(&[
        "The company sold/S its shares .",
        "The company did not sell/N its shares .",
        "The company will never sell/N its shares .",
        "The company decided/S not to sell/N its shares .",
        "No one was killed/N in the explosion/S .",
        "None of the passengers survived/N .",
        "Neither the army nor the police fired/N .",
        "They found/N nothing .",
        "He no longer works/N here .",
        "He left/S without paying/N .",
        "Not only did he steal/S the money , he also burned/S the house .",
    ]);
}

#[test]
fn moods_conditions_and_questions_are_unrealised() {
    assert_statuses(&[
        "He may have stolen/U the car .",
        "The bank plans/S to buy/U the company .",
        "She is going to resign/U .",
        "If it rains/U , we will leave/U .",
        "Had he known/U , he would have left/U .",
        "Please call/U me when you arrive/U .",
        "Did the army attack/U the village ?",
        "Why did he leave/S ?",
        "He asked/S whether they had paid/U .",
        "She hopes/S that he wins/U .",
        "There was speculation about selling/U the bank .",
    ]);
}

#[test]
fn a_verb_passes_its_implication_to_its_complement() {
    assert_statuses(&[
        "The rebels managed to escape/S .",
        "The army did not manage to catch/N them .",
        "It was not possible to catch/N them .",
        "The government failed/S to pay/N .",
        "The government did not fail/N to pay/S .",
        "She refused to sign/N the contract .",
        "They were forced to sell/S the farm .",
        "Do n't forget/N to lock/U the door .",
        "The firm denied/S that it had bought/N the plant .",
        "I do n't think he stole/N it .",
        "He never said that she left/U .",
        "He does not regret that he sold/S it .",
        "The guards prevented them from entering/N the town .",
    ]);
}

#[test]
fn conjuncts_share_only_what_they_lack() {
    assert_statuses(&[
        "They did not arrest/N or charge/N the driver .",
        "Nobody bought/N or sold/N anything .",
        "He neither confirmed/N nor denied/N it .",
        "He did not buy/N the car but sold/S the house .",
        "It would cut/U jobs and close/U two plants .",
        "The company decided not to sell/N its shares and denied/S that it had bought/N the plant .",
    ]);
}

#[test]
fn an_event_noun_has_a_status_and_a_thing_keeps_its_own() {
    assert_statuses(&[
        "There was no attack/N .",
        "The attack/N never happened .",
        "The police prevented the attack/N .",
        "They discussed a planned merger/U .",
        "They called off the strike/N .",
        "The army warned of an attack/U .",
        "We will investigate the attack/S .",
        "He did not buy the car/S .",
        "The driver was not angry/N .",
    ]);
}

/// A mark is `cue:speaker`, with `_` for a space and nothing for an unnamed speaker, or `-` for no report.
#[test]
fn a_report_names_the_nearest_cue_and_its_speaker() {
    for sentence in [
        "Police said/- that the man fled/said:Police .",
        "Officials said that witnesses claimed/said:Officials the soldiers fired/claimed:witnesses first .",
        "Rebels attacked/said:the_army the town , the army said/- .",
        "\" The talks collapsed/said:Ana_Ruiz , \" said/- Ana Ruiz , the mayor of Lima .",
        "The minister , he said/- , would resign/said:he .",
        "I think it failed/think:I , he said/- .",
        "According to police , the gunman fled/According:police .",
        "The suspect is said to have stolen/said: a car .",
        "He allegedly stole/allegedly: a car .",
        "The company denies selling/denies:The_company the data .",
        "We met the witness who said that he fled/said:the_witness .",
        "The union threatened to strike/threatened:The_union and warned/- of an attack .",
        "She knows that he left/- .",
        "When he left/- , she complained .",
    ] {
        let words: Vec<_> = sentence.split(' ').map(|word| word.split('/').next().unwrap()).collect();
        for (frame, mark) in marked(sentence) {
            let found = frame.reported.map_or("-".into(), |reported| {
                let speaker = reported.speaker.unwrap_or_default();
                assert_eq!(words[speaker.span].join(" "), speaker.text);
                format!("{}:{}", words[reported.cue], speaker.text.replace(' ', "_"))
            });
            assert_eq!(found, mark, "{} in: {sentence}", frame.target.text);
        }
    }
}

#[test]
fn macroroles_follow_the_meaning_and_not_the_word_order() {
    use Macrorole::{Actor, Undergoer};
    let cases: [(_, _, _, &[_]); 6] = [
        (
            "The rebels attacked the village .",
            "attacked",
            "Attack",
            &[(Actor, "The rebels"), (Undergoer, "the village")],
        ),
        (
            "The car was bought by my uncle .",
            "bought",
            "Commerce_buy",
            &[(Undergoer, "The car"), (Actor, "by my uncle")],
        ),
        ("She 's sold the car .", "sold", "Commerce_sell", &[(Actor, "She"), (Undergoer, "the car")]),
        ("The storm killed two people .", "killed", "Killing", &[(Actor, "The storm"), (Undergoer, "two people")]),
        ("The army reached the city .", "reached", "Arriving", &[(Actor, "The army"), (Undergoer, "the city")]),
        ("The parcel arrived in Oslo .", "arrived", "Arriving", &[(Undergoer, "The parcel")]),
    ];
    for (text, target, frame, expected) in cases {
        assert_eq!(macroroles(&with_frame(&mut parser(), text, target, frame).frames[0]), expected, "{text}");
    }
}

#[test]
fn a_particle_or_a_greeting_has_no_macrorole_and_a_passive_subject_does_not_act() {
    let holders = |text, target, frame, wanted: Macrorole| {
        let sentence = with_frame(&mut parser(), text, target, frame);
        let all = macroroles(&sentence.frames[0]).into_iter();
        all.filter(|&(macrorole, _)| macrorole == wanted).map(|(_, text)| text.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(holders("The guests came in .", "came", "Arriving", Macrorole::Undergoer), ["The guests"]);
    assert!(holders("Thanks Tom , please contact the bank .", "contact", "Contacting", Macrorole::Actor).is_empty());
    assert!(holders("They were married in May .", "married", "Forming_relationships", Macrorole::Actor).is_empty());
}

#[test]
fn a_users_frame_gets_macroroles_through_its_mappings_or_by_name() {
    let with = |first: &str, second: &str| -> kid::Result<_> {
        let elements = format!(
            r#"[{{"name": "Ghoster", "core": true, "maps_to": ["Abandonment.Agent"]{first}}},
                {{"name": "Ghosted", "core": true, "maps_to": ["Abandonment.Theme"]{second}}}]"#
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        let frames =
            format!(r#"{{"frames": [{{"name": "Ghosting", "lexical_units": ["ghost.v"], "elements": {elements}}}]}}"#);
        std::fs::write(&file, frames).unwrap();
        let model = Model::bundled_with(ModelOptions { frames: Some(file.path().into()), ..on_cpu() })?;
        let sentence =
            with_frame(&mut model.parser(Options::default())?, "She ghosted my sister .", "ghosted", "Ghosting");
        let row = sentence.event_rows().next().unwrap();
        Ok([row.actor, row.undergoer].map(Option::unwrap_or_default))
    };
    assert_eq!(with("", "").unwrap(), ["She", "my sister"]);
    assert_eq!(with(r#", "macrorole": "undergoer""#, r#", "macrorole": "actor""#).unwrap(), ["my sister", "She"]);
    assert!(with(r#", "macrorole": "agent""#, "").unwrap_err().to_string().contains("`actor` or `undergoer`"));
}

#[test]
fn a_row_names_the_noun_once_and_drops_the_preposition() {
    let cells = |text, target, frame| {
        let sentence = with_frame(&mut parser(), text, target, frame);
        let row = sentence.event_rows().next().unwrap();
        [row.actor, row.undergoer, row.time].map(Option::unwrap_or_default)
    };
    assert_eq!(
        cells("We met the soldier who attacked the camp .", "attacked", "Attack"),
        ["the soldier", "the camp", ""]
    );
    assert_eq!(
        cells("The camp was attacked by the army on Monday .", "attacked", "Attack"),
        ["the army", "The camp", "on Monday"]
    );
    assert_eq!(
        cells("They condemned the army 's attack on the camp .", "attack", "Attack"),
        ["the army", "the camp", ""]
    );
    assert_eq!(cells("The army killed at least five people .", "killed", "Killing")[1], "at least five people");
    assert_eq!(cells("He said that she left .", "said", "Statement")[1], "that she left");
}

#[test]
fn a_rows_keys_are_its_columns_and_its_offsets_count_code_points() {
    let sentences = parser().parse("Olé. Zoë’s army attacked the camp.").unwrap();
    let row = sentences[1].event_rows().find(|row| row.frame == "Attack").unwrap();
    assert_eq!((row.sentence, row.offset, row.target_start, row.target_end), (1, 5, 11, 19));
    let json = serde_json::to_string(&row).unwrap();
    assert!(EventRow::COLUMNS.map(|column| json.find(&format!("\"{column}\":")).unwrap()).is_sorted());
    assert_eq!(serde_json::to_value(&row).unwrap().as_object().unwrap().len(), EventRow::COLUMNS.len());
}

#[test]
fn the_events_filter_keeps_verbs_and_event_nouns() {
    let mut parser = parser();
    parser.set_events(true);
    let sentences = parser.parse("On Monday three attackers bought a car in the city after the attack.").unwrap();
    let targets: Vec<_> = sentences[0].frames.iter().map(|frame| frame.target.text.as_str()).collect();
    assert_eq!(targets, ["bought", "attack"]);
}

#[test]
fn no_filter_changes_what_it_keeps() {
    let frames = |parser: &mut Parser| parser.parse(NEWS).unwrap().into_iter().flat_map(|sentence| sentence.frames);
    let all: Vec<_> = frames(&mut parser()).collect();
    assert!(all.iter().any(|frame| frame.status == Status::Negated && frame.reported.is_some()));
    let mut parser = parser();
    for frame in &all {
        parser.set_only(&[&frame.name]).unwrap();
        assert!(frames(&mut parser).eq(all.iter().filter(|other| other.name == frame.name).cloned()), "{}", frame.name);
    }
    parser.set_only(&[""; 0]).unwrap();
    parser.set_min_element_score(Some(0.8)).unwrap();
    for (kept, mut whole) in frames(&mut parser).zip(all) {
        whole.elements.retain(|element| element.score >= 0.8);
        assert_eq!(kept, whole);
    }
}

#[test]
fn the_data_files_name_only_frames_units_and_elements_that_exist() {
    let ontology = MODEL.ontology();
    let lines = include_str!("../../src/events/data/macroroles.txt").lines();
    let mut listed = Vec::new();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, roles) = line.split_once(' ').unwrap();
        let (name, unit) = name.split_once('/').unwrap_or((name, ""));
        let frame = ontology.frame(ontology.require(name).unwrap());
        if unit.is_empty() {
            listed.push(name);
        } else {
            assert_eq!(listed.last(), Some(&name), "a unit's line must follow its frame's");
            assert!(frame.units.iter().any(|known| known.name == unit), "{line}");
        }
        for role in roles.split(' ').filter(|&role| role != ">") {
            assert!(frame.element(role.trim_end_matches(['!', '^'])).is_some(), "{role} in {line}");
        }
    }
    for frame in ontology.frames().iter().filter(|frame| !listed.contains(&frame.name.as_str())) {
        let has_verb = frame.units.iter().any(|unit| unit.name.ends_with(".v"));
        assert!(!has_verb || frame.element("Agent").is_none(), "{} has a verb and an Agent, but no line", frame.name);
    }
    let (_, nouns) = include_str!("../../src/events/data/nouns.txt").split_once("\n[frames]").unwrap();
    for name in nouns.split('[').next().unwrap().split_whitespace() {
        ontology.require(name).unwrap();
    }
}

/// Words that the rules look for, each with a tag, which need not be its own.
fn token() -> impl Strategy<Value = (&'static str, &'static str, usize)> {
    let words = "not no said say according to if who that and or , \" ? be have did failed attack by 's as alleged he";
    let tags = "VB VBD VBG VBN VBZ MD TO NN NNP PRP DT JJ RB IN CC WP WDT WRB POS ,";
    let one_of = |list: &'static str| prop::sample::select(list.split(' ').collect::<Vec<_>>());
    (one_of(words), one_of(tags), any::<usize>())
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_tree_gives_rows_and_speakers_inside_the_sentence(tokens in prop::collection::vec(token(), 1..10)) {
        // Each token hangs on one that comes earlier in a shuffled order, so there is no cycle.
        let mut order: Vec<_> = (0..tokens.len()).collect();
        order.sort_by_key(|&at| tokens[at].2);
        let rank = |at: usize| order.iter().position(|&other| other == at).unwrap();
        let mut given = Tokenized::new(tokens.iter().map(|token| token.0));
        given.pos = Some(tokens.iter().map(|token| token.1.into()).collect());
        given.heads = Some((0..tokens.len()).map(|at| tokens[at].2.checked_rem(rank(at)).map(|to| order[to])).collect());
        let targets = (0..tokens.len()).map(|at| {
            let mut target = GivenTarget::new([at]);
            (target.lu, target.frame) = (Some("get.v".into()), Some("Getting".into()));
            target
        });
        let input: Input = with_targets(given, targets);
        static TINY: LazyLock<Model> = LazyLock::new(super::tiny);
        let sentence = TINY.parser(Options::default()).unwrap().parse_input(&input).unwrap().remove(0);
        prop_assert_eq!(sentence.event_rows().collect::<Vec<_>>().len(), tokens.len());
        for speaker in sentence.frames.iter().filter_map(|frame| frame.reported.as_ref()?.speaker.as_ref()) {
            prop_assert_eq!(&sentence.text[speaker.start..speaker.end], &speaker.text);
        }
    }
}
