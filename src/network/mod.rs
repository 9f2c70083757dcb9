//! The networks as plain data: their parameters in f32, from which each back end packs its own form, the names of their
//! tables' rows, and the batches that they read.

pub mod batch;
pub mod bert;
pub mod calibration;
pub mod catalog;
pub mod csr;
pub mod fkg;
mod kid;
mod layers;
pub mod segrnn;
mod stack;
mod tagger;
pub mod vocabulary;

use std::ops::Range;
use std::sync::Arc;

use bert::Bert;
pub use kid::Kid;
pub use layers::{BiLstm, Ffn, Linear, Lstm, Matrix, Vectors};
use segrnn::SegRnn;
pub use stack::{PLACES, Stack};
pub use tagger::Tagger;

use crate::framenet::FrameId;

/// All that a back end runs. The loader has checked every shape, index and number in it.
#[derive(Debug, Clone)]
pub struct Network {
    /// The word vectors.
    pub vectors: Arc<Vectors>,
    /// The front end's network.
    pub tagger: Tagger,
    /// The network that finds frames.
    pub architecture: Architecture,
}

/// Which network finds frames and their elements, with its parameters.
#[derive(Debug, Clone)]
pub enum Architecture {
    /// None: the model gives only syntax.
    FrontEnd,
    /// KID, with or without BERT.
    Kid(Box<Kid>),
    /// The segmental RNN.
    SegRnn(Box<SegRnn>),
}

impl Network {
    /// Whether it has more than a front end.
    pub fn finds_frames(&self) -> bool {
        !matches!(self.architecture, Architecture::FrontEnd)
    }

    /// The roles that stand for a frame's elements, in the ontology's order.
    pub fn roles_of(&self, frame: FrameId) -> Range<u32> {
        match &self.architecture {
            Architecture::FrontEnd => 0..0,
            Architecture::Kid(kid) => kid.fkg.elements_of(frame),
            Architecture::SegRnn(segrnn) => segrnn.roles_of(frame),
        }
    }

    /// Its KID, if that is its architecture.
    pub fn kid(&self) -> Option<&Kid> {
        if let Architecture::Kid(kid) = &self.architecture { Some(kid) } else { None }
    }

    /// Like [`kid`](Self::kid), to change it.
    pub fn kid_mut(&mut self) -> Option<&mut Kid> {
        if let Architecture::Kid(kid) = &mut self.architecture { Some(kid) } else { None }
    }

    /// Its SegRNN, if that is its architecture.
    pub fn segrnn(&self) -> Option<&SegRnn> {
        if let Architecture::SegRnn(segrnn) = &self.architecture { Some(segrnn) } else { None }
    }

    /// Like [`segrnn`](Self::segrnn), to change it.
    pub fn segrnn_mut(&mut self) -> Option<&mut SegRnn> {
        if let Architecture::SegRnn(segrnn) = &mut self.architecture { Some(segrnn) } else { None }
    }

    /// KID's BERT, if it has one.
    pub fn bert(&self) -> Option<&Bert> {
        self.kid()?.bert.as_ref()
    }
}
