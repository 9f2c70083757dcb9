//! Who says or believes.

use std::iter::successors;
use std::ops::Range;

use super::grammar::{Grammar, Link, Tag};
use super::phrases;

/// The tokens that name the speaker of a word of saying or believing.
pub(super) fn of(grammar: &Grammar<'_>, cue: usize) -> Option<Range<usize>> {
    let object_of = |prepositions: &[&str]| grammar.child(cue, prepositions).and_then(|word| grammar.object(word));
    let word = match grammar.tag(cue) {
        _ if grammar.lemma(cue).starts_with("accord") => grammar.object(cue + 1).or_else(|| grammar.object(cue)),
        Tag::Adverb => None,
        Tag::Noun => {
            let is_owner = |&child: &usize| {
                grammar.tag(child) == Tag::Possessive
                    || grammar.children(child).any(|c| grammar.tag(c) == Tag::Possessive)
            };
            grammar.children(cue).take_while(|&child| child < cue).find(is_owner).or_else(|| object_of(&["by", "from"]))
        }
        Tag::Adjective => match grammar.link(cue) {
            Link::Predicate(verb) => subject(grammar, verb),
            _ => None,
        },
        _ if is_passive(grammar, cue) => object_of(&["by"]),
        _ => subject(grammar, cue),
    }?;
    let span = phrases::antecedent(grammar.tokens, word..word + 1).unwrap_or_else(|| name(grammar, word, cue));
    Some(phrases::bare(grammar.tokens, span))
}

fn is_passive(grammar: &Grammar<'_>, verb: usize) -> bool {
    let clause = grammar.clause(verb);
    match grammar.link(verb) {
        _ if clause.has_auxiliary || grammar.tag(verb) != Tag::Participle => {
            clause.is_passive
                || grammar.head(verb).is_some_and(|noun| noun == verb + 1 && grammar.tag(noun) == Tag::Noun)
        }
        Link::Conjunct(first) => is_passive(grammar, first),
        _ => clause.subject.is_none(),
    }
}

/// A verb's subject, also where it is another verb's: "rose and said", "went on to say", "left, saying".
fn subject(grammar: &Grammar<'_>, verb: usize) -> Option<usize> {
    // "..., said the minister."
    let inverted = || {
        let is_tail = verb > 0 && grammar.tag(verb - 1) == Tag::Punctuation && grammar.tag(verb).is_finite();
        grammar.object(verb).filter(|_| is_tail)
    };
    grammar.clause(verb).subject.or_else(inverted).or_else(|| match grammar.link(verb) {
        Link::Root | Link::Complement(_, "clause") => None,
        Link::Relative(noun) => Some(noun),
        // In "..., but the head of the union says", the tagger may have hung the subject elsewhere.
        Link::Conjunct(_) if verb > 0 && grammar.tag(verb - 1).is_nominal() && grammar.tag(verb).is_finite() => {
            let joiner = grammar.conjunction(verb)?;
            successors(Some(verb - 1), |&word| grammar.head(word))
                .take_while(|word| (joiner + 1..verb).contains(word))
                .last()
        }
        // "Asked her to say".
        Link::Complement(above, "infinitive") if grammar.object(above).is_some_and(|object| object < verb) => {
            grammar.object(above)
        }
        Link::Conjunct(above) | Link::Complement(above, _) | Link::Predicate(above) | Link::Adjunct(above) => {
            (above != verb).then(|| subject(grammar, above)).flatten()
        }
    })
}

/// A noun's phrase up to the cue, without what commas or brackets add: "Ana Ruiz" of "Ana Ruiz, the mayor".
fn name(grammar: &Grammar<'_>, noun: usize, cue: usize) -> Range<usize> {
    let Range { mut start, mut end } = grammar.extent(noun);
    let limits = if noun < cue { 0..cue } else { cue + 1..grammar.tokens.len() };
    // The tagger may part a title from its name: "lead author | Ana Ruiz".
    let is_name = |word: usize| limits.contains(&word) && grammar.tokens[word].pos == "NNP" && !grammar.is_time(word);
    while is_name(end) {
        end += 1;
    }
    (start, end) = (start.max(limits.start), end.min(limits.end).max(noun + 1));

    let next_noun = |&word: &usize| grammar.children(word).filter(|&c| c > word && grammar.tag(c).is_nominal()).last();
    let is_list = successors(next_noun(&noun), next_noun).any(|word| grammar.conjunction(word).is_some());
    let aside = (noun..end).find(|&word| matches!(grammar.lemma(word), "," | "(" | "--" | ":"));
    let end = aside.filter(|_| !is_list).unwrap_or(end);
    let is_word = |&word: &usize| !matches!(grammar.tag(word), Tag::Punctuation | Tag::Conjunction);
    (start..noun).find(is_word).unwrap_or(noun)..(noun..end).rfind(is_word).unwrap_or(noun) + 1
}
