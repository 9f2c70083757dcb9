//! A sentence with its frames, as gold files and prediction files hold it.

use serde::{Deserialize, Serialize};

/// One line of a gold file or of a prediction file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AnnotatedSentence {
    /// FrameNet's number for the sentence.
    #[serde(skip_deserializing)]
    pub id: String,
    /// The full-text document that it is from.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub document: Option<String>,
    /// Its tokens.
    pub tokens: Vec<String>,
    /// Its frames, in the file's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<AnnotatedFrame>,
}

/// A frame on a target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AnnotatedFrame {
    /// The frame's name.
    pub name: String,
    /// The lexical unit's name.
    pub lu: Option<String>,
    /// A parser's confidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// The words that evoke it.
    pub target: AnnotatedTarget,
    /// Its elements. One that is in pieces has an entry for each.
    #[serde(default)]
    pub elements: Vec<AnnotatedElement>,
}

/// The words that evoke a frame.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnnotatedTarget {
    /// Token indices.
    pub tokens: Vec<usize>,
}

/// A frame element, or one piece of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AnnotatedElement {
    /// The role's name.
    pub name: String,
    /// A parser's confidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// Its first token, and the one after its last.
    pub span: (usize, usize),
}
