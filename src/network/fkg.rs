//! The frame knowledge graph (FKG) of section 4.1.

use std::ops::Range;

use super::csr::Csr;
use crate::framenet::{FrameId, Ontology};
use crate::{Error, Result};

/// The FKG's relations: frame-FE, frame-frame, inter-frame FE-FE and intra-frame FE-FE, in this order.
pub const RELATIONS: usize = 4;
const FRAME_ELEMENT: usize = 0;
const FRAME_FRAME: usize = 1;
const INTER_FRAME: usize = 2;
const INTRA_FRAME: usize = 3;

/// The most elements that a frame may have.
pub const MAX_ELEMENTS: usize = 32;

/// The nodes are every frame, with "no frame" last if the model has it, then every frame element, frame by frame, then the dummy.
#[derive(Debug, Clone)]
pub struct Fkg {
    /// For each node, its row in the table of input embeddings. Elements of one name share a row.
    pub inputs: Vec<u32>,
    /// Frame `f` has the element nodes `elements[f]..elements[f + 1]`; the last entry is the dummy.
    pub elements: Vec<u32>,
    /// For each relation, the nodes that each node hears from.
    pub relations: [Csr; RELATIONS],
}

/// Numbers all elements, frame by frame, after the frames: frame `f` has `nodes[f]..nodes[f + 1]`.
/// "No frame" is one more frame, with no elements.
pub(crate) fn element_nodes(ontology: &Ontology, has_no_frame: bool) -> Result<Vec<u32>> {
    let frames = ontology.frames();
    if frames.is_empty() {
        return Err(Error::Model("its ontology has no frames".into()));
    }
    let mut nodes = vec![frames.len() as u32 + u32::from(has_no_frame)];
    for frame in frames {
        if frame.elements.len() > MAX_ELEMENTS {
            return Err(Error::Model(format!("its ontology gives {} over {MAX_ELEMENTS} elements", frame.name)));
        }
        nodes.push(nodes[nodes.len() - 1] + frame.elements.len() as u32);
    }
    nodes.extend(nodes.last().copied().filter(|_| has_no_frame));
    Ok(nodes)
}

impl Fkg {
    /// Builds the graph. The frames from `own_frames` on are the user's: they hear from the model's own nodes, which
    /// do not hear back, and so keep their trained vectors.
    pub fn new(ontology: &Ontology, own_frames: usize, has_no_frame: bool, inputs: Vec<u32>) -> Result<Self> {
        let frames = ontology.frames();
        let elements = element_nodes(ontology, has_no_frame)?;

        let is_users =
            |node: u32| (own_frames..frames.len()).contains(&(node as usize)) || node >= elements[own_frames];
        let mut edges: [Vec<(u32, u32)>; RELATIONS] = Default::default();
        let mut link = |relation: usize, a: u32, b: u32| {
            edges[relation].extend([(a, b), (b, a)].into_iter().filter(|&(to, from)| is_users(to) || !is_users(from)));
        };
        let node = |frame: FrameId, element: &str| {
            ontology.frame(frame).element(element).map(|position| elements[frame.index()] + position as u32)
        };
        for (id, frame) in (0..).map(FrameId).zip(frames) {
            for (own, element) in (elements[id.index()]..).zip(&frame.elements) {
                link(FRAME_ELEMENT, id.0, own);
                element
                    .mentions
                    .iter()
                    .filter_map(|name| node(id, name))
                    .for_each(|other| link(INTRA_FRAME, own, other));
            }
        }
        for relation in ontology.relations() {
            let (parent, child) = (ontology.require(&relation.parent)?, ontology.require(&relation.child)?);
            link(FRAME_FRAME, parent.0, child.0);
            let pairs = relation.mappings.iter().filter_map(|(a, b)| node(parent, a).zip(node(child, b)));
            pairs.for_each(|(a, b)| link(INTER_FRAME, a, b));
        }
        Ok(Self { relations: edges.map(|edges| Csr::from_edges(inputs.len(), edges)), inputs, elements })
    }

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
