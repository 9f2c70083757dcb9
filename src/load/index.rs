//! The index: tensors that hold what could be worked out from the others, so that a model opens sooner.
//!
//! The number in their names changes whenever their encoding does, or the rules by which the lexicon spells its words.
//! A release ignores an index that is not its own, and works the tables out.

use super::FrontEnd;
use super::borrow::{Part, Parts};
use super::tensors::{Tensors, fault};
use crate::Result;
use crate::lexicon::LexiconTable;
use crate::network::catalog::Catalog;
use crate::network::vocabulary::NameMap;

/// What the name of every index tensor starts with.
pub(super) const PREFIX: &str = "index.";

const CATALOG: &str = "index.1.catalog";

fn lexicon_name(is_extended: bool) -> &'static str {
    if is_extended { "index.1.extended" } else { "index.1.framenet" }
}

/// The one file that has all that the lexicon's table is made from, if there is one. Only its index can be current.
fn source<'a>(parts: &'a Parts<'_>, is_extended: bool) -> Option<&'a Tensors<'a>> {
    let file = parts.of(Part::Ontology);
    let is_there = |part: Part| std::ptr::eq(parts.of(part), file);
    (is_there(Part::Senses) && (!is_extended || is_there(Part::Lexicon))).then_some(file)
}

/// The index tensors of a model. One that borrows a part of its lexicon has none, since the lender may change.
pub(super) fn write(parts: &Parts<'_>, front_end: &FrontEnd) -> Vec<(&'static str, Vec<u8>)> {
    if !source(parts, front_end.is_extended).is_some_and(|file| std::ptr::eq(file, parts.own())) {
        return Vec::new();
    }
    let catalog = postcard::to_extend(&front_end.catalog, Vec::new()).expect("a catalog can always be encoded");
    vec![(CATALOG, catalog), (lexicon_name(front_end.is_extended), front_end.lexicon.to_index())]
}

/// The catalog, and the ontology's text, if they are in the program itself. Any other file's ontology must be checked,
/// and its catalog then costs little.
pub(super) fn built_in_catalog(file: &Tensors<'_>) -> Option<(Catalog, &'static [u8])> {
    Some((postcard::from_bytes(file.lasting(CATALOG)?).ok()?, file.lasting("ontology")?))
}

/// The lexicon's table, if the model has an index of it.
pub(super) fn lexicon(
    parts: &Parts<'_>,
    is_extended: bool,
    catalog: &Catalog,
    filter: impl FnOnce() -> Result<NameMap<f32>>,
) -> Result<Option<LexiconTable>> {
    let name = lexicon_name(is_extended);
    let Some(file) = source(parts, is_extended).filter(|file| file.has(name)) else { return Ok(None) };
    let table = LexiconTable::from_index(file.bytes(name)?, catalog, filter()?);
    table.map(Some).ok_or_else(|| fault(name, "is damaged, or does not fit the ontology"))
}
