//! Which of a frame's elements is its actor, and which its undergoer, from `data/macroroles.txt`.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::grammar::{Grammar, Tag};
use super::mood;
use crate::network::vocabulary::{NameId, NameMap};
use crate::{Element, Macrorole};

/// An element that may hold a macrorole.
#[derive(Debug, Clone)]
pub(super) struct RoleCandidate {
    pub name: Cow<'static, str>,
    pub position: Placement,
}

impl RoleCandidate {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned().into(), position: Placement::Any }
    }
}

/// One frame's candidates, each list in order of preference.
#[derive(Clone, Copy)]
pub(super) struct RoleCandidates<'a> {
    pub actors: &'a [RoleCandidate],
    pub undergoers: &'a [RoleCandidate],
}

impl<'a> RoleCandidates<'a> {
    pub fn of(self, macrorole: Macrorole) -> &'a [RoleCandidate] {
        match macrorole {
            Macrorole::Actor => self.actors,
            Macrorole::Undergoer => self.undergoers,
        }
    }
}

/// Where an element must stand to count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Any,
    /// `!`: a noun phrase with no preposition.
    Bare,
    /// `^`: before the target.
    Subject,
}

/// One line of the table. Its ranges index [`Table::candidates`].
struct Line {
    /// Empty on the frame's own line.
    unit: &'static str,
    actors: Range<usize>,
    undergoers: Range<usize>,
}

#[derive(Default)]
struct Table {
    /// Where each frame's `lines` start and end: its own, then those of its units.
    frames: NameMap<(usize, usize)>,
    lines: Vec<Line>,
    candidates: Vec<RoleCandidate>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let lines = include_str!("data/macroroles.txt").lines().filter(|line| !line.starts_with('#'));
    for (left, undergoers) in lines.filter_map(|line| line.split_once('>')) {
        let (name, actors) = left.split_once(' ').unwrap_or((left, ""));
        let (frame, unit) = name.split_once('/').unwrap_or((name, ""));
        let line = Line { unit, actors: table.add(actors), undergoers: table.add(undergoers) };
        let (frame, at) = (NameId::of(frame), table.lines.len());
        table.frames.insert(frame, (table.frames.get(frame).map_or(at, |(start, _)| start), at + 1));
        table.lines.push(line);
    }
    table
});

impl Table {
    fn add(&mut self, names: &'static str) -> Range<usize> {
        let start = self.candidates.len();
        let candidate = |word: &'static str| match word.split_at(word.len() - 1) {
            (name, "!") => RoleCandidate { name: name.into(), position: Placement::Bare },
            (name, "^") => RoleCandidate { name: name.into(), position: Placement::Subject },
            _ => RoleCandidate { name: word.into(), position: Placement::Any },
        };
        self.candidates.extend(names.split_ascii_whitespace().map(candidate));
        start..self.candidates.len()
    }
}

/// What the table has for a lexical unit of a frame.
pub(super) fn candidates(frame: &str, unit: &str) -> Option<RoleCandidates<'static>> {
    let Table { frames, lines, candidates } = &*TABLE;
    let (start, end) = frames.get(NameId::of(frame))?;
    let line = lines[start..end].iter().rfind(|line| line.unit.is_empty() || line.unit == unit)?;
    Some(RoleCandidates { actors: &candidates[line.actors.clone()], undergoers: &candidates[line.undergoers.clone()] })
}

/// Gives a frame's elements their macroroles. `target` is its target's main word.
pub(super) fn assign(grammar: &Grammar<'_>, candidates: RoleCandidates<'_>, target: usize, elements: &mut [Element]) {
    let RoleCandidates { actors, undergoers } = candidates;
    let fits = |candidate: &RoleCandidate, element: &Element| {
        // The network also gives a role to a target that names its own participant, as in "it rains".
        element.name == candidate.name
            && element.span != (target..target + 1)
            && can_take_part(grammar, element)
            && match candidate.position {
                Placement::Any => true,
                Placement::Bare => is_bare(grammar, element),
                Placement::Subject => element.span.end <= target,
            }
    };
    let is_verb = grammar.tag(target).is_verb();
    let acts = |candidate: &RoleCandidate, element: &Element| {
        fits(candidate, element) && (!is_verb || can_act(grammar, target, element))
    };

    let mut subjects = actors.iter().filter(|candidate| candidate.position == Placement::Subject);
    let has_actor = subjects.any(|candidate| give(elements, Macrorole::Actor, |element| acts(candidate, element)));
    undergoers.iter().any(|each| give(elements, Macrorole::Undergoer, |element| fits(each, element)));
    if !has_actor {
        actors.iter().any(|each| give(elements, Macrorole::Actor, |element| acts(each, element)));
    }
    if is_verb {
        follow_syntax(grammar, target, elements);
    }
}

/// Where the table finds nobody, or gives both sides of a verb the same macrorole, the verb's own syntax decides.
fn follow_syntax(grammar: &Grammar<'_>, verb: usize, elements: &mut [Element]) {
    let clause = grammar.clause(verb);
    let holder = |word: Option<usize>| {
        let word = word?;
        elements.iter().position(|element| element.core && element.span.contains(&word) && is_bare(grammar, element))
    };
    let (subject, object) = (holder(clause.subject), holder(grammar.object(verb)));
    let lacks = |elements: &[Element], macrorole| elements.iter().all(|element| element.macrorole != Some(macrorole));

    if let Some(at) = if clause.is_passive { subject.or(object) } else { object }
        && lacks(elements, Macrorole::Undergoer)
    {
        elements[at].macrorole.get_or_insert(Macrorole::Undergoer);
    }
    if let (Some(subject), Some(object)) = (subject, object)
        && !clause.is_passive
        && subject != object
        && elements[object].macrorole.is_some()
        && (elements[subject].macrorole == elements[object].macrorole || lacks(elements, Macrorole::Actor))
    {
        elements[subject].macrorole = Some(Macrorole::Actor);
        elements[object].macrorole = Some(Macrorole::Undergoer);
    }
    if grammar.tag(verb) == Tag::Participle && lacks(elements, Macrorole::Actor) {
        give(elements, Macrorole::Actor, |element| {
            element.core
                && grammar.lemma(element.span.start) == "by"
                && element.name != "Time"
                && grammar.tag(element.head).is_nominal()
        });
    }
}

/// Particles, adverbs and marks name nobody and nothing: "came in", "called back".
fn can_take_part(grammar: &Grammar<'_>, element: &Element) -> bool {
    element.span.clone().any(|word| {
        let tag = grammar.tag(word);
        tag.is_nominal()
            || tag.is_verb()
            || matches!(tag, Tag::Possessive | Tag::Adjective)
            || matches!(&*grammar.tokens[word].pos, "ADD" | "FW" | "XX")
    })
}

/// Whether an element stands where a verb's actor can.
fn can_act(grammar: &Grammar<'_>, verb: usize, element: &Element) -> bool {
    let (first, clause) = (element.span.start, grammar.clause(verb));
    if first > verb && grammar.tag(first) == Tag::Preposition {
        // In "go with the red one", the red one does not go.
        return grammar.lemma(first) == "by";
    }
    if clause.is_passive && clause.subject.is_some_and(|subject| element.span.contains(&subject)) {
        // One who is surprised still has the experience.
        return element.name == "Experiencer";
    }
    // An order leaves its actor unsaid: in "Thanks Tom, call me", "Thanks Tom" is a greeting.
    let is_order = |verb: usize| grammar.head(verb).is_none() && !clause.has_to && mood::is_imperative(grammar, verb);
    let is_request = matches!(grammar.lemma_before(verb), "please" | "pls" | "plz") && clause.finite.is_none();
    !(is_order(verb) || is_request)
}

/// Gives the macrorole to the elements that have none and pass the test, and says whether there were any.
fn give(elements: &mut [Element], macrorole: Macrorole, test: impl Fn(&Element) -> bool) -> bool {
    let holders = elements.iter_mut().filter(|element| element.macrorole.is_none() && test(element));
    holders.map(|element| element.macrorole = Some(macrorole)).count() > 0
}

fn is_bare(grammar: &Grammar<'_>, element: &Element) -> bool {
    !matches!(grammar.tag(element.span.start), Tag::Preposition | Tag::To | Tag::Adverb)
        && !grammar.tag(element.head).is_verb()
        && grammar.lemma(element.head) != "home"
}
