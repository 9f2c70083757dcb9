//! The frame knowledge graph (FKG) of section 4.1.

use std::ops::Range;

use super::catalog::Catalog;
use super::csr::Csr;
use crate::framenet::FrameId;
use crate::{Error, Result};

/// The FKG's relations: frame-FE, frame-frame, inter-frame FE-FE and intra-frame FE-FE, in this order.
pub const RELATIONS: usize = 4;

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
pub(crate) fn element_nodes(catalog: &Catalog, has_no_frame: bool) -> Result<Vec<u32>> {
    if catalog.frames().len() == 0 {
        return Err(Error::Model("its ontology has no frames".into()));
    }
    let mut nodes = vec![catalog.frames().len() as u32 + u32::from(has_no_frame)];
    for frame in catalog.frames() {
        if catalog.elements_of(frame).len() > MAX_ELEMENTS {
            return Err(Error::Model(format!(
                "its ontology gives {} over {MAX_ELEMENTS} elements",
                catalog.name(frame)
            )));
        }
        nodes.push(nodes[0] + catalog.elements_of(frame).end);
    }
    nodes.extend(nodes.last().copied().filter(|_| has_no_frame));
    Ok(nodes)
}

impl Fkg {
    /// Builds the graph. The frames from `own_frames` on are the user's: they hear from the model's own nodes, which
    /// do not hear back, and so keep their trained vectors.
    pub fn new(catalog: &Catalog, own_frames: usize, has_no_frame: bool, inputs: Vec<u32>) -> Result<Self> {
        let elements = element_nodes(catalog, has_no_frame)?;
        let node = |element: u32| elements[0] + element;
        let nodes = |links: &[(u32, u32)]| links.iter().map(|&(a, b)| (node(a), node(b))).collect::<Vec<_>>();
        let own = |frame: FrameId| catalog.elements_of(frame).map(move |element| (frame.0, node(element)));
        let links: [_; RELATIONS] = [
            catalog.frames().flat_map(own).collect(),
            catalog.frame_links.clone(),
            nodes(&catalog.mappings),
            nodes(&catalog.mentions),
        ];

        let is_users = |node: u32| (own_frames as u32..elements[0]).contains(&node) || node >= elements[own_frames];
        let relations = links.map(|links| {
            let (both_ways, mut graph) = (links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]), Csr::default());
            graph.append(inputs.len(), both_ways.filter(|&(to, from)| is_users(to) || !is_users(from)));
            graph
        });
        Ok(Self { inputs, elements, relations })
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
