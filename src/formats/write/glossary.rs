//! What the names of frames and roles mean.

use foldhash::HashMap;

use crate::framenet::Ontology;

/// The definitions of frames and their roles, for readers who do not know FrameNet. The default has none.
#[derive(Debug, Clone, Default)]
pub struct Glossary(HashMap<String, Definitions>);

/// An empty definition is a missing one.
#[derive(Debug, Clone, Default)]
struct Definitions {
    frame: String,
    elements: HashMap<String, String>,
}

impl Glossary {
    /// The definitions that an ontology has.
    pub fn new(ontology: &Ontology) -> Self {
        let mut glossary = Self::default();
        glossary.add(ontology);
        glossary
    }

    /// Adds another ontology's definitions, which replace those of the same names.
    pub fn add(&mut self, ontology: &Ontology) {
        for frame in ontology.frames() {
            let known = self.0.entry(frame.name.clone()).or_default();
            if !frame.definition.is_empty() {
                known.frame.clone_from(&frame.definition);
            }
            for element in frame.elements.iter().filter(|element| !element.definition.is_empty()) {
                // FrameNet's shorthand for "frame element" means nothing to such a reader.
                known.elements.insert(element.name.clone(), element.definition.replace("This FE ", "This role "));
            }
        }
    }

    pub(super) fn frame(&self, name: &str) -> Option<&str> {
        Some(self.0.get(name)?.frame.as_str()).filter(|definition| !definition.is_empty())
    }

    pub(super) fn element(&self, frame: &str, name: &str) -> Option<&str> {
        self.0.get(frame)?.elements.get(name).map(String::as_str)
    }
}
