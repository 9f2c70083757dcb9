//! Grammatical relations, read off the tags and the unlabelled tree. The tree follows spaCy's conventions: a main verb
//! heads its auxiliaries, "be" heads its predicate, a preposition its object, and each conjunct the next.

use std::iter::successors;
use std::ops::Range;

use crate::Token;

/// The Penn Treebank's tags, as far as the rules tell them apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag {
    Base,
    Present,
    Past,
    Gerund,
    Participle,
    Modal,
    To,
    Noun,
    /// A name, a pronoun or a number.
    Nominal,
    Determiner,
    Possessive,
    Adjective,
    Adverb,
    Preposition,
    Conjunction,
    /// "Who", "which", "what".
    Wh,
    /// "When", "how".
    WhAdverb,
    Punctuation,
    Other,
}

impl Tag {
    fn of(pos: &str) -> Self {
        match pos {
            "VB" => Self::Base,
            "VBP" | "VBZ" => Self::Present,
            "VBD" => Self::Past,
            "VBG" => Self::Gerund,
            "VBN" => Self::Participle,
            "MD" => Self::Modal,
            "TO" => Self::To,
            "NN" | "NNS" => Self::Noun,
            "NNP" | "NNPS" | "PRP" | "CD" | "EX" => Self::Nominal,
            "DT" | "PDT" => Self::Determiner,
            "PRP$" | "POS" => Self::Possessive,
            "JJ" | "JJR" | "JJS" => Self::Adjective,
            "RB" | "RBR" | "RBS" => Self::Adverb,
            "IN" => Self::Preposition,
            "CC" => Self::Conjunction,
            "WP" | "WDT" | "WP$" => Self::Wh,
            "WRB" => Self::WhAdverb,
            "," | "." | ":" | "``" | "''" | "-LRB-" | "-RRB-" | "HYPH" | "NFP" => Self::Punctuation,
            _ => Self::Other,
        }
    }

    pub fn is_verb(self) -> bool {
        matches!(self, Self::Base | Self::Gerund | Self::Participle) || self.is_finite()
    }

    pub fn is_finite(self) -> bool {
        matches!(self, Self::Present | Self::Past | Self::Modal)
    }

    /// Whether it can head a noun phrase.
    pub fn is_nominal(self) -> bool {
        matches!(self, Self::Noun | Self::Nominal | Self::Determiner | Self::Wh)
    }
}

/// What a verb's own dependents say about its clause.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Clause {
    pub subject: Option<usize>,
    /// The word that has the tense: the first auxiliary, or the verb itself.
    pub finite: Option<usize>,
    /// The word that opens it: "that", "if", "when".
    pub opener: Option<usize>,
    pub has_auxiliary: bool,
    pub has_to: bool,
    pub is_passive: bool,
}

impl Clause {
    /// Whether an auxiliary comes before the subject: "did he go".
    pub fn is_inverted(&self) -> bool {
        self.finite.zip(self.subject).is_some_and(|(finite, subject)| finite < subject)
    }
}

/// How a word hangs on the word that governs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Link<'a> {
    Root,
    /// A later conjunct, with the one before it.
    Conjunct(usize),
    /// A complement, with its kind as `data/implications.txt` names it.
    Complement(usize, &'a str),
    /// The predicate of "be", "seem" or "become".
    Predicate(usize),
    /// A clause that describes a noun.
    Relative(usize),
    /// Anything else: an adverbial, a modifier.
    Adjunct(usize),
}

struct Node {
    tag: Tag,
    first_child: Option<usize>,
    next_sibling: Option<usize>,
    /// Empty for a word that is no verb.
    clause: Clause,
}

/// One sentence's tokens, indexed for questions about its grammar.
pub(super) struct Grammar<'a> {
    text: &'a str,
    pub tokens: &'a [Token],
    nodes: Vec<Node>,
}

impl<'a> Grammar<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token]) -> Self {
        let node = |token: &Token| Node {
            tag: Tag::of(&token.pos),
            first_child: None,
            next_sibling: None,
            clause: Clause::default(),
        };
        let mut grammar = Self { text, tokens, nodes: tokens.iter().map(node).collect() };
        for (child, token) in tokens.iter().enumerate().rev() {
            if let Some(head) = token.head {
                grammar.nodes[child].next_sibling = grammar.nodes[head].first_child.replace(child);
            }
        }
        for word in 0..tokens.len() {
            grammar.nodes[word].tag = grammar.corrected_tag(word);
        }
        for word in 0..tokens.len() {
            if grammar.tag(word).is_verb() {
                grammar.nodes[word].clause = grammar.read_clause(word);
            }
        }
        grammar
    }

    /// The tagger often takes a bare verb for a noun or a present tense: "please contact us", "sign and return it",
    /// "did the army attack?", "let them know".
    fn corrected_tag(&self, word: usize) -> Tag {
        if !matches!(&*self.tokens[word].pos, "NN" | "VBP") {
            return self.tag(word);
        }
        let before = self.lemma_before(word);
        let is_helper = |child: usize| {
            child < word && (self.tag(child) == Tag::Modal || self.lemma(child) == "do" && self.tag(child).is_finite())
        };
        let is_bare = || {
            let head = self.head(word).filter(|&head| head < word);
            matches!(before, "please" | "pls" | "plz")
                || word > 0 && self.tag(word - 1) == Tag::Modal
                || self.children(word).any(is_helper)
                || before == "and" && head.is_some_and(|v| self.tag(v) == Tag::Base && self.conjunction(word).is_some())
                || self.tag(word) == Tag::Present && head.is_some_and(|head| self.lemma(head) == "let")
        };
        if is_bare() { Tag::Base } else { self.tag(word) }
    }

    pub fn tag(&self, word: usize) -> Tag {
        self.nodes[word].tag
    }

    /// The lemma, or nothing past either end of the sentence.
    pub fn lemma(&self, word: usize) -> &'a str {
        self.tokens.get(word).map_or("", |token| &token.lemma)
    }

    pub fn lemma_before(&self, word: usize) -> &'a str {
        self.lemma(word.wrapping_sub(1))
    }

    pub fn head(&self, word: usize) -> Option<usize> {
        self.tokens[word].head
    }

    pub fn clause(&self, word: usize) -> &Clause {
        &self.nodes[word].clause
    }

    /// From left to right.
    pub fn children(&self, word: usize) -> impl Iterator<Item = usize> {
        successors(self.nodes[word].first_child, |&child| self.nodes[child].next_sibling)
    }

    pub fn child(&self, word: usize, lemmas: &[&str]) -> Option<usize> {
        self.children(word).find(|&child| lemmas.contains(&self.lemma(child)))
    }

    /// The word with a kind of complement, as the data files list it.
    pub fn cue<'b>(&'b self, word: usize, complement: &'b str) -> super::cues::Cue<'b> {
        let pos = match self.tag(word) {
            tag if tag.is_verb() => "v",
            Tag::Noun => "n",
            _ => "a",
        };
        (self.lemma(word), pos, complement)
    }

    /// Of a target's tokens, the one whose head is outside it.
    pub fn anchor(&self, target: &[usize]) -> usize {
        let is_top = |&&word: &&usize| self.head(word).is_none_or(|head| !target.contains(&head));
        target.iter().find(is_top).copied().unwrap_or(target[0])
    }

    /// Whether it only carries the tense, aspect or mood of the verb that it depends on.
    pub fn is_auxiliary(&self, word: usize) -> bool {
        let can_be = self.tag(word) == Tag::Modal
            || self.tag(word).is_verb() && matches!(self.lemma(word), "be" | "have" | "do" | "get" | "'s" | "'d");
        can_be
            && self.head(word).is_some_and(|head| head > word && self.tag(head).is_verb())
            && self.children(word).all(|child| matches!(self.tag(child), Tag::Adverb | Tag::Conjunction | Tag::Modal))
    }

    /// In "he's sold it" and "she's got to go", the "'s" is "has", though its lemma is "be".
    fn is_contracted_has(&self, auxiliary: usize, participle: usize) -> bool {
        let Token { start, end, .. } = self.tokens[auxiliary];
        matches!(self.text.get(start..end), Some("'s" | "’s" | "'S" | "’S"))
            && (self.lemma(participle) == "get" || self.object(participle).is_some())
    }

    fn read_clause(&self, verb: usize) -> Clause {
        let mut clause = Clause::default();
        for child in self.children(verb).take_while(|&child| child < verb) {
            let is_bare = self.nodes[child].first_child.is_none();
            match self.tag(child) {
                Tag::To if is_bare => clause.has_to = true,
                tag if self.is_auxiliary(child) => {
                    clause.has_auxiliary = true;
                    clause.finite = clause.finite.or((tag.is_finite() && !clause.has_to).then_some(child));
                    clause.is_passive = self.tag(verb) == Tag::Participle
                        && matches!(self.lemma(child), "be" | "get")
                        && !self.is_contracted_has(child, verb);
                }
                Tag::Preposition if is_bare || self.lemma(child) == "if" => clause.opener = Some(child),
                Tag::WhAdverb => clause.opener = clause.opener.or(Some(child)),
                tag if tag.is_nominal() && !self.is_time(child) => clause.subject = Some(child),
                Tag::Gerund | Tag::Adjective if self.lemma(child) != "accord" => {
                    clause.subject = clause.subject.or(Some(child));
                }
                _ => {}
            }
        }
        clause.finite = clause.finite.or(self.tag(verb).is_finite().then_some(verb));
        // The tagger mistakes a finite verb for a bare or a passive one, but "that" gives it away.
        if clause.subject.is_some() && !clause.has_to && clause.opener.is_some_and(|word| self.lemma(word) != "for") {
            clause.finite = clause.finite.or((self.tag(verb) != Tag::Gerund).then_some(verb));
        }
        clause
    }

    pub fn question_mark_after(&self, word: usize) -> Option<usize> {
        (word..self.nodes.len()).find(|&mark| self.tag(mark) == Tag::Punctuation && self.lemma(mark).contains('?'))
    }

    /// Whether it is a noun that stands as an adverb: "said Tuesday", "left last week".
    pub fn is_time(&self, word: usize) -> bool {
        let lemma = self.lemma(word);
        (lemma.ends_with("day") && lemma != "holiday")
            || matches!(lemma, "tomorrow" | "tonight" | "night" | "morning" | "evening" | "week" | "month" | "year")
    }

    /// The first noun phrase after a verb or a preposition.
    pub fn object(&self, word: usize) -> Option<usize> {
        self.children(word).find(|&child| child > word && self.tag(child).is_nominal() && !self.is_time(child))
    }

    /// The "and", "or" or "but" that joins a word to the conjunct before it, which is its head.
    pub fn conjunction(&self, word: usize) -> Option<usize> {
        let head = self.head(word).filter(|&head| head < word)?;
        let is_content = |&child: &usize| !matches!(self.tag(child), Tag::Punctuation | Tag::Adverb);
        let before = self.children(head).take_while(|&child| child < word).filter(is_content).last();
        let joiner = before.filter(|&child| child > head && self.tag(child) == Tag::Conjunction);
        // The middle of a list: "buy, sell or rent".
        joiner.or_else(|| {
            let own = self.children(word).find(|&child| child > word && self.tag(child) == Tag::Conjunction);
            own.filter(|_| self.lemma_before(word) == "," && self.tag(word) == self.tag(head))
        })
    }

    pub fn link(&self, word: usize) -> Link<'a> {
        let Some(head) = self.head(word) else { return Link::Root };
        if self.conjunction(word).is_some() {
            return Link::Conjunct(self.earlier_conjunct(word, head));
        }
        if matches!(self.tag(head), Tag::Preposition | Tag::To) && head < word {
            if self.clause(word).finite.is_some() {
                return Link::Adjunct(head);
            }
            // In "look forward to", the preposition hangs on the adverb.
            let above =
                successors(self.head(head), |&word| self.head(word)).find(|&word| self.tag(word) != Tag::Adverb);
            return Link::Complement(above.unwrap_or(head), self.lemma(head));
        }
        if self.tag(word).is_verb() { self.link_of_verb(word, head) } else { self.link_of_phrase(word, head) }
    }

    /// The tokens from a word's first descendant to its last.
    pub fn extent(&self, word: usize) -> Range<usize> {
        let first = |&word: &usize| self.children(word).next().filter(|&child| child < word);
        let last = |&word: &usize| self.children(word).last().filter(|&child| child > word);
        let mut end = word;
        for child in successors(last(&word), last) {
            // A conjunct that belongs higher up is left out.
            if self.clause(child).finite.is_some()
                && let Some(joiner) = self.conjunction(child)
                && self.earlier_conjunct(child, end) < word
            {
                end = joiner.min(child) - 1;
                break;
            }
            end = child;
        }
        successors(Some(word), first).last().unwrap_or(word)..end + 1
    }

    /// A finite verb is no conjunct of an infinitive, as the tagger may have it in "chose to stay and denied it".
    fn earlier_conjunct(&self, word: usize, head: usize) -> usize {
        let is_finite = |word: usize| self.clause(word).finite.is_some();
        let mut above = successors(Some(head), |&word| self.head(word));
        is_finite(word).then(|| above.find(|&word| is_finite(word))).flatten().unwrap_or(head)
    }

    fn link_of_verb(&self, verb: usize, head: usize) -> Link<'a> {
        let clause = self.clause(verb);
        let opener = clause.opener.map_or("", |opener| self.lemma(opener));
        // In "is unlikely to go" and "is clear that", the complement may hang on "be" and not on its predicate.
        let is_predicate = |&child: &usize| (head..verb).contains(&child) && self.tag(child) == Tag::Adjective;
        let predicate = (self.lemma(head) == "be").then(|| self.children(head).filter(is_predicate).last()).flatten();
        let governor = predicate.unwrap_or(head);
        match self.tag(verb) {
            _ if clause.has_to => Link::Complement(governor, "infinitive"),
            _ if self.clause(head).subject == Some(verb) && clause.finite.is_none() => {
                Link::Complement(head, "subject")
            }
            _ if self.tag(head).is_nominal() && opener != "that" => Link::Relative(head),
            _ if clause.finite.is_some() && matches!(opener, "" | "that" | "whether" | "how" | "why") => {
                Link::Complement(governor, "clause")
            }
            _ if clause.finite.is_some() || clause.opener.is_some() || verb < head => Link::Adjunct(head),
            Tag::Base => Link::Complement(head, "infinitive"),
            Tag::Gerund
                if self.children(head).all(|child| child > verb || child < head || self.lemma(child) != ",") =>
            {
                Link::Complement(governor, "object")
            }
            _ => Link::Adjunct(head),
        }
    }

    fn link_of_phrase(&self, word: usize, head: usize) -> Link<'a> {
        let clause = self.clause(head);
        let is_copula = matches!(self.lemma(head), "be" | "become" | "seem" | "remain" | "stay");
        match self.tag(word) {
            _ if !self.tag(head).is_verb() => Link::Adjunct(head),
            _ if clause.subject == Some(word) => {
                Link::Complement(head, if clause.is_passive { "object" } else { "subject" })
            }
            _ if word < head => Link::Adjunct(head),
            Tag::Adjective => Link::Predicate(head),
            Tag::Noun | Tag::Preposition if is_copula => Link::Predicate(head),
            Tag::Noun => Link::Complement(head, "object"),
            _ => Link::Adjunct(head),
        }
    }

    /// The adjectives and participles before a noun, each with the kind of complement that the noun is to it.
    pub fn modifiers(&self, noun: usize) -> impl Iterator<Item = (usize, &'static str)> {
        self.children(noun).take_while(move |&child| child < noun).filter_map(|child| match self.tag(child) {
            Tag::Adjective => Some((child, "noun")),
            Tag::Participle | Tag::Past => Some((child, "object")),
            _ => None,
        })
    }
}
