//! Penn Treebank tags.

use crate::network::vocabulary::Term;

/// A tag, with what follows from it.
#[derive(Debug, Clone)]
pub struct Tag {
    /// Its name, such as `VBD`. A caller may give any text.
    pub name: Term<'static>,
    /// FrameNet's part of speech for it, such as `v`.
    pub pos: Term<'static>,
    /// How a word with this tag relates to its lemma.
    pub inflection: Inflection,
    /// Whether it is a common noun's, an adjective's, or a verb's other than a modal's.
    pub is_content_word: bool,
}

impl Tag {
    /// The tag of this name.
    pub fn new(name: &str) -> Self {
        Self {
            name: Term::new(name.to_owned()),
            pos: Term::new(pos_of_tag(name)),
            inflection: Inflection::of(name),
            is_content_word: matches!(name, "NN" | "NNS") || name.starts_with("VB") || name.starts_with("JJ"),
        }
    }

    /// Its name.
    pub fn as_str(&self) -> &str {
        &self.name
    }
}

/// The kinds of tag that may give one word different lemmas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inflection {
    /// A tag that says that the word is not inflected.
    None,
    /// A plural noun.
    Noun,
    /// A verb with an ending, or an irregular form.
    Verb,
    /// A comparative or a superlative, also of an adverb.
    Adjective,
    /// A verb with no ending, which may be contracted: "'re".
    BareVerb,
    /// A modal verb, which may be contracted: "wo".
    Modal,
}

impl Inflection {
    /// Every kind.
    pub const ALL: [Self; 6] = [Self::None, Self::Noun, Self::Verb, Self::Adjective, Self::BareVerb, Self::Modal];

    /// The kind of a tag.
    pub fn of(tag: &str) -> Self {
        match tag {
            "NNS" | "NNPS" => Self::Noun,
            "VBD" | "VBG" | "VBN" | "VBZ" => Self::Verb,
            "JJR" | "JJS" | "RBR" | "RBS" => Self::Adjective,
            "MD" => Self::Modal,
            _ if tag.starts_with('V') => Self::BareVerb,
            _ => Self::None,
        }
    }
}

/// FrameNet's part of speech for a tag.
fn pos_of_tag(tag: &str) -> &'static str {
    match tag.get(..2).unwrap_or(tag) {
        "VB" | "MD" => "v",
        "JJ" => "a",
        "RB" | "RP" | "WR" => "adv",
        "IN" | "TO" => "prep",
        "CD" => "num",
        "CC" => "c",
        "DT" | "PD" => "art",
        "UH" => "intj",
        "PR" | "WP" | "EX" => "pron",
        _ => "n",
    }
}
