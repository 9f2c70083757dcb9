//! The FKG's encoder: equations 1 and 20, in f32 whatever the precision.
//!
//! Frames are encoded when a model is opened. A frame's elements, which are nine tenths of the graph, wait until
//! the frame is first chosen, which shortens a cold start. A node's `y` is the same whenever it is computed.

use std::ops::Range;
use std::sync::OnceLock;

use super::kernels::{Dense, Format, Quantised, Rows, add_scaled, tanh};
use super::simd::Isa;
use crate::framenet::FrameId;
use crate::network::fkg::{Fkg, RELATIONS};
use crate::network::{Kid, Matrix};

/// The RGCN, packed, with the outputs that it has computed.
pub struct Rgcn {
    isa: Isa,
    pub fkg: Fkg,
    inputs: Rows,
    own: Dense,
    relations: [Dense; RELATIONS],
    frames: Rows,
    elements: Vec<OnceLock<Rows>>,
    dummy: Rows,
}

impl Rgcn {
    pub fn new(isa: Isa, kid: &Kid) -> Self {
        let size = [kid.nodes.columns];
        let pack = |weight: &Matrix| {
            Dense::from_rows(Format { isa, int8: false }, weight.data.chunks_exact(weight.columns), &size, &size)
        };
        let rgcn = Self {
            isa,
            fkg: kid.fkg.clone(),
            inputs: Rows::padded(&kid.nodes.data, &size),
            own: pack(&kid.rgcn_self),
            relations: kid.rgcn.each_ref().map(pack),
            frames: Rows::default(),
            elements: vec![OnceLock::new(); kid.fkg.frames()],
            dummy: Rows::default(),
        };
        let (frames, dummy) = (0..kid.fkg.frames() as u32, kid.fkg.dummy());
        Self { frames: rgcn.encode(frames), dummy: rgcn.encode(dummy..dummy + 1), ..rgcn }
    }

    /// The padded size of a node's vector.
    pub fn size(&self) -> usize {
        self.inputs.width()
    }

    /// The `y` of a frame.
    pub fn frame(&self, frame: FrameId) -> &[f32] {
        &self.frames[frame.index()]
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
            self.elements_of(FrameId(frame));
        }
    }

    fn elements_of(&self, frame: FrameId) -> &Rows {
        self.elements[frame.index()].get_or_init(|| self.encode(self.fkg.elements_of(frame)))
    }

    fn encode(&self, nodes: Range<u32>) -> Rows {
        /// So many nodes' inputs and messages stay in cache.
        const CHUNK: usize = 48;
        let input = |node: u32| &self.inputs[self.fkg.inputs[node as usize] as usize];
        let mut y = Rows::zeros(nodes.len(), self.size());
        let (mut means, mut messages) = (Rows::default(), Rows::default());
        for (first, y) in nodes.step_by(CHUNK).zip(y.all_mut().chunks_mut(CHUNK * self.size())) {
            let nodes = first as usize..first as usize + y.len() / self.size();
            means.reshape(nodes.len(), self.size());
            nodes.clone().enumerate().for_each(|(row, node)| means[row].copy_from_slice(input(node as u32)));
            self.own.apply(&means, &mut messages, &mut Quantised::default());
            y.copy_from_slice(messages.all_mut());
            for (relation, weight) in self.fkg.relations.iter().zip(&self.relations) {
                if relation.starts[nodes.start] == relation.starts[nodes.end] {
                    continue;
                }
                means.all_mut().fill(0.0);
                for (row, neighbours) in nodes.clone().map(|node| relation.neighbours(node)).enumerate() {
                    for &neighbour in neighbours {
                        add_scaled(self.isa, &mut means[row], 1.0 / neighbours.len() as f32, input(neighbour));
                    }
                }
                weight.apply(&means, &mut messages, &mut Quantised::default());
                add_scaled(self.isa, y, 1.0, messages.all_mut());
            }
            tanh(self.isa, y);
        }
        y
    }
}
