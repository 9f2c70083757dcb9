//! Every unit of FrameNet can be reached from its words.

use kid::framenet::FrameId;
use kid::syntax::Analysis;
use kid::syntax::tree::Tree;
use kid::syntax::words::WordCache;
use kid::{Model, text};

use super::on_cpu;

/// Whether the lexicon offers a frame for a phrase from its first token to its last. One token has the `tag`.
fn reaches(model: &Model, cache: &WordCache, phrase: &str, (at, tag): (usize, &str), frame: FrameId) -> bool {
    let tokens: Vec<_> = text::tokenize(phrase).into_iter().map(|token| &phrase[token]).collect();
    let tag_of = |(token, text): (usize, &&str)| match *text {
        "-" => "HYPH",
        "her" => "PRP$",
        "'s" => "POS",
        _ if token == at.min(tokens.len() - 1) => tag,
        _ => "XX",
    };
    let words = cache.read(tokens.iter().copied());
    let tags: Vec<_> = tokens.iter().enumerate().map(|token| cache.given_tag(tag_of(token))).collect();
    let lemmas = words.iter().zip(&tags).map(|(word, tag)| cache.lemma(word, tag.inflection)).collect();
    let sentence = Analysis { tree: Tree::new(vec![None; words.len()]), words, tags, lemmas, ..Analysis::default() };
    model.contents().front_end.lexicon.matches(&sentence).iter().any(|found| {
        (found.tokens.first(), found.tokens.last()) == (0, tokens.len() - 1)
            && found.entry.senses.iter().any(|sense| sense.frame == frame)
    })
}

fn open() -> (Model, WordCache) {
    let model = Model::bundled_with(on_cpu()).unwrap();
    let cache = WordCache::new(model.contents().front_end.words.clone());
    (model, cache)
}

/// The regular endings of a verb or a noun, each as one or more spellings, of which English has one.
fn inflections(word: &str, pos: &str) -> Vec<(&'static str, Vec<String>)> {
    let (stem, last) = word.split_at(word.len() - 1);
    let after_consonant = !stem.ends_with(['a', 'e', 'i', 'o', 'u']);
    let with = |ending: &str| match last {
        "e" => vec![
            format!("{stem}{ending}"),
            format!("{word}{ending}"),
            format!("{}y{ending}", stem.trim_end_matches('i')),
        ],
        "y" if after_consonant && ending == "ed" => vec![format!("{stem}ied")],
        _ => vec![format!("{word}{ending}"), format!("{word}{last}{ending}"), format!("{word}k{ending}")],
    };
    let with_s = match last {
        "y" if after_consonant => vec![format!("{stem}ies"), format!("{word}s")],
        _ => vec![format!("{word}s"), format!("{word}es")],
    };
    match pos {
        "v" => vec![("VBZ", with_s), ("VBD", with("ed")), ("VBG", with("ing"))],
        // A noun with an s may be a plural already.
        "n" if last != "s" => vec![("NNS", with_s)],
        _ => Vec::new(),
    }
}

#[test]
fn every_unit_is_reached_from_its_name_plain_and_inflected() {
    let ((model, cache), mut missed) = (open(), Vec::new());
    for (id, frame) in (0..).map(FrameId).zip(model.ontology().frames()) {
        for unit in &frame.units {
            let (name, pos) = unit.name.rsplit_once('.').unwrap();
            let name = name.split('[').next().unwrap().trim().replace("(one's)", "her").replace("(someone's)", "Ann's");
            // What is still in brackets may or may not belong to the unit.
            let without: String = name.split(['(', ')']).step_by(2).collect();
            let phrases = [without.trim().to_owned(), name.replace(['(', ')'], "")];
            if !phrases.iter().any(|phrase| reaches(&model, &cache, phrase, (0, "XX"), id)) {
                missed.push(unit.name.clone());
            }
            let is_word = name.bytes().all(|byte| byte.is_ascii_lowercase());
            for (tag, forms) in if is_word { inflections(&name, pos) } else { Vec::new() } {
                if !forms.iter().any(|form| reaches(&model, &cache, form, (0, tag), id)) {
                    missed.push(format!("{}/{tag}", forms[0]));
                }
            }
        }
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn other_spellings_and_placeholders_are_reached() {
    let (model, cache) = open();
    for (phrase, tag, frame) in [
        ("installed", (0, "VBD"), "Installing"),
        ("enrolled", (0, "VBD"), "Becoming_a_member"),
        ("takeovers", (0, "NNS"), "Conquering"),
        ("take-overs", (2, "NNS"), "Conquering"),
        ("emailed", (0, "VBD"), "Contacting"),
        ("e-mailed", (0, "VBD"), "Contacting"),
        ("bloodbaths", (0, "NNS"), "Killing"),
        ("light years", (1, "NNS"), "Measure_linear_extent"),
        ("held her tongue", (0, "VBD"), "Becoming_silent"),
        ("closed their doors", (0, "VBD"), "Business_closure"),
        ("came to an end", (0, "VBD"), "Process_end"),
        ("availed themselves", (0, "VBD"), "Using"),
    ] {
        assert!(reaches(&model, &cache, phrase, tag, model.ontology().require(frame).unwrap()), "{phrase}");
    }
}
