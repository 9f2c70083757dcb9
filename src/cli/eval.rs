//! `kid-infer eval`: scores the model, or a prediction file, against gold records.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::ProgressBar;
use serde_json::{Map, Value, json};

use super::model_args::ModelArgs;
use super::report::{self, Page};
use crate::eval::{Condition, Gold, Predictions, Report, Tallies, Tally};
use crate::framenet::Ontology;
use crate::{Error, Lexicon, Model, Options, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Gold records, as JSON Lines in the shape of the output
    gold: PathBuf,
    /// Score this file instead of the model: jsonl, SEMAFOR's JSON or open-SESAME's columns
    #[arg(long, value_name = "FILE")]
    pred: Option<PathBuf>,
    /// Score --pred by the frames and relations of this ontology.json [default: the model's]
    #[arg(long, value_name = "FILE", requires = "pred")]
    ontology: Option<PathBuf>,
    /// Which words and senses the model knows: framenet, the papers' convention, or extended
    #[arg(long, value_name = "NAME", default_value_t = Lexicon::FrameNet)]
    lexicon: Lexicon,
    /// Add counts and F1 for each frame
    #[arg(long, value_name = "WHAT")]
    by: Option<By>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum By {
    Frame,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let gold = Gold::read(&args.gold)?;
    let (model, report) = match (&args.pred, &args.ontology) {
        (Some(file), Some(ontology)) => (None, score_file(&gold, file, &read_ontology(ontology)?)?),
        (file, _) => {
            let model = args.model.open()?;
            let report = match file {
                Some(file) => score_file(&gold, file, model.ontology())?,
                None => score_model(&gold, &model, args)?,
            };
            (Some(model), report)
        }
    };
    if args.json {
        report::print_json(&as_json(args, &gold, model.as_ref(), &report))?;
    } else {
        as_page(args, &gold, model.as_ref(), &report).print()?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_ontology(path: &Path) -> Result<Ontology> {
    let read = || Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read()
        .map_err(|cause: std::io::Error| Error::Input(format!("cannot read the ontology {}: {cause}", path.display())))
}

fn score_file(gold: &Gold, path: &Path, ontology: &Ontology) -> Result<Report> {
    let all = &gold.read_predictions(path)?;
    let names = gold.sentences().iter().flat_map(|sentence| &sentence.frames).map(|frame| &frame.name);
    let unknown: BTreeSet<_> = names.filter(|name| ontology.find(name).is_none()).collect();
    if let Some(first) = unknown.first() {
        super::say(format_args!(
            "warning: the ontology lacks {} of the gold frames, such as {first:?}, so their elements count as not core; \
             give --ontology or --frames",
            unknown.len()
        ));
    }
    Ok(Report::new(ontology, gold.sentences(), Predictions { gold_frames: all, gold_targets: all, own_targets: all }))
}

fn score_model(gold: &Gold, model: &Model, args: &Args) -> Result<Report> {
    let mut parser = model.parser(Options { threads: args.model.threads(), ..Options::default() })?;
    parser.set_lexicon(args.lexicon);
    let bar = ProgressBar::new(3 * gold.sentences().len() as u64).with_finish(indicatif::ProgressFinish::AndClear);
    let mut predict = |condition| gold.predict(&mut parser, condition, |done| bar.inc(done as u64));
    let predictions = Predictions {
        gold_frames: &predict(Condition::GoldFrames)?,
        gold_targets: &predict(Condition::GoldTargets)?,
        own_targets: &predict(Condition::OwnTargets)?,
    };
    Ok(Report::new(model.ontology(), gold.sentences(), predictions))
}

/// Each figure that has a precision and a recall: its key, its name for people, its condition and its tally.
fn figures(tallies: &Tallies) -> [(&'static str, &'static str, &'static str, Tally); 5] {
    [
        ("argument", "argument F1", "gold targets and frames", tallies.argument),
        ("full", "full F1", "gold targets", tallies.full),
        ("full_partial", "full F1, partial credit", "gold targets", tallies.full_partial),
        ("target", "target F1", "own targets", tallies.target),
        ("end_to_end", "end-to-end F1", "own targets", tallies.end_to_end),
    ]
}

fn as_json(args: &Args, gold: &Gold, model: Option<&Model>, report: &Report) -> Value {
    let mut object = json!({
        "sentences": gold.sentences().len(),
        "targets": report.total.frame.gold as u64,
        "frame_accuracy": report.total.frame.f1(),
        "frame_calibration_error": report.frame_calibration_error,
        "element_calibration_error": report.element_calibration_error,
        "info": model.map(Model::info),
    });
    for (key, _, _, tally) in figures(&report.total) {
        for (measure, value) in [("f1", tally.f1()), ("precision", tally.precision()), ("recall", tally.recall())] {
            let key =
                if key == "full_partial" { format!("full_{measure}_partial") } else { format!("{key}_{measure}") };
            object[key] = value.into();
        }
    }
    if args.by.is_some() {
        let row = |(name, tallies): (&String, &Tallies)| {
            let counts = FRAME_COUNTS.map(|(key, count)| (key, json!(count(&tallies.frame) as u64)));
            let scores = FRAME_SCORES.map(|(key, _, tally)| (key, json!(f1_if_any(tally(tallies)))));
            (name.clone(), counts.into_iter().chain(scores).collect())
        };
        object["by_frame"] = report.by_frame.iter().map(row).collect::<Map<_, _>>().into();
    }
    object
}

type Field<Whole, Part> = fn(&Whole) -> Part;

const FRAME_COUNTS: [(&str, Field<Tally, f64>); 3] =
    [("gold", |tally| tally.gold), ("predicted", |tally| tally.predicted), ("correct", |tally| tally.matched)];
const FRAME_SCORES: [(&str, &str, Field<Tallies, Tally>); 4] = [
    ("frame_f1", "frame F1", |tallies| tallies.frame),
    ("argument_f1", "argument F1", |tallies| tallies.argument),
    ("full_f1", "full F1", |tallies| tallies.full),
    ("end_to_end_f1", "end to end", |tallies| tallies.end_to_end),
];

fn f1_if_any(tally: Tally) -> Option<f64> {
    (tally != Tally::default()).then(|| tally.f1())
}

fn as_page(args: &Args, gold: &Gold, model: Option<&Model>, report: &Report) -> Page {
    let mut page = Page::default();
    page.line(format_args!("{} sentences, {} gold targets", gold.sentences().len(), report.total.frame.gold));
    if let (Some(model), None) = (model, &args.pred) {
        page.line(report::summary(model.info()));
    }
    let condition = |given| if args.pred.is_some() { "the file as it is" } else { given };
    page.heading(format_args!("{:<24}{:>8}{:>11}{:>8}  condition", "", "score", "precision", "recall"));
    page.line(format_args!(
        "{:<24}{:>8.2}{:19}  {}",
        "frame accuracy",
        report.total.frame.f1(),
        "",
        condition("gold targets")
    ));
    for (_, name, given, tally) in figures(&report.total) {
        let (f1, precision, recall) = (tally.f1(), tally.precision(), tally.recall());
        page.line(format_args!("{name:<24}{f1:>8.2}{precision:>11.2}{recall:>8.2}  {}", condition(given)));
    }
    let errors = [("frames", report.frame_calibration_error), ("elements", report.element_calibration_error)];
    let errors: Vec<_> =
        errors.iter().filter_map(|(what, error)| error.map(|error| format!("{error:.3} for {what}"))).collect();
    if !errors.is_empty() {
        page.line("");
        page.line(format_args!("expected calibration error: {} (gold targets)", errors.join(", ")));
    }
    if args.by.is_some() {
        frame_table(&mut page, report);
    }
    page
}

/// The commonest frames come first.
fn frame_table(page: &mut Page, report: &Report) {
    let mut rows: Vec<_> = report.by_frame.iter().collect();
    rows.sort_by(|(_, a), (_, b)| b.frame.gold.total_cmp(&a.frame.gold));
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let counts = FRAME_COUNTS.map(|(name, _)| format!("{name:>10}")).concat();
    let scores = FRAME_SCORES.map(|(_, name, _)| format!("{name:>13}")).concat();
    page.heading(format_args!("{:width$}{counts}{scores}", "frame"));
    for (name, tallies) in rows {
        let counts = FRAME_COUNTS.map(|(_, count)| format!("{:>10}", count(&tallies.frame))).concat();
        let cell = |f1: Option<f64>| f1.map_or_else(|| format!("{:>13}", "-"), |f1| format!("{f1:>13.1}"));
        let scores = FRAME_SCORES.map(|(_, _, tally)| cell(f1_if_any(tally(tallies)))).concat();
        page.line(format_args!("{name:width$}{counts}{scores}"));
    }
}
