//! `kid-infer inspect`: the model's card, a frame, or the frames of a word or a phrase.

mod family;
mod search;

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::report::{self, Page};
use crate::error::did_you_mean;
use crate::framenet::{CoreType, FrameElement, FrameEntry};
use crate::lexicon::{Entry, Reading, Sense};
use crate::load::Extras;
use crate::{Device, Error, Model, ModelOptions, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A frame, a word, or a phrase to search for [default: the model's card]
    ///
    /// Commerce_buy shows that frame, and Killing+ the frames that --only Killing+ selects. A word, such as bought or
    /// "gave up", shows its frames. Anything else, such as "buying companies", is searched for in the frames' names,
    /// definitions and words.
    #[arg(value_name = "FRAME|WORD|PHRASE")]
    name: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// A model file [default: the model built into the program]
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Add your own frames and lexical units, from a JSON file
    #[arg(long, value_name = "FILE")]
    frames: Option<PathBuf>,
}

/// How each kind of relation reads from the child's side, and from the parent's.
const RELATIONS: [(&str, &str, &str); 10] = [
    ("Inheritance", "inherits from", "is inherited by"),
    ("Perspective_on", "is a view of", "is viewed as"),
    ("Using", "uses", "is used by"),
    ("Subframe", "is a part of", "has the parts"),
    ("Precedes", "comes after", "comes before"),
    ("Causative_of", "is caused by", "causes"),
    ("Inchoative_of", "begins with", "is the start of"),
    ("Metaphor", "is a metaphor from", "is a metaphor for"),
    ("ReFraming_Mapping", "took units from", "gave units to"),
    ("See_also", "see also", "is referred to by"),
];
const LABEL: usize = 21;

pub fn run(args: &Args) -> Result<ExitCode> {
    let options = ModelOptions { device: Device::Cpu, frames: args.frames.clone(), ..ModelOptions::default() };
    // No parse follows, so BERT is not needed.
    let model = match &args.weights {
        Some(path) => Model::open_file(path, &options, Extras::default())?,
        None => Model::bundled_with(options)?,
    };
    let (object, page) = if args.name.is_empty() { card(&model) } else { look_up(&model, args.name.join(" ").trim())? };
    if args.json { report::print_json(&object) } else { page.print() }?;
    Ok(ExitCode::SUCCESS)
}

/// `Killing` is the frame and `killing` the word. A name that is no word may be a frame's in any case, and is
/// else searched for.
fn look_up(model: &Model, name: &str) -> Result<(Value, Page)> {
    let ontology = model.ontology();
    if let Some(id) = ontology.find(name) {
        return Ok(frame(model, ontology.frame(id)));
    }
    let spelt = name.trim_end_matches('+').trim_end().replace(' ', "_");
    let in_any_case = ontology.frames().iter().find(|frame| frame.name.eq_ignore_ascii_case(&spelt));
    if name.ends_with('+') {
        return Ok(family::family(ontology, ontology.require(in_any_case.map_or(&spelt, |frame| &frame.name))?));
    }
    let (mut entries, lexicon) = (model.entries(name), &model.contents().front_end.lexicon);
    if entries.is_empty() {
        let has_unit = |entry: &Entry<'_>| entry.senses.iter().any(|sense| lexicon.unit_name(sense) == name);
        entries.extend(lexicon.entries().filter(has_unit));
    }
    if entries.iter().any(|entry| !entry.senses.is_empty()) {
        return Ok(word(model, name, &entries));
    }
    in_any_case.map(|entry| frame(model, entry)).or_else(|| search::search(model, name)).ok_or_else(|| {
        let hint = did_you_mean(&spelt, ontology.frames().iter().map(|frame| frame.name.as_str()));
        Error::Input(format!("{name:?} is neither a frame nor a word that evokes one{hint}"))
    })
}

fn card(model: &Model) -> (Value, Page) {
    let (info, frames) = (model.info(), model.ontology().frames());
    let counts = json!({
        "frames": frames.len(),
        "elements": frames.iter().map(|frame| frame.elements.len()).sum::<usize>(),
        "lexical_units": frames.iter().map(|frame| frame.units.len()).sum::<usize>(),
        "relations": model.ontology().relations().len(),
    });
    let object = json!({"version": info.version, "sha256": info.sha256, "ontology": counts, "card": model.card()});
    let mut page = Page::default();
    page.heading(format_args!("Model {}", info.sha256));
    outline(&mut page, 1, "ontology", &counts);
    model.card().as_object().into_iter().flatten().for_each(|(key, value)| outline(&mut page, 1, key, value));
    (object, page)
}

/// Any JSON value, as indented fields.
fn outline(page: &mut Page, depth: usize, key: &str, value: &Value) {
    const LABEL: usize = 32;
    let label = format!("{}{}", "  ".repeat(depth), key.replace('_', " "));
    match value {
        Value::Object(fields) => {
            page.line(label);
            fields.iter().for_each(|(key, value)| outline(page, depth + 1, key, value));
        }
        Value::Array(items) if items.iter().any(|item| !item.is_number()) => {
            items.iter().enumerate().for_each(|(at, item)| outline(page, depth, if at == 0 { key } else { "" }, item));
        }
        Value::String(text) => page.field(&label, LABEL, text),
        other => page.field(&label, LABEL, other),
    }
}

fn frame(model: &Model, frame: &FrameEntry) -> (Value, Page) {
    let ontology = model.ontology();
    let macroroles =
        |element: &FrameElement| model.contents().user_roles.macroroles(&frame.name, &element.name).collect::<Vec<_>>();
    let relations: Vec<_> =
        ontology.relations().iter().filter(|r| r.parent == frame.name || r.child == frame.name).collect();
    let units = unit_names(frame);
    let elements = frame.elements.iter().map(|element| {
        let (name, definition, core_type) = (&element.name, &element.definition, element.core_type);
        json!({
            "name": name, "core": core_type == CoreType::Core, "core_type": core_type, "definition": definition,
            "macroroles": macroroles(element),
        })
    });
    let object = json!({
        "name": frame.name,
        "definition": frame.definition,
        "elements": elements.collect::<Value>(),
        "lexical_units": units,
        "relations": relations,
    });

    let mut page = Page::default();
    page.heading(&frame.name);
    page.field("", 1, &frame.definition);
    let width = frame.elements.iter().map(|element| element.name.chars().count() + 3).fold(LABEL, usize::max);
    for (kind, heading) in [
        (CoreType::Core, "Core elements"),
        (CoreType::CoreUnexpressed, "Core elements that heirs leave unexpressed"),
        (CoreType::Peripheral, "Peripheral elements"),
        (CoreType::ExtraThematic, "Extra-thematic elements"),
    ] {
        for (at, element) in frame.elements.iter().filter(|element| element.core_type == kind).enumerate() {
            if at == 0 {
                page.heading(heading);
            }
            let marks: String = macroroles(element).iter().map(|macrorole| format!("[{macrorole}] ")).collect();
            page.field(&format!("  {}", element.name), width, marks + &element.definition);
        }
    }
    page.heading("Words");
    page.field("", 1, if units.is_empty() { "none: it only links other frames".into() } else { units.join(", ") });
    if !relations.is_empty() {
        page.heading("Relations");
    }
    let mut kinds = RELATIONS.to_vec();
    for relation in &relations {
        if kinds.iter().all(|(kind, ..)| *kind != relation.kind) {
            kinds.push((&relation.kind, "is related to", "is related to"));
        }
    }
    for (kind, as_child, as_parent) in kinds {
        let links = relations.iter().filter(|relation| relation.kind == kind);
        list(&mut page, as_child, links.clone().filter(|link| link.child == frame.name).map(|link| &*link.parent));
        list(&mut page, as_parent, links.filter(|link| link.parent == frame.name).map(|link| &*link.child));
    }
    (object, page)
}

fn unit_names(frame: &FrameEntry) -> Vec<&str> {
    let mut names: Vec<_> = frame.units.iter().map(|unit| unit.name.as_str()).collect();
    names.sort_unstable();
    names
}

fn list<'a>(page: &mut Page, label: &str, names: impl Iterator<Item = &'a str>) {
    let names: Vec<_> = names.collect();
    if !names.is_empty() {
        page.field(&format!("  {label}"), LABEL, names.join(", "));
    }
}

/// Each sense with its source and, under an extended lexicon, with its share and that of "no frame".
fn word(model: &Model, word: &str, entries: &[Entry<'_>]) -> (Value, Page) {
    let front_end = &model.contents().front_end;
    let (mut page, mut frames, mut no_frame) = (Page::default(), Vec::new(), Vec::new());
    for &entry in entries {
        let has_shares = front_end.is_extended && entry.is_content_word();
        let share = |frame| has_shares.then(|| (f64::from(Reading::from(entry).share(frame)) * 100.0).round());
        let mut senses: Vec<_> = entry.senses.iter().map(|sense| (sense, share(Some(sense.frame)))).collect();
        senses.sort_by_key(|(_, percent)| std::cmp::Reverse(percent.map(|percent| percent as u32)));
        for (sense, percent) in senses {
            let FrameEntry { name, definition, .. } = front_end.ontology.frame(sense.frame);
            let (unit, source) = (front_end.lexicon.unit_name(sense), source(sense));
            let usage = percent.map(|percent| format!("{percent}%, ")).unwrap_or_default();
            page.heading(format_args!("{unit} → {name} ({usage}{source})"));
            page.field("", 1, definition);
            let (share, listed) = (percent.map(|percent| percent / 100.0), sense.is_listed);
            frames.push(json!({
                "name": name, "lu": unit, "definition": definition, "listed": listed, "share": share, "source": source,
            }));
        }
        if let Some(percent) = share(None).filter(|&percent| percent > 0.0) {
            let unit = entry.senses.first().map_or(entry.key, |sense| front_end.lexicon.unit_name(sense));
            page.heading(format_args!("{unit} → no frame ({percent}%, model-labelled)"));
            no_frame.push(json!({"lu": unit, "share": percent / 100.0}));
        }
    }
    (json!({"word": word, "frames": frames, "no_frame": no_frame}), page)
}

fn source(sense: &Sense) -> &'static str {
    match (sense.is_listed, sense.is_users) {
        (true, _) => "FrameNet",
        (_, true) => "user",
        _ => "model-labelled",
    }
}
