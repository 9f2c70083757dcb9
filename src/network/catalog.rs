//! What a parse needs of the ontology, in flat arrays.
//!
//! The whole [`Ontology`] is some 100,000 strings, which take longer to read than all the rest of a front end.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::vocabulary::{NameId, NameMap, PoolRange, TextPool};
use crate::Result;
use crate::framenet::{CoreType, FrameId, Ontology};

/// The frames' and the elements' names, and the links among them. Elements are numbered frame by frame, from 0.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    names: TextPool,
    /// Each frame's name, and its elements.
    frames: Vec<(PoolRange, Range<u32>)>,
    elements: Vec<(PoolRange, CoreType)>,
    /// Related frames.
    pub frame_links: Vec<(u32, u32)>,
    /// Elements of related frames that correspond.
    pub mappings: Vec<(u32, u32)>,
    /// Each element, with each one that its definition mentions.
    pub mentions: Vec<(u32, u32)>,
    #[serde(skip)]
    ids: OnceLock<NameMap<FrameId>>,
}

impl Catalog {
    /// The catalog of an ontology.
    pub fn new(ontology: &Ontology) -> Result<Self> {
        let (mut catalog, mut names) = (Self::default(), HashMap::default());
        for frame in ontology.frames() {
            let first = catalog.elements.len() as u32;
            for (number, element) in (first..).zip(&frame.elements) {
                let name = *names.entry(&element.name).or_insert_with(|| catalog.names.add(&element.name));
                catalog.elements.push((name, element.core_type));
                let mentioned = element.mentions.iter().filter_map(|name| frame.element(name));
                catalog.mentions.extend(mentioned.map(|other| (number, first + other as u32)));
            }
            catalog.frames.push((catalog.names.add(&frame.name), first..catalog.elements.len() as u32));
        }
        for relation in ontology.relations() {
            let (parent, child) = (ontology.require(&relation.parent)?, ontology.require(&relation.child)?);
            let number = |frame: FrameId, element: &str| {
                Some(catalog.frames[frame.index()].1.start + ontology.frame(frame).element(element)? as u32)
            };
            catalog.frame_links.push((parent.0, child.0));
            catalog
                .mappings
                .extend(relation.mappings.iter().filter_map(|(a, b)| number(parent, a).zip(number(child, b))));
        }
        Ok(catalog)
    }

    /// Every frame.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = FrameId> + use<> {
        (0..self.frames.len() as u32).map(FrameId)
    }

    /// A frame's name.
    pub fn name(&self, frame: FrameId) -> &str {
        &self.names[self.frames[frame.index()].0]
    }

    /// The frame of exactly this name.
    pub fn find(&self, name: &str) -> Option<FrameId> {
        let ids = self.ids.get_or_init(|| self.frames().map(|frame| (NameId::of(self.name(frame)), frame)).collect());
        ids.get(NameId::of(name))
    }

    /// The numbers of a frame's elements.
    pub fn elements_of(&self, frame: FrameId) -> Range<u32> {
        self.frames[frame.index()].1.clone()
    }

    /// An element's name, and how essential it is.
    pub fn element(&self, number: u32) -> (&str, CoreType) {
        let (name, core_type) = self.elements[number as usize];
        (&self.names[name], core_type)
    }
}
