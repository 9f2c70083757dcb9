//! Compares a model's back end with the reference, on real sentences.

use super::frames;
use super::rows::{push_for_tagger, push_sentence};
use super::stages::analysis;
use crate::backend::verify::{self, Deviation};
use crate::backend::{Batch, Tokens};
use crate::syntax::{Analysis, spelling};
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
        let sentences = SENTENCES.map(|(text, targets)| (spelling::read(text.split(' ')), targets));

        let (mut tokens, mut tagged) = (Tokens::default(), Vec::new());
        sentences.iter().for_each(|(words, _)| push_for_tagger(&mut tokens, model, words));
        worker.tag(&tokens, &mut tagged)?;
        let deviation = verify::tags(&model.network, &tokens, &tagged);
        if !model.network.finds_frames() || !deviation.within(1.0) {
            return Ok(deviation);
        }

        let (mut batch, mut decisions) = (Batch::default(), Vec::new());
        for (number, (words, targets)) in sentences.into_iter().enumerate() {
            let mut sentence = analysis(model, words, &tagged[tokens.sentence(number)], None);
            sentence.given = model.needs.take(Some(&with_plain_syntax(&sentence)))?;
            let targets: Vec<_> = targets.iter().map(|&token| GivenTarget::new([token])).collect();
            push_sentence(&mut batch, model, &sentence);
            frames::plan(model, &sentence, Some(&targets))
                .iter()
                .for_each(|plan| plan.push(&mut batch, model, &sentence));
        }
        worker.parse(&batch, &mut decisions)?;
        Ok(deviation.merge(verify::decisions(&model.network, &batch, &decisions)))
    }
}

/// The sentence with all that any model may need: its tags as dependency labels, and a phrase from each token on.
fn with_plain_syntax(sentence: &Analysis) -> Tokenized {
    let words: Vec<_> = sentence.words.iter().map(|word| word.lower.as_str()).collect();
    Tokenized {
        heads: Some(sentence.tree.heads().to_vec()),
        deprels: Some(sentence.tags.clone()),
        tree: Some(format!("(S {}{}", words.join(" (VP "), ")".repeat(words.len()))),
        ..Tokenized::new(words)
    }
}
