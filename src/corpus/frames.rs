//! The ontology, from `frame/*.xml` and `frRelation.xml`.

use foldhash::{HashMap, HashSet};
use roxmltree::Node;

use super::definition;
use super::release::{RELATIONS, Release, attribute, child_text, children};
use crate::framenet::{CoreType, FrameElement, FrameEntry, FrameRelation, Lexeme, LexicalUnit, Ontology};
use crate::{Error, Result};

/// A leftover of FrameNet's own testing.
pub(super) const DROPPED_FRAME: &str = "Test35";

pub(super) fn read_ontology(release: &mut Release) -> Result<Ontology> {
    let mut frames =
        release.files("frame")?.iter().map(|file| release.parse(file, read_frame)).collect::<Result<Vec<_>>>()?;
    frames.retain(|frame| frame.name != DROPPED_FRAME);
    let relations = release.parse(RELATIONS, |root| read_relations(root, &frames))?;
    Ontology::new(frames, relations)
}

fn read_frame(root: Node) -> Result<FrameEntry> {
    // Release 1.5 defines an element of Activity_ongoing twice. The first stands.
    let mut seen = HashSet::default();
    let nodes: Vec<Node> = children(root, "FE").filter(|node| seen.insert(node.attribute("name"))).collect();
    let names = nodes.iter().map(|&node| attribute(node, "name")).collect::<Result<Vec<_>>>()?;
    let element = |(node, &name): (Node, &&str)| {
        let siblings = names.iter().copied().filter(|&other| other != name);
        let markup = child_text(node, "definition");
        Ok(FrameElement {
            name: name.to_owned(),
            definition: definition::of_element(markup),
            core_type: core_type(attribute(node, "coreType")?)?,
            mentions: definition::mentions(markup, siblings),
        })
    };
    Ok(FrameEntry {
        name: attribute(root, "name")?.to_owned(),
        definition: definition::of_frame(child_text(root, "definition")),
        elements: nodes.into_iter().zip(&names).map(element).collect::<Result<_>>()?,
        units: children(root, "lexUnit").map(read_unit).collect::<Result<_>>()?,
    })
}

fn core_type(name: &str) -> Result<CoreType> {
    match name {
        "Core" => Ok(CoreType::Core),
        "Core-Unexpressed" => Ok(CoreType::CoreUnexpressed),
        "Peripheral" => Ok(CoreType::Peripheral),
        "Extra-Thematic" => Ok(CoreType::ExtraThematic),
        _ => Err(Error::Input(format!("unknown coreType {name:?}"))),
    }
}

fn read_unit(node: Node) -> Result<LexicalUnit> {
    let mut lexemes: Vec<Node> = children(node, "lexeme").collect();
    lexemes.sort_by_key(|lexeme| lexeme.attribute("order").and_then(|order| order.parse::<u32>().ok()));
    let lexeme = |node: Node| Ok(Lexeme { word: attribute(node, "name")?.to_owned() });
    let lexemes = lexemes.into_iter().map(lexeme).collect::<Result<_>>()?;
    Ok(LexicalUnit { name: attribute(node, "name")?.to_owned(), lexemes })
}

/// The relations and mappings whose two ends are both among `frames`.
fn read_relations(root: Node, frames: &[FrameEntry]) -> Result<Vec<FrameRelation>> {
    let frames: HashMap<&str, &FrameEntry> = frames.iter().map(|frame| (frame.name.as_str(), frame)).collect();
    let mut relations = Vec::new();
    for kind in children(root, "frameRelationType") {
        for node in children(kind, "frameRelation") {
            let (parent, child) = (attribute(node, "superFrameName")?, attribute(node, "subFrameName")?);
            let Some((parent, child)) = frames.get(parent).zip(frames.get(child)) else { continue };
            let mappings = children(node, "FERelation")
                .filter_map(|mapping| mapping.attribute("superFEName").zip(mapping.attribute("subFEName")))
                .filter(|(above, below)| parent.element(above).and(child.element(below)).is_some())
                .map(|(above, below)| (above.to_owned(), below.to_owned()))
                .collect();
            let kind = attribute(kind, "name")?.to_owned();
            relations.push(FrameRelation { kind, parent: parent.name.clone(), child: child.name.clone(), mappings });
        }
    }
    Ok(relations)
}
