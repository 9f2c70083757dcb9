//! The frame knowledge graph (FKG) of section 4.1.

use std::ops::Range;

use super::csr::Csr;
use crate::framenet::FrameId;

/// The FKG's relations: frame-FE, frame-frame, inter-frame FE-FE and intra-frame FE-FE, in this order.
pub const RELATIONS: usize = 4;

/// The most elements that a frame may have.
pub const MAX_ELEMENTS: usize = 32;

/// The nodes are every frame, then every frame element, frame by frame, then the dummy.
#[derive(Debug, Clone)]
pub struct Fkg {
    /// For each node, its row in the table of input embeddings. Elements of one name share a row.
    pub inputs: Vec<u32>,
    /// Frame `f` has the element nodes `elements[f]..elements[f + 1]`; the last entry is the dummy.
    pub elements: Vec<u32>,
    /// For each relation, the nodes that each node hears from.
    pub relations: [Csr; RELATIONS],
}

impl Fkg {
    /// How many frames there are.
    pub fn frames(&self) -> usize {
        self.elements.len() - 1
    }

    /// The nodes of a frame's elements: at most [`MAX_ELEMENTS`], and perhaps none.
    pub fn elements_of(&self, frame: FrameId) -> Range<u32> {
        self.elements[frame.index()]..self.elements[frame.index() + 1]
    }

    /// The node whose choice as a role ends the decoding.
    pub fn dummy(&self) -> u32 {
        self.inputs.len() as u32 - 1
    }
}
