//! What `--only Killing+` selects.

use serde_json::{Value, json};

use crate::cli::report::Page;
use crate::framenet::{FrameId, Ontology};

/// A frame and those that inherit from it, each with its words.
pub fn family(ontology: &Ontology, frame: FrameId) -> (Value, Page) {
    let selection = format!("{}+", ontology.frame(frame).name);
    let members = ontology.with_heirs(frame);
    let (mut page, mut frames) = (Page::default(), Vec::new());
    match members.len() {
        1 => page.line(format_args!("{selection} selects one frame, since no other inherits from it")),
        count => page.line(format_args!("{selection} selects {count} frames")),
    }
    for member in members.into_iter().map(|id| ontology.frame(id)) {
        let units = super::unit_names(member);
        page.heading(&member.name);
        page.field("", 1, &member.definition);
        super::list(&mut page, "words", units.iter().copied());
        frames.push(json!({"name": member.name, "definition": member.definition, "lexical_units": units}));
    }
    (json!({"selection": selection, "frames": frames}), page)
}
