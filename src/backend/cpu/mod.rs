//! The CPU back end: f32 and int8, on AVX2, AVX-512, NEON or any other processor.
//!
//! `simd` wraps the instructions, `kernels` is written in them once, and the networks are written in the kernels.
//! What is public is so for the tests and the benchmarks.

mod bert;
mod bilstm;
mod decoder;
mod encoder;
pub mod kernels;
mod lattice;
mod layers;
mod rgcn;
mod segrnn;
mod simd;
mod stack;
mod tagger;
mod workspace;

use std::sync::Arc;

use bert::Bert;
pub use decoder::Decoder;
pub use encoder::Encoder;
use kernels::Arithmetic;
use segrnn::SegRnn;
pub use simd::Isa;
use tagger::Tagger;
pub use workspace::Workspace;

use super::{Batch, Decision, Engine, Limits, Pieces, StopCheck, Tagged, Tokens, Worker};
use crate::network::Network;
use crate::{Error, Precision, Result};

/// Enough rows to fill the decoder's tiles, and few enough that a batch stays in cache.
const BATCH_ROWS: usize = 1024;

/// Opens the back end on the instruction set that `KID_ISA` names, or else the fastest. Any `precision` but
/// [`Precision::F32`] means int8.
pub fn open(network: &Network, precision: Precision) -> Result<Arc<dyn Engine>> {
    open_as(network, Arithmetic { isa: Isa::chosen()?, int8: precision != Precision::F32 })
}

/// Opens the back end on a given instruction set.
pub fn open_as(network: &Network, arithmetic: Arithmetic) -> Result<Arc<dyn Engine>> {
    let bert = network.bert().map(|bert| Bert::new(arithmetic, bert)).transpose()?;
    let kid = network.kid().map(|kid| (Encoder::new(arithmetic, &network.vectors, kid), Decoder::new(arithmetic, kid)));
    let segrnn = network.segrnn().map(|segrnn| SegRnn::new(arithmetic, &network.vectors, segrnn));
    Ok(Arc::new(Cpu { isa: arithmetic.isa, tagger: Tagger::new(arithmetic, network), bert, kid, segrnn }))
}

struct Cpu {
    isa: Isa,
    tagger: Tagger,
    bert: Option<Bert>,
    kid: Option<(Encoder, Decoder)>,
    segrnn: Option<SegRnn>,
}

impl Engine for Cpu {
    fn hardware(&self) -> String {
        self.isa.name().into()
    }

    fn batch_rows(&self) -> usize {
        BATCH_ROWS
    }

    fn worker(self: Arc<Self>) -> Result<Box<dyn Worker>> {
        Ok(Box::new(CpuWorker { cpu: self, space: Workspace::default() }))
    }
}

struct CpuWorker {
    cpu: Arc<Cpu>,
    space: Workspace,
}

impl Worker for CpuWorker {
    fn tag(&mut self, tokens: &Tokens, out: &mut Vec<Tagged>) -> Result<()> {
        self.cpu.tagger.tag(tokens, &mut self.space, out);
        Ok(())
    }

    fn parse(&mut self, batch: &Batch, out: &mut Vec<Decision>) -> Result<()> {
        self.parse_until(batch, out, &|| Ok(()))
    }

    fn parse_until(&mut self, batch: &Batch, out: &mut Vec<Decision>, check: StopCheck<'_>) -> Result<()> {
        if let Some(segrnn) = &self.cpu.segrnn {
            segrnn.parse(batch, &mut self.space, out);
            return Ok(());
        }
        let (encoder, decoder) =
            self.cpu.kid.as_ref().ok_or_else(|| Error::Model("this model has only a front end".into()))?;
        if let Some(bert) = &self.cpu.bert {
            let (Workspace { contexts, bert: buffers, .. }, first) = (&mut self.space, batch.tokens.sentence(0).len());
            let kept = if batch.continued && contexts.count() >= first { first } else { 0 };
            bert.apply(&batch.pieces, kept, contexts, buffers, check)?;
        }
        encoder.bilstm(batch, &mut self.space);
        encoder.gcn(batch, &mut self.space);
        decoder.decode(batch, &mut self.space, out);
        Ok(())
    }

    fn contexts(&mut self, pieces: &Pieces, out: &mut Vec<f32>) -> Result<()> {
        let bert = self.cpu.bert.as_ref().ok_or_else(|| Error::Model("this model has no BERT".into()))?;
        let Workspace { contexts, bert: buffers, .. } = &mut self.space;
        bert.apply(pieces, 0, contexts, buffers, &|| Ok(()))?;
        out.clear();
        (0..contexts.count()).for_each(|token| out.extend_from_slice(&contexts[token][..bert.width()]));
        Ok(())
    }

    fn warm_up(&mut self, limits: Limits) -> Result<()> {
        self.cpu.tagger.reserve(limits.tokens, &mut self.space);
        if let Some(bert) = &self.cpu.bert {
            bert.reserve(limits.tokens, &mut self.space.bert);
        }
        if let Some(segrnn) = &self.cpu.segrnn {
            segrnn.reserve(limits, &mut self.space);
        }
        if let Some((encoder, decoder)) = &self.cpu.kid {
            encoder.reserve(limits, &mut self.space);
            decoder.reserve(limits, &mut self.space);
        }
        Ok(())
    }
}
