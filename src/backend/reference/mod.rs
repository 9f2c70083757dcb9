//! The networks in plain f32, one sentence and one equation at a time: the oracle for all that is fast.
//!
//! Start with `kid.rs`, which follows section 4 of Zheng et al. (2022). `segrnn.rs` is the other parser.

pub mod bert;
pub(super) mod kid;
pub mod lattice;
mod layers;
pub(super) mod segrnn;
pub(super) mod tagger;

use std::sync::Arc;

use super::{Batch, Decision, Engine, Limits, StopCheck, Tagged, Tokens, Worker};
use crate::network::bert::Bert;
use crate::network::{Architecture, Network};
use crate::{Error, Result};

/// One of the answers to a question: a tag, a token, a frame or a role.
#[derive(Debug, Clone, Copy)]
pub(super) struct Choice {
    pub label: u32,
    pub probability: f32,
}

/// Makes each decision, so that a check can lead the reference along another back end's path.
pub(super) trait Chooser {
    /// Picks one of `choices`, which is never empty.
    fn choose(&mut self, choices: &[Choice]) -> Choice;

    /// Picks a label from the softmax of its scores.
    fn choose_by_score(&mut self, scores: impl Iterator<Item = (u32, f32)>) -> Choice {
        let (labels, scores): (Vec<_>, Vec<_>) = scores.unzip();
        let choices = labels.into_iter().zip(layers::softmax(&scores));
        self.choose(&choices.map(|(label, probability)| Choice { label, probability }).collect::<Vec<_>>())
    }
}

/// Takes the most probable choice, and the first of equals.
pub(super) struct Greedy;

impl Chooser for Greedy {
    fn choose(&mut self, choices: &[Choice]) -> Choice {
        choices.iter().fold(choices[0], |best, &next| if next.probability > best.probability { next } else { best })
    }
}

/// The reference has nothing to pack and no buffers to keep, so one type is both engine and worker.
#[derive(Clone)]
struct Reference(Arc<Network>);

/// Opens the reference back end. It takes all of BERT into memory, so that it needs no file later.
pub fn open(mut network: Arc<Network>) -> Result<Arc<dyn Engine>> {
    if let Some(bert) = network.bert().map(Bert::held).transpose()?
        && let Some(kid) = Arc::make_mut(&mut network).kid_mut()
    {
        kid.bert = Some(bert);
    }
    Ok(Arc::new(Reference(network)))
}

impl Engine for Reference {
    fn hardware(&self) -> String {
        "plain f32".into()
    }

    fn batch_rows(&self) -> usize {
        256
    }

    fn worker(self: Arc<Self>) -> Result<Box<dyn Worker>> {
        Ok(Box::new(Self::clone(&self)))
    }
}

impl Worker for Reference {
    fn tag(&mut self, tokens: &Tokens, out: &mut Vec<Tagged>) -> Result<()> {
        *out = (0..tokens.sentences()).flat_map(|s| tagger::tag(&self.0, tokens, s, &mut Greedy)).collect();
        Ok(())
    }

    fn parse(&mut self, batch: &Batch, out: &mut Vec<Decision>) -> Result<()> {
        self.parse_until(batch, out, &|| Ok(()))
    }

    fn parse_until(&mut self, batch: &Batch, out: &mut Vec<Decision>, check: StopCheck<'_>) -> Result<()> {
        let Network { vectors, architecture, .. } = &*self.0;
        *out = match architecture {
            Architecture::FrontEnd => return Err(Error::Model("this model has only a front end".into())),
            Architecture::Kid(kid) => {
                let contexts = kid::contexts(kid, batch, check)?;
                batch.targets.iter().map(|t| kid::parse(kid, vectors, batch, &contexts, t, &mut Greedy)).collect()
            }
            Architecture::SegRnn(segrnn) => {
                (0..batch.targets.len()).map(|t| segrnn::parse(segrnn, vectors, batch, t)).collect()
            }
        };
        Ok(())
    }

    fn warm_up(&mut self, _limits: Limits) -> Result<()> {
        Ok(())
    }
}
