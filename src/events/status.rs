//! Whether a sentence presents a word's situation as so.
//!
//! A word takes a stance from the word that governs it, and its own negation and mood then change that. So in "did not
//! fail to pay", "not" negates "fail", and a negated "fail" implies that its complement is so.

use std::cell::Cell;

use super::cues::{self, Implication, Signature};
use super::grammar::{Grammar, Link, Tag};
use super::{mood, negation};
use crate::Status;

/// Negation and mood are kept apart, since "do not forget to call" undoes the one and keeps the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Stance {
    negated: bool,
    open: bool,
}

const SO: Stance = Stance { negated: false, open: false };
const NOT: Stance = Stance { negated: true, open: false };
const OPEN: Stance = Stance { negated: false, open: true };

impl Stance {
    fn and(self, other: Self) -> Self {
        Self { negated: self.negated || other.negated, open: self.open || other.open }
    }

    fn mood(self) -> Self {
        Self { negated: false, ..self }
    }

    /// The stance of a complement of a word with this one.
    fn through(self, signature: Signature) -> Self {
        match signature[usize::from(self.negated)] {
            Implication::Fact => SO,
            Implication::So => self.mood(),
            Implication::Not => self.and(NOT),
            Implication::Open => OPEN,
        }
    }
}

fn remember(known: &Cell<Option<Stance>>, work_out: impl FnOnce() -> Stance) -> Stance {
    let stance = known.get().unwrap_or_else(work_out);
    known.set(Some(stance));
    stance
}

/// The statuses of one sentence's words, each worked out once.
pub(super) struct Statuses<'a> {
    grammar: &'a Grammar<'a>,
    /// Each word's stance, and its context's.
    known: Vec<[Cell<Option<Stance>>; 2]>,
}

impl<'a> Statuses<'a> {
    pub fn new(grammar: &'a Grammar<'a>) -> Self {
        Self { grammar, known: vec![Default::default(); grammar.tokens.len()] }
    }

    /// The status of a frame whose target is headed by this word. To cancel a meeting negates it, and to cancel a
    /// ticket does not, so a noun must be known to be an event or not.
    pub fn of(&self, word: usize, is_event: bool) -> Status {
        let grammar = self.grammar;
        let stance = match grammar.head(word) {
            // "Cannot go" denies the ability, and "can go" states it.
            Some(verb) if grammar.is_auxiliary(word) => {
                Stance { negated: negation::negates_verb(grammar, verb), open: self.context(verb).open }
            }
            _ if mood::is_hedged(grammar, word) => Stance { open: self.context(word).open, ..self.stance(word) },
            _ if is_event || grammar.tag(word).is_verb() => self.stance(word),
            _ => self.of_thing(word),
        };
        match stance {
            Stance { negated: true, .. } => Status::Negated,
            Stance { open: true, .. } => Status::Unrealised,
            SO => Status::Stated,
        }
    }

    fn stance(&self, word: usize) -> Stance {
        remember(&self.known[word][0], || match self.grammar.tag(word) {
            tag if tag.is_verb() => self.context(word).and(self.of_clause(word)),
            Tag::Noun => self.of_event_noun(word),
            _ => self.of_thing(word),
        })
    }

    /// What a verb's own auxiliaries and adverbs say.
    fn of_clause(&self, verb: usize) -> Stance {
        let grammar = self.grammar;
        Stance { negated: negation::negates_verb(grammar, verb), open: mood::is_modal(grammar, verb) }
    }

    /// What a verb's place in the sentence says.
    fn context(&self, verb: usize) -> Stance {
        remember(&self.known[verb][1], || self.read_context(verb))
    }

    fn read_context(&self, verb: usize) -> Stance {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        if mood::is_condition(grammar, verb) || mood::is_question(grammar, verb) {
            return OPEN;
        }
        match grammar.link(verb) {
            Link::Root if mood::is_imperative(grammar, verb) || clause.has_to => OPEN,
            Link::Root | Link::Predicate(_) => SO,
            Link::Conjunct(first) => self.of_conjunct(verb, first),
            Link::Complement(governor, "clause") => self.of_finite_complement(verb, governor),
            Link::Complement(governor, "infinitive") => self.of_infinitive(verb, governor),
            Link::Complement(governor, kind) => self.of_complement(verb, governor, kind).unwrap_or_else(|| {
                // "Will win by cheating", but "will thank her for helping".
                if kind == "for" || !grammar.tag(governor).is_verb() { SO } else { self.stance(governor).mood() }
            }),
            Link::Relative(noun) => self.of_relative(verb, noun),
            Link::Adjunct(head) => self.of_adverbial(verb, head),
        }
    }

    fn of_conjunct(&self, verb: usize, first: usize) -> Stance {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        let joiner = grammar.conjunction(verb).map_or("", |word| grammar.lemma(word));
        let own = if joiner == "nor" { NOT } else { SO };
        if !grammar.tag(first).is_verb() {
            let is_order = mood::is_imperative(grammar, verb) && grammar.tag(first) != Tag::Adjective;
            return own.and(if is_order { OPEN } else { SO });
        }
        let is_contrast = matches!(joiner, "but" | "yet");
        if clause.subject.is_some() {
            let is_embedded = !is_contrast && grammar.head(first).is_some() && !mood::is_imperative(grammar, first);
            return own.and(if is_embedded { self.context(first) } else { SO });
        }
        // "Will not buy or sell" shares the auxiliary; "did not buy and has sold" only the subject.
        let shares_auxiliary = clause.finite.is_none() && (grammar.tag(verb) == grammar.tag(first) || clause.has_to);
        own.and(match joiner {
            _ if shares_auxiliary && is_contrast => self.stance(first).mood(),
            "and" if shares_auxiliary && !negation::has_negative_adverb(grammar, first) => {
                self.context(first).and(self.of_clause(first).mood())
            }
            _ if shares_auxiliary => self.stance(first),
            // After a subject, a bare verb is a present tense that the tagger missed.
            _ if clause.has_to || mood::is_imperative(grammar, verb) && !self.has_plain_subject(first) => OPEN,
            "or" if !clause.has_auxiliary => self.stance(first),
            _ if mood::is_imperative(grammar, first) => SO,
            _ => {
                let subject = grammar.clause(first).subject;
                let negated = subject.is_some_and(|subject| negation::is_negative_phrase(grammar, subject));
                self.context(first).and(Stance { negated: negated && !is_contrast, open: false })
            }
        })
    }

    fn has_plain_subject(&self, verb: usize) -> bool {
        self.grammar.clause(verb).subject.is_some() && self.grammar.tokens[verb].pos == "VBP" && self.stance(verb) == SO
    }

    fn of_finite_complement(&self, verb: usize, governor: usize) -> Stance {
        let grammar = self.grammar;
        if mood::is_imperative(grammar, verb) {
            return OPEN;
        }
        // "Make sure that it works".
        if grammar.lemma(governor) == "sure" && grammar.lemma_before(governor) == "make" {
            return OPEN;
        }
        // A clause before its verb is a quotation, or only stands beside it.
        let signature = cues::signature(grammar.cue(governor, "clause")).filter(|_| governor < verb);
        // What somebody would say or may think is still put forward as so.
        signature.map_or(SO, |signature| {
            let above = self.stance(governor);
            let is_hedge = grammar.tag(governor).is_verb() && !self.context(governor).open;
            Stance { open: above.open && !is_hedge, ..above }.through(signature)
        })
    }

    fn of_infinitive(&self, verb: usize, governor: usize) -> Stance {
        let grammar = self.grammar;
        if grammar.child(governor, &["too"]).is_some() && grammar.tag(governor) == Tag::Adjective {
            return NOT;
        }
        if mood::is_carried_out(grammar, verb, governor) {
            return self.stance(governor);
        }
        // In "the first person to arrive", it is the adjective that takes the infinitive.
        let ordinal = grammar.child(governor, &["first", "second", "third", "last", "latest", "only"]);
        let mut cues = std::iter::once(governor).chain(ordinal.filter(|_| grammar.tag(governor) == Tag::Noun));
        let signature = cues.find_map(|word| cues::signature(grammar.cue(word, "infinitive")));
        signature.filter(|_| governor < verb).map_or(OPEN, |signature| self.stance(governor).through(signature))
    }

    /// A gerund or an event noun, if its governor or its preposition decides.
    fn of_complement(&self, word: usize, governor: usize, kind: &str) -> Option<Stance> {
        let grammar = self.grammar;
        let before = grammar.head(word).map_or("", |preposition| grammar.lemma_before(preposition));
        match (before, kind) {
            (_, "without") | ("instead", "of") | ("rather", "than") => return Some(NOT),
            ("case", "of") | (_, "pending" | "barring") => return Some(OPEN),
            _ => {}
        }
        // "Ruled out a merger", "called off the strike".
        let particle = grammar.child(governor, &["out", "off"]).map(|particle| grammar.lemma(particle));
        let signature = match (grammar.lemma(governor), particle, kind) {
            ("rule", Some("out"), "object") | ("call" | "stave" | "head" | "ward", Some("off"), "object") => {
                Some([Implication::Not, Implication::Open])
            }
            ("be", _, "subject") => {
                let predicate = grammar.children(governor).find(|&c| c > governor && grammar.tag(c) == Tag::Adjective);
                predicate.and_then(|adjective| cues::signature(grammar.cue(adjective, kind)))
            }
            _ => cues::signature(grammar.cue(governor, kind)),
        };
        signature.map(|signature| self.stance(governor).through(signature))
    }

    /// "Anyone who objects" may be nobody.
    fn of_relative(&self, verb: usize, noun: usize) -> Stance {
        let grammar = self.grammar;
        let is_any = grammar.lemma(noun).starts_with("any") || grammar.child(noun, &["any"]).is_some();
        let is_present = grammar.clause(verb).finite.is_some_and(|finite| grammar.tag(finite) == Tag::Present);
        if is_any && is_present { OPEN } else { SO }
    }

    fn of_adverbial(&self, verb: usize, head: usize) -> Stance {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        let is_past = clause.finite.is_some_and(|finite| grammar.tag(finite) == Tag::Past);
        match clause.opener.map(|opener| (grammar.lemma_before(opener), grammar.lemma(opener))) {
            Some((_, "without") | ("rather", "than")) => NOT,
            // "Will call when he arrives".
            Some(
                (_, "when" | "whenever" | "once" | "after" | "before" | "until" | "till" | "while") | ("soon", "as"),
            ) if !is_past => {
                let above = grammar.head(head).filter(|_| grammar.tag(head) == Tag::Adverb).unwrap_or(head);
                self.stance(above).mood()
            }
            None if mood::is_imperative(grammar, verb) => OPEN,
            // "Will leave, taking the keys" and "wants it mended", but not "including" or "find it attached".
            None if clause.finite.is_none() && verb > head => match (grammar.tag(verb), grammar.lemma(head)) {
                _ if matches!(grammar.lemma(verb), "include" | "consider" | "regard" | "follow" | "accord") => SO,
                (Tag::Participle, "want" | "need") => OPEN,
                (Tag::Participle, "find" | "see") => SO,
                _ => self.stance(head).mood(),
            },
            _ => SO,
        }
    }

    /// What a noun's determiner and adjectives say: "no attack", "a planned merger".
    fn of_phrase(&self, word: usize, is_event: bool) -> Stance {
        let grammar = self.grammar;
        let modifiers = grammar.modifiers(word).filter_map(|(word, kind)| cues::signature(grammar.cue(word, kind)));
        // A potential buyer is no buyer yet, but a cancelled ticket is a ticket.
        let implied = modifiers.map(|signature| SO.through(signature)).filter(|stance| is_event || !stance.negated);
        implied.fold(if negation::negates_phrase(grammar, word) { NOT } else { SO }, Stance::and)
    }

    fn of_event_noun(&self, noun: usize) -> Stance {
        let grammar = self.grammar;
        let determiner = grammar.children(noun).next().filter(|&child| child < noun).map_or("", |c| grammar.lemma(c));
        let context = match grammar.link(noun) {
            Link::Predicate(verb) => self.stance(verb),
            Link::Conjunct(first) if determiner.is_empty() || grammar.lemma_before(noun) == "or" => self.stance(first),
            Link::Complement(governor, kind) => {
                self.of_complement(noun, governor, kind).unwrap_or_else(|| match determiner {
                    // "Will face an inquiry", but "will study the inquiry".
                    "a" | "an" | "another" if grammar.tag(governor).is_verb() => self.stance(governor).mood(),
                    "any" if self.stance(governor).negated => NOT,
                    "any" => OPEN,
                    _ => SO,
                })
            }
            // "Merger talks" and "takeover bid" leave their first noun open.
            Link::Adjunct(head) if head == noun + 1 && grammar.tag(head) == Tag::Noun => {
                let signature = ["for", "of", "at"].iter().find_map(|kind| cues::signature(grammar.cue(head, kind)));
                signature.map_or(SO, |signature| SO.through(signature))
            }
            _ => SO,
        };
        context.and(self.of_phrase(noun, true))
    }

    /// A thing, a quality or a relation is touched only by its own words, and by the verb that it is the predicate of.
    fn of_thing(&self, word: usize) -> Stance {
        let grammar = self.grammar;
        let context = match grammar.link(word) {
            Link::Predicate(verb) => self.stance(verb),
            Link::Conjunct(first) => match grammar.conjunction(word).map_or("", |joiner| grammar.lemma(joiner)) {
                "nor" => NOT,
                "or" => self.of_thing(first),
                _ => self.of_thing(first).mood(),
            },
            Link::Complement(_, "without") => NOT,
            _ => SO,
        };
        context.and(self.of_phrase(word, false))
    }
}
