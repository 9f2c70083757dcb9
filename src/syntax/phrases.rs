//! Phrase trees in the Penn Treebank's brackets, and what they say about spans.

use std::iter::successors;
use std::ops::Range;

use crate::text::normalize;
use crate::{Error, Result};

/// The deepest that brackets may nest. It bounds the length of a path, and so the work that a tree can ask for.
pub const MAX_DEPTH: usize = 256;

/// A bracket around one word holds its part of speech, unless it has one of these labels, as in `(NP He)`.
const PHRASE_LABELS: &str =
    "ADJP ADVP CONJP FRAG INTJ LST NAC NML NP NX PP PRN PRT QP RRC S SBAR SBARQ SINV SQ UCP VP WHADJP WHADVP WHNP WHPP";
const ROOT: &str = "ROOT";
const TRACE: &str = "-NONE-";

/// A phrase in one [`Phrases`]. A phrase comes before those inside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhraseId(usize);

/// The phrases of a sentence, without parts of speech, function tags and traces.
///
/// Above them all stands a `ROOT`, so that any span has a phrase around it. It is no span's own phrase.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Phrases {
    /// In the order of their opening brackets, after the root.
    phrases: Vec<Phrase>,
    /// The lowest phrase over each token.
    above: Vec<PhraseId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Phrase {
    label: String,
    tokens: Range<usize>,
    parent: Option<PhraseId>,
}

impl Phrases {
    /// Reads a tree whose leaves must be `tokens`.
    pub fn parse(tree: &str, tokens: &[String]) -> Result<Self> {
        let root = Phrase { label: ROOT.into(), tokens: 0..tokens.len(), parent: None };
        let mut read = Self { phrases: vec![root], above: Vec::new() };
        // The label of each open bracket, and the lowest phrase that is open with it.
        let mut open: Vec<(&str, PhraseId)> = Vec::new();
        let mut symbols = symbols(tree).peekable();
        if symbols.peek() != Some(&"(") {
            return Err(bad("does not start with a bracket"));
        }
        while let Some(symbol) = symbols.next() {
            let (label, phrase) = open.last().copied().unwrap_or((ROOT, PhraseId(0)));
            match symbol {
                "(" if open.len() == MAX_DEPTH => return Err(bad(format!("nests over {MAX_DEPTH} brackets deep"))),
                "(" => {
                    let label = symbols.next_if(|symbol| is_word(symbol)).map_or("", without_function_tags);
                    let mut ahead = symbols.clone();
                    let has_one_word = ahead.next().is_some_and(is_word) && ahead.next() == Some(")");
                    let is_tag = has_one_word && !PHRASE_LABELS.split(' ').any(|known| known == label);
                    let is_phrase = !is_tag && !matches!(label, "" | ROOT | "TOP");
                    open.push((label, if is_phrase { read.open(label, phrase) } else { phrase }));
                }
                ")" => {
                    open.pop();
                    if open.last().map_or(PhraseId(0), |&(_, outer)| outer) != phrase {
                        read.close(phrase);
                    }
                    if open.is_empty() && symbols.peek().is_some() {
                        return Err(bad("goes on after its last bracket closes"));
                    }
                }
                _ if label == TRACE => {}
                leaf => read.add_leaf(leaf, phrase, tokens)?,
            }
        }
        match (open.len(), read.above.len()) {
            (0, leaves) if leaves == tokens.len() => Ok(read),
            (0, leaves) => Err(bad(format!("has {leaves} leaves, but there are {} tokens", tokens.len()))),
            (unclosed, _) => Err(bad(format!("leaves {unclosed} of its brackets open"))),
        }
    }

    fn open(&mut self, label: &str, parent: PhraseId) -> PhraseId {
        let next = self.above.len();
        self.phrases.push(Phrase { label: label.into(), tokens: next..next, parent: Some(parent) });
        PhraseId(self.phrases.len() - 1)
    }

    /// A phrase that held only traces goes.
    fn close(&mut self, PhraseId(at): PhraseId) {
        self.phrases[at].tokens.end = self.above.len();
        if self.phrases[at].tokens.is_empty() {
            self.phrases.truncate(at);
        }
    }

    fn add_leaf(&mut self, leaf: &str, phrase: PhraseId, tokens: &[String]) -> Result<()> {
        let at = self.above.len();
        let token = tokens.get(at).ok_or_else(|| bad(format!("has more leaves than the {at} tokens")))?;
        if leaf != token && letters(leaf) != letters(token) {
            return Err(bad(format!("has the leaf {:?} where token {at} is {:?}", start(leaf), start(token))));
        }
        self.above.push(phrase);
        Ok(())
    }

    /// The lowest phrase that holds the whole of a span of tokens, which must not be empty.
    pub fn around(&self, span: Range<usize>) -> PhraseId {
        let holds = |&phrase: &PhraseId| self.tokens(phrase).end >= span.end;
        self.ancestors(self.above[span.start]).find(holds).unwrap_or(PhraseId(0))
    }

    /// Every phrase that is [`around`](Self::around) some span of a window, in order: at most twice its tokens.
    pub fn lowest(&self, window: Range<usize>) -> Vec<PhraseId> {
        let is_lowest = |&phrase: &PhraseId| {
            let inside = self.tokens(phrase).start.max(window.start)..self.tokens(phrase).end.min(window.end);
            !inside.is_empty() && self.around(inside) == phrase
        };
        (0..self.phrases.len()).map(PhraseId).filter(is_lowest).collect()
    }

    /// The label of a span, if it is a phrase. Of several on the same tokens, as in `(S (VP ...))`, it is the lowest.
    pub fn label_of(&self, span: Range<usize>) -> Option<&str> {
        let phrase = self.around(span.clone());
        (phrase != PhraseId(0) && self.tokens(phrase) == span).then(|| self.label(phrase))
    }

    /// The lowest phrase that holds both spans.
    pub fn common_ancestor(&self, a: Range<usize>, b: Range<usize>) -> PhraseId {
        self.around(a.start.min(b.start)..a.end.max(b.end))
    }

    /// The phrases on the way from one up to their lowest common ancestor and down to the other, with both ends.
    pub fn path(&self, mut from: PhraseId, mut to: PhraseId) -> Vec<PhraseId> {
        let (mut up, mut down) = (Vec::new(), Vec::new());
        while from != to {
            // The later of two phrases is never above the other.
            let (later, way) = if from > to { (&mut from, &mut up) } else { (&mut to, &mut down) };
            way.push(*later);
            *later = self.phrases[later.0].parent.unwrap_or(PhraseId(0));
        }
        up.into_iter().chain([from]).chain(down.into_iter().rev()).collect()
    }

    /// A phrase's label, such as `NP`.
    pub fn label(&self, phrase: PhraseId) -> &str {
        &self.phrases[phrase.0].label
    }

    /// A phrase's tokens.
    pub fn tokens(&self, phrase: PhraseId) -> Range<usize> {
        self.phrases[phrase.0].tokens.clone()
    }

    /// The phrase itself, the one around it, and so on up to the root.
    fn ancestors(&self, phrase: PhraseId) -> impl Iterator<Item = PhraseId> {
        successors(Some(phrase), |phrase| self.phrases[phrase.0].parent)
    }
}

fn bad(problem: impl std::fmt::Display) -> Error {
    Error::Input(format!("\"tree\" {problem}"))
}

/// Each bracket, label and leaf.
fn symbols(tree: &str) -> impl Iterator<Item = &str> + Clone {
    let parts = tree.split_ascii_whitespace().flat_map(|run| run.split_inclusive(['(', ')']));
    let apart = parts.map(|part| part.split_at(part.trim_end_matches(['(', ')']).len()));
    apart.flat_map(|(word, bracket)| [word, bracket]).filter(|symbol| !symbol.is_empty())
}

fn is_word(symbol: &str) -> bool {
    !matches!(symbol, "(" | ")")
}

/// `NP` for `NP-SBJ-1` and for `NP=2`. `-NONE-` and `-LRB-` stay whole.
fn without_function_tags(label: &str) -> &str {
    label.split(['-', '=', '|']).next().filter(|plain| !plain.is_empty()).unwrap_or(label)
}

/// Treebanks and parsers spell marks in many ways (`-LRB-`, `1\/2`, `` `` ``), so only letters and digits are compared.
fn letters(word: &str) -> String {
    let escapes = ["-lrb-", "-rrb-", "-lsb-", "-rsb-", "-lcb-", "-rcb-"];
    let plain = escapes.iter().fold(normalize(word).to_lowercase(), |word, escape| word.replace(escape, ""));
    plain.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Enough of a word for a message.
fn start(word: &str) -> String {
    word.chars().take(40).collect()
}
