//! Finds the frames for a phrase such as "buying companies", by their words, names and definitions.

use serde_json::{Value, json};

use crate::Model;
use crate::cli::report::Page;
use crate::framenet::{FrameEntry, FrameId};
use crate::lexicon::Reading;
use crate::syntax::tags::Inflection;

const MOST_RESULTS: usize = 10;
/// What a word of the phrase is worth to a frame, by where it is found.
const AS_UNIT: f32 = 3.0;
const IN_NAME: f32 = 2.0;
const IN_DEFINITION: f32 = 1.0;
const IN_ELEMENTS: f32 = 0.5;

/// The frames that best fit a phrase, or nothing if none of its words is found.
pub fn search(model: &Model, phrase: &str) -> Option<(Value, Page)> {
    let frames = model.ontology().frames();
    let words: Vec<_> =
        phrase.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).collect();
    let mut scores = vec![0.0; frames.len()];
    for word in words.iter().map(|word| word.to_lowercase()) {
        let worth = worth_to_each_frame(model, &word);
        // The inverse document frequency. A word such as "of", which a fifth of all frames have, counts for nothing.
        let count = worth.iter().filter(|&&worth| worth > 0.0).count().max(1);
        let rarity =
            if count * 5 > frames.len().max(50) { 0.0 } else { (1.0 + frames.len() as f32 / count as f32).ln() };
        scores.iter_mut().zip(worth).for_each(|(score, worth)| *score += rarity * worth);
    }
    let mut best: Vec<_> = (0..).map(FrameId).zip(scores).filter(|(_, score)| *score > 0.0).collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    best.truncate(MOST_RESULTS);
    if best.is_empty() {
        return None;
    }

    let senses: Vec<_> = words.iter().flat_map(|word| model.senses(word)).collect();
    let (mut page, mut found) = (Page::default(), Vec::new());
    page.line(format_args!("Frames for {phrase:?}, best first"));
    for (id, _) in best {
        let FrameEntry { name, definition, .. } = model.ontology().frame(id);
        let units: Vec<_> = senses.iter().filter(|(_, frame)| *frame == id).map(|(unit, _)| unit.as_str()).collect();
        page.heading(if units.is_empty() { name.clone() } else { format!("{name} ({})", units.join(", ")) });
        page.field("", 1, definition);
        found.push(json!({"name": name, "definition": definition, "lexical_units": units}));
    }
    Some((json!({"query": phrase, "frames": found}), page))
}

fn worth_to_each_frame(model: &Model, word: &str) -> Vec<f32> {
    let lemmatizer = &model.contents().front_end.words.lemmatizer;
    let lemmas = |word: &str| Inflection::ALL.map(|inflection| lemmatizer.lemma(word, inflection).into_owned());
    let own = lemmas(word);
    let has_word = |text: &str| {
        let first = |text: &str| text.chars().next().map(|c| c.to_ascii_lowercase());
        let mut others = text.split(|c: char| !c.is_alphanumeric()).filter(|other| !other.is_empty());
        // Comparing first letters saves most of the lemmatising.
        others.any(|other| first(other) == first(word) && lemmas(&other.to_lowercase()).iter().any(|l| own.contains(l)))
    };
    let in_text = |frame: &FrameEntry| {
        let in_elements = frame.elements.iter().any(|each| has_word(&each.name) || has_word(&each.definition));
        let places = [
            (has_word(&frame.name), IN_NAME),
            (has_word(&frame.definition), IN_DEFINITION),
            (in_elements, IN_ELEMENTS),
        ];
        places.iter().filter(|(is_there, _)| *is_there).map(|(_, worth)| worth).sum::<f32>()
    };
    let mut worth: Vec<_> = model.ontology().frames().iter().map(in_text).collect();

    // A word's usual sense is worth up to twice a rare one.
    let mut as_unit = vec![0.0_f32; worth.len()];
    for entry in model.entries(word).into_iter().filter(|entry| entry.is_content_word()) {
        for sense in entry.senses {
            let best = &mut as_unit[sense.frame.index()];
            *best = best.max(AS_UNIT * (1.0 + Reading::from(entry).share(Some(sense.frame))));
        }
    }
    worth.iter_mut().zip(as_unit).for_each(|(worth, as_unit)| *worth += as_unit);
    worth
}
