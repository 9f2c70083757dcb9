//! The ontology, as `ontology.json` and the model file hold it.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::error::did_you_mean;
use crate::{Error, Result};

/// A frame's position in [`Ontology::frames`], which is also its node in the frame knowledge graph.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct FrameId(pub u32);

impl FrameId {
    /// The position, for indexing.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How essential a frame element is to its frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CoreType {
    /// The frame makes no sense without it.
    Core,
    /// Core, but not passed on to the frames that inherit.
    #[serde(rename = "Core-Unexpressed")]
    CoreUnexpressed,
    /// A circumstance, such as time or manner.
    Peripheral,
    /// It sets the situation against another one.
    #[serde(rename = "Extra-Thematic")]
    ExtraThematic,
}

/// A role of one frame.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrameElement {
    /// Its name, unique within the frame.
    pub name: String,
    /// The first sentence of its definition, as plain text; empty in a model that has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub definition: String,
    /// How essential it is.
    pub core_type: CoreType,
    /// The other elements of the frame that its definition mentions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<String>,
}

/// One word of a lexical unit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lexeme {
    /// Its dictionary form.
    pub word: String,
}

/// A word or phrase in the sense of one frame.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LexicalUnit {
    /// FrameNet's exact name, such as `give up.v` or `aid [act].n`.
    pub name: String,
    /// Its words, in order.
    pub lexemes: Vec<Lexeme>,
}

/// A frame as FrameNet defines it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrameEntry {
    /// Its name.
    pub name: String,
    /// The opening of its definition, as plain text.
    #[serde(default)]
    pub definition: String,
    /// Its roles.
    pub elements: Vec<FrameElement>,
    /// The words that evoke it.
    pub units: Vec<LexicalUnit>,
}

impl FrameEntry {
    /// The position of the element of this name.
    pub fn element(&self, name: &str) -> Option<usize> {
        self.elements.iter().position(|element| element.name == name)
    }
}

/// A link between two frames.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrameRelation {
    /// FrameNet's name for the kind of link, such as `Inheritance`.
    pub kind: String,
    /// The more general frame.
    pub parent: String,
    /// The more specific frame.
    pub child: String,
    /// Elements that correspond: the parent's, then the child's.
    #[serde(default)]
    pub mappings: Vec<(String, String)>,
}

/// All frames and their relations. Every name in it refers to something in it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Ontology {
    frames: Vec<FrameEntry>,
    relations: Vec<FrameRelation>,
    #[serde(skip)]
    ids: HashMap<String, FrameId>,
}

#[derive(Deserialize)]
struct Unchecked {
    frames: Vec<FrameEntry>,
    relations: Vec<FrameRelation>,
}

impl TryFrom<Unchecked> for Ontology {
    type Error = Error;

    fn try_from(parts: Unchecked) -> Result<Self> {
        Self::new(parts.frames, parts.relations)
    }
}

impl Ontology {
    /// Indexes the frames, and refuses duplicate names and names that refer to nothing.
    pub(crate) fn new(frames: Vec<FrameEntry>, relations: Vec<FrameRelation>) -> Result<Self> {
        let mut ids = HashMap::default();
        for (id, frame) in (0..).map(FrameId).zip(&frames) {
            if ids.insert(frame.name.clone(), id).is_some() {
                return Err(Error::Input(format!("the frame {:?} is defined twice", frame.name)));
            }
            for (position, element) in frame.elements.iter().enumerate() {
                if frame.element(&element.name) != Some(position) {
                    return Err(Error::Input(format!("{} has the element {:?} twice", frame.name, element.name)));
                }
                element.mentions.iter().try_for_each(|name| require_element(frame, name))?;
            }
        }
        let ontology = Self { frames, relations, ids };
        for relation in &ontology.relations {
            let parent = ontology.frame(ontology.require(&relation.parent)?);
            let child = ontology.frame(ontology.require(&relation.child)?);
            for (of_parent, of_child) in &relation.mappings {
                require_element(parent, of_parent)?;
                require_element(child, of_child)?;
            }
        }
        Ok(ontology)
    }

    /// Gives a frame one more lexical unit, unless it has one of that name.
    pub(crate) fn add_unit(&mut self, frame: FrameId, unit: LexicalUnit) {
        let units = &mut self.frames[frame.index()].units;
        if units.iter().all(|other| other.name != unit.name) {
            units.push(unit);
        }
    }

    /// Takes the lexical unit of this name from a frame, if it has it.
    pub(crate) fn remove_unit(&mut self, frame: FrameId, name: &str) {
        self.frames[frame.index()].units.retain(|unit| unit.name != name);
    }

    /// Every frame, in the order of their ids.
    pub fn frames(&self) -> &[FrameEntry] {
        &self.frames
    }

    /// Every relation between two frames.
    pub fn relations(&self) -> &[FrameRelation] {
        &self.relations
    }

    /// The frame with an id that this ontology gave.
    pub fn frame(&self, id: FrameId) -> &FrameEntry {
        &self.frames[id.index()]
    }

    /// A frame, and all that inherit from it, directly or not.
    pub fn with_heirs(&self, frame: FrameId) -> Vec<FrameId> {
        let mut family = vec![frame];
        let mut next = 0;
        while let Some(&parent) = family.get(next) {
            let name = &self.frame(parent).name;
            let links = self.relations().iter().filter(|link| link.kind == "Inheritance" && &link.parent == name);
            let heirs: Vec<_> =
                links.filter_map(|link| self.find(&link.child)).filter(|f| !family.contains(f)).collect();
            family.extend(heirs);
            next += 1;
        }
        family
    }

    /// The id of the frame of exactly this name.
    pub fn find(&self, name: &str) -> Option<FrameId> {
        self.ids.get(name).copied()
    }

    /// Like [`find`](Self::find), with an error that suggests the nearest name.
    pub fn require(&self, name: &str) -> Result<FrameId> {
        self.find(name).ok_or_else(|| {
            let hint = did_you_mean(name, self.frames.iter().map(|frame| frame.name.as_str()));
            Error::Input(format!("unknown frame {name:?}{hint}"))
        })
    }
}

fn require_element(frame: &FrameEntry, name: &str) -> Result<()> {
    if frame.element(name).is_none() {
        let hint = did_you_mean(name, frame.elements.iter().map(|element| element.name.as_str()));
        return Err(Error::Input(format!("{} has no element {name:?}{hint}", frame.name)));
    }
    Ok(())
}
