//! Whether a sentence presents a word's situation as so.
//!
//! A word takes a stance from the word that governs it, and its own negation and mood then change that. So the work
//! goes down from the root, as in Nairn, Condoravdi and Karttunen's calculus of implicatives.

use std::cell::Cell;

use super::cues::{self, Implication, Signature};
use super::grammar::{Grammar, Link, Tag};
use super::negation;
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

/// The statuses of one sentence's words, each worked out once.
pub(super) struct Statuses<'a> {
    grammar: &'a Grammar<'a>,
    known: Vec<Cell<Option<Stance>>>,
}

impl<'a> Statuses<'a> {
    pub fn new(grammar: &'a Grammar<'a>) -> Self {
        Self { grammar, known: vec![Cell::new(None); grammar.tokens.len()] }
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
            _ if self.is_hedged(word) => Stance { open: self.context(word).open, ..self.stance(word) },
            _ if is_event || grammar.tag(word).is_verb() => self.stance(word),
            _ => self.of_thing(word),
        };
        match stance {
            Stance { negated: true, .. } => Status::Negated,
            Stance { open: true, .. } => Status::Unrealised,
            SO => Status::Stated,
        }
    }

    /// "I would like", "I must say" and "you can see" are only polite or idiomatic ways to like, say and see.
    fn is_hedged(&self, verb: usize) -> bool {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        let is_speaker = clause.subject.is_none_or(|subject| matches!(grammar.lemma(subject), "i" | "we"));
        match (clause.finite.map_or("", |word| grammar.lemma(word)), grammar.lemma(verb)) {
            ("would" | "'d", "like" | "prefer") | ("can" | "could", "hear" | "smell") => true,
            ("can", "see" | "tell") => is_speaker || clause.opener.is_some(),
            ("would" | "'d" | "must" | "can", "say" | "admit" | "think") => is_speaker && !self.is_inverted(verb),
            _ => false,
        }
    }

    fn stance(&self, word: usize) -> Stance {
        let stance = self.known[word].get().unwrap_or_else(|| match self.grammar.tag(word) {
            tag if tag.is_verb() => self.context(word).and(self.of_clause(word)),
            Tag::Noun => self.of_event_noun(word),
            _ => self.of_thing(word),
        });
        self.known[word].set(Some(stance));
        stance
    }

    /// What a verb's own auxiliaries and adverbs say.
    fn of_clause(&self, verb: usize) -> Stance {
        let grammar = self.grammar;
        let opens = |child: usize| match grammar.tag(child) {
            Tag::Modal => grammar.is_auxiliary(child),
            // What follows from a condition is as open as the condition: "if it rains, the match is off".
            tag if tag.is_verb() && child < verb && grammar.tag(verb) == Tag::Present => {
                grammar.clause(child).opener.is_some_and(|opener| matches!(grammar.lemma(opener), "if" | "unless"))
                    && grammar.child(child, &["even"]).is_none()
            }
            _ => matches!(
                grammar.lemma(child),
                "maybe" | "perhaps" | "possibly" | "hopefully" | "please" | "pls" | "plz"
            ),
        };
        let open = grammar.children(verb).any(opens) || self.is_futurate(verb);
        Stance { negated: negation::negates_verb(grammar, verb), open }
    }

    /// A present tense that speaks of the future: "is going to sell", "is going to Oslo", "leaves next week".
    fn is_futurate(&self, verb: usize) -> bool {
        let grammar = self.grammar;
        let is_future_time = |word: usize| {
            matches!(grammar.lemma(word), "tomorrow" | "tonight" | "soon") && grammar.lemma_before(word) != "as"
                || grammar.is_time(word) && grammar.lemma_before(word) == "next"
        };
        let is_progressive = grammar.tag(verb) == Tag::Gerund;
        grammar.clause(verb).finite.is_some_and(|finite| grammar.tag(finite) == Tag::Present)
            && grammar.tag(verb) != Tag::Participle
            && (is_progressive && matches!((grammar.lemma(verb), grammar.lemma(verb + 1)), ("go" | "gon", "to" | "na"))
                || grammar.children(verb).any(is_future_time))
    }

    /// What a verb's place in the sentence says.
    fn context(&self, verb: usize) -> Stance {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        if self.is_condition(verb) || self.is_question(verb) {
            return OPEN;
        }
        match grammar.link(verb) {
            Link::Root if self.is_imperative(verb) || clause.has_to => OPEN,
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

    fn is_condition(&self, verb: usize) -> bool {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        let is_opener = |word: usize| match (grammar.lemma_before(word), grammar.lemma(word)) {
            // "Looks as if it has rained" says that it has.
            ("as", "if" | "though") if matches!(grammar.lemma_before(word - 1), "look" | "seem" | "sound") => false,
            (_, "if" | "unless" | "whether" | "lest" | "whatever" | "whoever" | "whichever" | "wherever")
            | ("as", "though")
            | ("long", "as")
            | ("so", "that") => true,
            ("in", "case") => grammar.lemma(word + 1) != "of",
            _ => false,
        };
        let start =
            clause.subject.map_or(verb, |subject| grammar.children(subject).next().unwrap_or(verb).min(subject));
        grammar.children(verb).take_while(|&child| child < verb).any(is_opener)
            || (clause.subject.is_some() && start > 0 && is_opener(start - 1))
            // "Had he known", "should it rain".
            || self.is_inverted(verb)
                && grammar.head(verb).is_some_and(|head| head > verb)
                && clause.finite.is_some_and(|word| matches!(grammar.lemma(word), "have" | "should"))
    }

    fn is_inverted(&self, verb: usize) -> bool {
        let clause = self.grammar.clause(verb);
        clause.finite.zip(clause.subject).is_some_and(|(finite, subject)| finite < subject)
    }

    /// A clause that is asked about. "Why did he leave?" and "Who left?" take the leaving for granted.
    fn is_question(&self, verb: usize) -> bool {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        let is_wh = |word: usize| matches!(grammar.tag(word), Tag::Wh | Tag::WhAdverb);
        let is_break = |word: usize| matches!(grammar.tag(word), Tag::Punctuation | Tag::Conjunction | Tag::Other);
        let is_first = |word: usize| word == 0 || is_break(word - 1) || grammar.lemma(word - 1) == "so";
        let mark = (verb..grammar.tokens.len()).find(|&word| grammar.lemma(word).contains('?'));
        if self.is_inverted(verb) {
            return clause.finite.is_some_and(|word| is_first(word) && grammar.lemma_before(word) != "nor");
        }
        // "Is he here?"
        if grammar.lemma(verb) == "be" && clause.finite == Some(verb) && clause.subject.is_none() && is_first(verb) {
            return mark.is_some();
        }
        // "He left?", but not "He left, didn't he?" or "He left, so what now?"
        let is_main =
            grammar.head(verb).is_none_or(|head| head > verb && grammar.tag(head).is_verb() && mark < Some(head));
        let ends_clause = |word: usize| is_wh(word) || grammar.tag(word).is_finite() || is_break(word);
        is_main && !(0..verb).any(is_wh) && mark.is_some_and(|mark| !(verb + 1..mark).any(ends_clause))
    }

    fn is_imperative(&self, verb: usize) -> bool {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        // "Thank you" and "hope so" have only lost their "I".
        grammar.tag(verb) == Tag::Base
            && clause.subject.is_none_or(|subject| subject + 1 < verb && grammar.tag(subject + 1) == Tag::Punctuation)
            && clause.finite.is_none_or(|finite| grammar.lemma(finite) == "do" && grammar.tag(finite) != Tag::Past)
            && !matches!(grammar.lemma(verb), "thank" | "hope" | "love" | "appreciate" | "wish" | "guess")
    }

    fn of_conjunct(&self, verb: usize, first: usize) -> Stance {
        let grammar = self.grammar;
        let clause = grammar.clause(verb);
        let joiner = grammar.conjunction(verb).map_or("", |word| grammar.lemma(word));
        let own = if joiner == "nor" { NOT } else { SO };
        if !grammar.tag(first).is_verb() {
            let is_order = self.is_imperative(verb) && grammar.tag(first) != Tag::Adjective;
            return own.and(if is_order { OPEN } else { SO });
        }
        let is_contrast = matches!(joiner, "but" | "yet");
        if clause.subject.is_some() {
            let is_embedded = !is_contrast && grammar.head(first).is_some() && !self.is_imperative(first);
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
            _ if clause.has_to || self.is_imperative(verb) && !self.has_plain_subject(first) => OPEN,
            "or" if !clause.has_auxiliary => self.stance(first),
            _ if self.is_imperative(first) => SO,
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
        if self.is_imperative(verb) {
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
        if self.is_carried_out(verb, governor) {
            return self.stance(governor);
        }
        // In "the first person to arrive", it is the adjective that takes the infinitive.
        let ordinal = grammar.child(governor, &["first", "second", "third", "last", "latest", "only"]);
        let mut cues = std::iter::once(governor).chain(ordinal.filter(|_| grammar.tag(governor) == Tag::Noun));
        let signature = cues.find_map(|word| cues::signature(grammar.cue(word, "infinitive")));
        signature.filter(|_| governor < verb).map_or(OPEN, |signature| self.stance(governor).through(signature))
    }

    /// Infinitives that a tense or a neighbour makes as real as their governor.
    fn is_carried_out(&self, verb: usize, governor: usize) -> bool {
        let grammar = self.grammar;
        let is_past = |word: usize| matches!(grammar.tag(word), Tag::Past | Tag::Participle);
        let to = grammar.child(verb, &["to"]);
        match grammar.lemma(governor) {
            // "Had them wait" and "had to wait".
            "have" => to.is_none_or(|to| to == governor + 1 && is_past(governor)),
            // "Had the chance to meet her".
            "chance" | "opportunity" => grammar
                .head(governor)
                .is_some_and(|head| is_past(head) && matches!(grammar.lemma(head), "have" | "get")),
            // "Just wanted to thank you".
            "want" => {
                is_past(governor)
                    && grammar.lemma_before(governor) == "just"
                    && matches!(grammar.lemma(verb), "thank" | "say" | "let" | "send" | "check" | "ask")
            }
            // "Kind enough to help".
            _ => grammar.tag(governor) == Tag::Adjective && to.is_some_and(|to| grammar.lemma_before(to) == "enough"),
        }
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

    /// "Anyone who objects" may be nobody, and in "will send a team led by her" there is no team yet.
    fn of_relative(&self, verb: usize, noun: usize) -> Stance {
        let grammar = self.grammar;
        let is_any = grammar.lemma(noun).starts_with("any") || grammar.child(noun, &["any"]).is_some();
        let is_indefinite =
            grammar.lemma(noun).starts_with("some") || grammar.child(noun, &["a", "an", "some"]).is_some();
        match grammar.link(noun) {
            _ if grammar.clause(verb).finite.is_some_and(|finite| grammar.tag(finite) == Tag::Past) || verb < noun => {
                SO
            }
            _ if is_any => OPEN,
            Link::Complement(above, _) | Link::Predicate(above) if is_indefinite => self.stance(above).mood(),
            _ => SO,
        }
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
            None if self.is_imperative(verb) => OPEN,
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
