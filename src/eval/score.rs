//! What a parse is worth, and how much of that a prediction earns.

use std::collections::BTreeMap;

use super::distance::{Distance, Relations};
use crate::corpus::{AnnotatedFrame, AnnotatedSentence};
use crate::framenet::{CoreType, Ontology};

/// The share of the credit that is left after each relation between a wrong frame and the gold one.
const PER_RELATION: f64 = 0.8;
/// The one element that may fill its role several times over; the pieces of any other are a single item.
const REPEATABLE: &str = "Path";

/// Sums of worth: a frame is worth 1, a core element 1, and any other element a half.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    /// What the prediction earned.
    pub matched: f64,
    /// What it claimed.
    pub predicted: f64,
    /// What there was to earn.
    pub gold: f64,
}

impl Tally {
    /// In percent.
    pub fn precision(&self) -> f64 {
        percent(self.matched, self.predicted)
    }

    /// In percent.
    pub fn recall(&self) -> f64 {
        percent(self.matched, self.gold)
    }

    /// In percent.
    pub fn f1(&self) -> f64 {
        percent(2.0 * self.matched, self.predicted + self.gold)
    }
}

fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { 100.0 * part / whole } else { 0.0 }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.matched += other.matched;
        self.predicted += other.predicted;
        self.gold += other.gold;
    }
}

/// What counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    Targets,
    Frames,
    Arguments,
    Full,
    FullPartial,
}

/// An element with all its pieces.
struct Item<'a> {
    name: &'a str,
    spans: Vec<(usize, usize)>,
    worth: f64,
}

/// A frame, and what its parts are worth under one measure.
struct Weighed<'a> {
    name: &'a str,
    own_worth: f64,
    items: Vec<Item<'a>>,
}

impl Weighed<'_> {
    fn worth(&self) -> f64 {
        self.own_worth + self.items.iter().map(|item| item.worth).sum::<f64>()
    }
}

/// A sentence's frames by their targets' tokens. Of two on one target, the later stands.
pub(super) fn by_target(sentence: &AnnotatedSentence) -> BTreeMap<&[usize], &AnnotatedFrame> {
    let mut frames = BTreeMap::new();
    frames.extend(sentence.frames.iter().map(|frame| (frame.target.tokens.as_slice(), frame)));
    frames
}

pub(super) struct Scorer<'a> {
    ontology: &'a Ontology,
    relations: Relations<'a>,
}

impl<'a> Scorer<'a> {
    pub(super) fn new(ontology: &'a Ontology) -> Self {
        Self { ontology, relations: Relations::new(ontology) }
    }

    pub(super) fn by_frame(
        &self,
        measure: Measure,
        gold: &'a [AnnotatedSentence],
        predicted: &'a [AnnotatedSentence],
    ) -> BTreeMap<&'a str, Tally> {
        let weigh = |sentence| -> BTreeMap<_, _> {
            by_target(sentence).into_iter().map(|(target, frame)| (target, self.weigh(measure, frame))).collect()
        };
        let mut tallies = BTreeMap::<_, Tally>::new();
        for (gold, predicted) in gold.iter().map(weigh).zip(predicted.iter().map(weigh)) {
            if gold.values().all(|frame| frame.worth() == 0.0) {
                continue;
            }
            for frame in predicted.values() {
                tallies.entry(frame.name).or_default().predicted += frame.worth();
            }
            for (target, frame) in &gold {
                let tally = tallies.entry(frame.name).or_default();
                tally.gold += frame.worth();
                tally.matched += predicted.get(target).map_or(0.0, |guess| self.credit(measure, frame, guess));
            }
        }
        tallies
    }

    fn weigh(&self, measure: Measure, frame: &'a AnnotatedFrame) -> Weighed<'a> {
        let counted = if matches!(measure, Measure::Targets | Measure::Frames) { &[] } else { &frame.elements[..] };
        let mut items: Vec<Item> = Vec::new();
        for element in counted {
            let name = element.name.as_str();
            let same = |item: &&mut Item| item.name == name && (name != REPEATABLE || item.spans == [element.span]);
            match items.iter_mut().find(same) {
                Some(item) => item.spans.push(element.span),
                None => items.push(Item { name, spans: vec![element.span], worth: self.worth(&frame.name, name) }),
            }
        }
        for item in &mut items {
            item.spans.sort_unstable();
            item.spans.dedup();
        }
        Weighed { name: &frame.name, own_worth: if measure == Measure::Arguments { 0.0 } else { 1.0 }, items }
    }

    fn worth(&self, frame: &str, element: &str) -> f64 {
        let frame = self.ontology.find(frame).map(|id| self.ontology.frame(id));
        let core_type = frame.and_then(|frame| Some(frame.elements[frame.element(element)?].core_type));
        if core_type == Some(CoreType::Core) { 1.0 } else { 0.5 }
    }

    fn credit(&self, measure: Measure, gold: &Weighed<'a>, guess: &Weighed<'a>) -> f64 {
        let frames = match measure {
            Measure::Targets => return 1.0,
            _ if gold.name == guess.name => Some(Distance::SAME),
            Measure::FullPartial => self.relations.between_frames(gold.name, guess.name),
            _ => None,
        };
        let Some(frames) = frames else { return 0.0 };
        let share = |wanted: &Item<'a>, item: &Item<'a>| {
            let elements =
                self.relations.between_elements((gold.name, wanted.name), (guess.name, item.name), frames.steps)?;
            (elements.steps == frames.steps).then(|| (f64::from(elements.paths) / f64::from(frames.paths)).min(1.0))
        };
        let elements = guess.items.iter().map(|item| {
            let on_its_span = gold.items.iter().filter(|wanted| wanted.spans == item.spans);
            item.worth * on_its_span.filter_map(|wanted| share(wanted, item)).fold(0.0, f64::max)
        });
        (guess.own_worth + elements.sum::<f64>()) * PER_RELATION.powi(frames.steps.into())
    }
}
