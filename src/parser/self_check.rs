//! Compares a model's back end with the reference, on real sentences.

use super::rows::{Passage, push_for_tagger};
use super::stages::{analysis, given_target};
use crate::backend::verify::{self, Deviation};
use crate::network::batch::{Batch, Tokens};
use crate::syntax::Analysis;
use crate::syntax::words::WordCache;
use crate::{GivenTarget, Model, Result, Tokenized};

/// Sentences, each with the tokens to take as targets.
const SENTENCES: [(&str, &[usize]); 3] = [
    ("Before the storm arrived , the harbour master told the crews to move their boats up the river .", &[3, 8, 12]),
    ("She sold her old bicycle to a neighbour for forty euros .", &[1, 3, 7]),
    ("Run", &[0]),
];

impl Model {
    /// How far this model's back end is from the reference, through both networks.
    #[doc(hidden)]
    pub fn self_check(&self) -> Result<Deviation> {
        let model = self.contents();
        let mut worker = self.backend().engine.clone().worker()?;
        let (front_end, cache) = (&model.front_end, WordCache::new(model.front_end.words.clone()));
        let sentences = SENTENCES.map(|(text, targets)| (cache.read(text.split(' ')), targets));

        let (mut tokens, mut tagged) = (Tokens::default(), Vec::new());
        sentences.iter().for_each(|(words, _)| push_for_tagger(&mut tokens, words));
        worker.tag(&tokens, &mut tagged)?;
        let deviation = verify::tags(&model.network, &tokens, &tagged);
        let (Some(parser), true) = (&model.parser, deviation.within(1.0)) else { return Ok(deviation) };

        let (mut batch, mut decisions) = (Batch::default(), Vec::new());
        for (number, (words, targets)) in sentences.into_iter().enumerate() {
            let mut sentence = analysis(front_end, &cache, words, &tagged[tokens.sentence(number)], None);
            sentence.given = model.needs().take(Some(&with_plain_syntax(&sentence)))?;
            let passage = Passage { parser, sentence: &sentence, window: 0..sentence.words.len() };
            passage.push(&mut batch);
            for &token in targets {
                let target = given_target(front_end, &cache, &sentence, &GivenTarget::new([token]), None);
                passage.push_target(&mut batch, &target, &mut Vec::new());
            }
        }
        worker.parse(&batch, &mut decisions)?;
        Ok(deviation.merge(verify::decisions(&model.network, &batch, &decisions)))
    }
}

/// The sentence with all that any model may need: its tags as dependency labels, and a phrase from each token on.
fn with_plain_syntax(sentence: &Analysis<'_>) -> Tokenized {
    let words: Vec<_> = sentence.forms().collect();
    Tokenized {
        heads: Some(sentence.tree.heads().to_vec()),
        deprels: Some(sentence.tags.iter().map(|tag| tag.as_str().into()).collect()),
        tree: Some(format!("(S {}{}", words.join(" (VP "), ")".repeat(words.len()))),
        ..Tokenized::new(words)
    }
}
