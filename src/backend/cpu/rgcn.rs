//! The FKG's encoder: equations 1 and 20, in f32 whatever the precision.
//!
//! Nodes are encoded when they are first needed, which shortens a cold start: a few frames together, or one frame's
//! elements. A node's `y` is the same whenever it is computed.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::kernels::{Arithmetic, Dense, Quantised, Rows, add_scaled, add_weighted, padded, tanh};
use super::simd::Isa;
use crate::framenet::FrameId;
use crate::network::fkg::{Fkg, RELATIONS};
use crate::network::{Kid, Matrix};

/// So many frames are encoded together: one tile, which takes little longer than one frame.
const FRAMES: usize = 6;

/// The RGCN, packed, with the outputs that it has computed.
pub struct Rgcn {
    isa: Isa,
    pub fkg: Fkg,
    inputs: Arc<Matrix>,
    own: Dense,
    relations: [Dense; RELATIONS],
    frames: Vec<OnceLock<Rows>>,
    elements: Vec<OnceLock<Rows>>,
    dummy: Rows,
}

impl Rgcn {
    pub fn new(isa: Isa, kid: &Kid) -> Self {
        let size = [kid.nodes.columns];
        let pack = |weight: &Matrix| {
            Dense::from_rows(Arithmetic { isa, int8: false }, weight.data.chunks_exact(weight.columns), &size, &size)
        };
        let rgcn = Self {
            isa,
            fkg: kid.fkg.clone(),
            inputs: kid.nodes.clone(),
            own: pack(&kid.rgcn_self),
            relations: kid.rgcn.each_ref().map(pack),
            frames: vec![OnceLock::new(); kid.fkg.frames().div_ceil(FRAMES)],
            elements: vec![OnceLock::new(); kid.fkg.frames()],
            dummy: Rows::default(),
        };
        Self { dummy: rgcn.encode(kid.fkg.dummy()..kid.fkg.dummy() + 1), ..rgcn }
    }

    /// The padded size of a node's vector.
    pub fn size(&self) -> usize {
        padded(self.inputs.columns)
    }

    /// The `y` of a frame.
    pub fn frame(&self, frame: FrameId) -> &[f32] {
        let (group, row) = (frame.index() / FRAMES, frame.index() % FRAMES);
        let nodes = (group * FRAMES) as u32..self.fkg.frames().min((group + 1) * FRAMES) as u32;
        &self.frames[group].get_or_init(|| self.encode(nodes))[row]
    }

    /// The `y` of a `node`, which is `frame` itself, one of its elements, or the dummy.
    pub fn node(&self, frame: FrameId, node: u32) -> &[f32] {
        match self.fkg.elements_of(frame) {
            elements if elements.contains(&node) => &self.elements_of(frame)[(node - elements.start) as usize],
            _ if node == frame.0 => self.frame(frame),
            _ => &self.dummy[0],
        }
    }

    /// Encodes every node that is still waiting.
    pub fn complete(&self) {
        for frame in 0..self.fkg.frames() as u32 {
            self.frame(FrameId(frame));
            self.elements_of(FrameId(frame));
        }
    }

    fn elements_of(&self, frame: FrameId) -> &Rows {
        self.elements[frame.index()].get_or_init(|| self.encode(self.fkg.elements_of(frame)))
    }

    fn encode(&self, nodes: Range<u32>) -> Rows {
        let nodes = nodes.start as usize..nodes.end as usize;
        let input = |node: usize| self.inputs.row(self.fkg.inputs[node] as usize);
        let (mut means, mut messages, mut y) =
            (Rows::zeros(nodes.len(), self.size()), Rows::default(), Rows::default());
        for (row, node) in nodes.clone().enumerate() {
            means[row][..self.inputs.columns].copy_from_slice(input(node));
        }
        self.own.apply(&means, &mut y, &mut Quantised::default());
        for (relation, weight) in self.fkg.relations.iter().zip(&self.relations) {
            if relation.starts[nodes.start] == relation.starts[nodes.end] {
                continue;
            }
            means.all_mut().fill(0.0);
            for (row, neighbours) in nodes.clone().map(|node| relation.neighbours(node)).enumerate() {
                let share = 1.0 / neighbours.len() as f32;
                add_weighted(self.isa, &mut means[row], neighbours.iter().map(|&node| (share, input(node as usize))));
            }
            weight.apply(&means, &mut messages, &mut Quantised::default());
            add_scaled(self.isa, y.all_mut(), 1.0, messages.all_mut());
        }
        tanh(self.isa, y.all_mut());
        y
    }
}
