//! The user's own frames and lexical units, which join the model without training.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::tensors::{Tensors, fault};
use crate::error::did_you_mean;
use crate::events::UserRoles;
use crate::framenet::{CoreType, FrameElement, FrameEntry, FrameRelation, Lexeme, LexicalUnit, Ontology};
use crate::lexicon::LexiconTable;
use crate::network::fkg::MAX_ELEMENTS;
use crate::{Error, Macrorole, Result};

const PARTS_OF_SPEECH: [&str; 10] = ["v", "n", "a", "adv", "prep", "num", "c", "art", "intj", "pron"];

/// A frames file. Unknown keys are refused, because a misspelt one would silently change nothing.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserFrames {
    #[serde(skip)]
    source: String,
    #[serde(default)]
    frames: Vec<NewFrame>,
    #[serde(default)]
    lexical_units: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    exclude: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct NewFrame {
    name: String,
    #[serde(default)]
    definition: String,
    #[serde(default)]
    related: Vec<String>,
    #[serde(default)]
    lexical_units: Vec<String>,
    #[serde(default)]
    elements: Vec<NewElement>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct NewElement {
    name: String,
    #[serde(default)]
    definition: String,
    #[serde(default)]
    core: bool,
    #[serde(default)]
    maps_to: Vec<String>,
    macrorole: Option<Macrorole>,
}

fn mistake(source: &str, cause: impl std::fmt::Display) -> Error {
    Error::Options(format!("cannot use the frames file {source}: {cause}"))
}

/// The macroroles of the frames that a model was tuned on, and then of those that are `added` now.
pub(super) fn roles(file: &Tensors<'_>, added: Option<&UserFrames>) -> Result<UserRoles> {
    const TUNED: &str = "user_frames";
    let mut roles = UserRoles::default();
    if file.has(TUNED) {
        let damaged = |cause: String| fault(TUNED, format!("is damaged: {cause}"));
        let tuned: UserFrames = serde_json::from_str(file.text(TUNED)?).map_err(|error| damaged(error.to_string()))?;
        tuned.add_roles(&mut roles).map_err(|error| damaged(error.to_string()))?;
    }
    if let Some(added) = added {
        added.add_roles(&mut roles).map_err(|error| mistake(&added.source, error))?;
    }
    Ok(roles)
}

impl UserFrames {
    /// Reads a frames file.
    pub fn read(path: &Path) -> Result<Self> {
        let source = path.display().to_string();
        let text = std::fs::read_to_string(path).map_err(|error| mistake(&source, error))?;
        let file =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| mistake(&source, error))?;
        Ok(Self { source, ..file })
    }

    /// The ontology with these frames and units, which the lexicon learns too, and without the excluded senses.
    pub fn add_to(&self, own: &Ontology, lexicon: &mut LexiconTable) -> Result<Ontology> {
        self.extend(own, lexicon).map_err(|error| mistake(&self.source, error))
    }

    /// Adds the new frames' macroroles to `roles`.
    fn add_roles(&self, roles: &mut UserRoles) -> Result<()> {
        for frame in &self.frames {
            let relations = frame.relations()?;
            let like: Vec<_> = relations.iter().map(|relation| (&*relation.parent, &*relation.mappings)).collect();
            let named = frame.elements.iter().filter_map(|element| Some((&*element.name, element.macrorole?)));
            roles.add(&frame.name, &like, &named.collect::<Vec<_>>());
        }
        Ok(())
    }

    /// For a model with no FKG, which can take new words but has no way to a vector for a new frame.
    pub(super) fn refuse_new_frames(&self) -> Result<()> {
        let Some(NewFrame { name, .. }) = self.frames.first() else { return Ok(()) };
        let cause = format!(
            "the SegRNN has no frame knowledge graph, so it cannot learn the new frame {name}; \
             use a KID model, or give only \"lexical_units\""
        );
        Err(mistake(&self.source, cause))
    }

    fn extend(&self, own: &Ontology, lexicon: &mut LexiconTable) -> Result<Ontology> {
        let (mut frames, mut relations) = (own.frames().to_vec(), own.relations().to_vec());
        for frame in &self.frames {
            if own.find(&frame.name).is_some() {
                let name = &frame.name;
                return Err(Error::Input(format!("{name} exists already; add words to it under \"lexical_units\"")));
            }
            lexicon.add_frame(&frame.name);
            frames.push(frame.entry()?);
            relations.extend(frame.relations()?);
        }
        let mut ontology = Ontology::new(frames, relations)?;

        for (frame_name, names) in &self.exclude {
            let frame = ontology.require(frame_name)?;
            for name in names {
                if !lexicon.exclude(name, frame) {
                    return Err(Error::Input(format!("cannot exclude {name:?}, which has no sense in {frame_name}")));
                }
                ontology.remove_unit(frame, name);
            }
        }
        let of_new_frames = self.frames.iter().map(|frame| (&frame.name, &frame.lexical_units));
        for (frame_name, names) in of_new_frames.chain(&self.lexical_units) {
            let frame = ontology.require(frame_name)?;
            for name in names {
                let unit = lexical_unit(name)?;
                lexicon.add_users(&unit, frame);
                ontology.add_unit(frame, unit);
            }
        }
        Ok(ontology)
    }
}

impl NewFrame {
    fn entry(&self) -> Result<FrameEntry> {
        let (name, count) = (&self.name, self.elements.len());
        if name.trim().is_empty() || self.elements.iter().any(|element| element.name.trim().is_empty()) {
            return Err(Error::Input(format!("the frame {name:?} or one of its elements has an empty name")));
        }
        if count > MAX_ELEMENTS {
            return Err(Error::Input(format!("{name} has {count} elements, and the limit is {MAX_ELEMENTS}")));
        }
        let element = |new: &NewElement| FrameElement {
            name: new.name.clone(),
            definition: new.definition.clone(),
            core_type: if new.core { CoreType::Core } else { CoreType::Peripheral },
            mentions: Vec::new(),
        };
        let elements = self.elements.iter().map(element).collect();
        Ok(FrameEntry { name: name.clone(), definition: self.definition.clone(), elements, units: Vec::new() })
    }

    /// A relation to each frame that is named as related, or that an element maps into.
    fn relations(&self) -> Result<Vec<FrameRelation>> {
        let mut mappings: BTreeMap<&str, Vec<_>> = self.related.iter().map(|name| (&**name, Vec::new())).collect();
        for element in &self.elements {
            for mapping in &element.maps_to {
                let (frame, role) = mapping.split_once('.').ok_or_else(|| {
                    Error::Input(format!("{} maps to {mapping:?}, which should be Frame.Element", element.name))
                })?;
                mappings.entry(frame).or_default().push((role.to_owned(), element.name.clone()));
            }
        }
        let relation = |(parent, mappings): (&str, _)| FrameRelation {
            kind: "Related".into(),
            parent: parent.into(),
            child: self.name.clone(),
            mappings,
        };
        Ok(mappings.into_iter().map(relation).collect())
    }
}

/// The unit of a name such as `give up.v`.
fn lexical_unit(name: &str) -> Result<LexicalUnit> {
    let (words, pos) = name.rsplit_once('.').unwrap_or((name, ""));
    if words.trim().is_empty() || !PARTS_OF_SPEECH.contains(&pos) {
        let hint = did_you_mean(pos, PARTS_OF_SPEECH);
        let endings = PARTS_OF_SPEECH.join(" .");
        return Err(Error::Input(format!("the lexical unit {name:?} should be words and one of .{endings}{hint}")));
    }
    let lexemes = words.split_whitespace().map(|word| Lexeme { word: word.into() }).collect();
    Ok(LexicalUnit { name: name.into(), lexemes })
}
