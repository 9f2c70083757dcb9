//! FrameNet's frames, frame elements, lexical units and relations.

mod ontology;

pub use ontology::{CoreType, FrameElement, FrameEntry, FrameId, FrameRelation, Lexeme, LexicalUnit, Ontology};
