//! What the names of frames and roles mean.

use foldhash::HashMap;

use crate::framenet::{FrameEntry, Ontology};

/// The definitions of frames and their roles, for readers who do not know FrameNet. The default has none.
#[derive(Debug, Clone, Default)]
pub struct Glossary(HashMap<String, Definitions>);

/// An empty definition is a missing one.
#[derive(Debug, Clone)]
struct Definitions {
    frame: String,
    elements: HashMap<String, String>,
}

impl Glossary {
    /// The definitions that an ontology has.
    pub fn new(ontology: &Ontology) -> Self {
        let definitions = |frame: &FrameEntry| {
            // FrameNet's shorthand for "frame element" means nothing to such a reader.
            let plain = |text: &str| text.replace("This FE ", "This role ");
            let elements = frame.elements.iter().map(|element| (element.name.clone(), plain(&element.definition)));
            Definitions { frame: frame.definition.clone(), elements: elements.collect() }
        };
        Self(ontology.frames().iter().map(|frame| (frame.name.clone(), definitions(frame))).collect())
    }

    pub(super) fn frame(&self, name: &str) -> Option<&str> {
        Some(self.0.get(name)?.frame.as_str()).filter(|definition| !definition.is_empty())
    }

    pub(super) fn element(&self, frame: &str, name: &str) -> Option<&str> {
        self.0.get(frame)?.elements.get(name).map(String::as_str).filter(|definition| !definition.is_empty())
    }
}
