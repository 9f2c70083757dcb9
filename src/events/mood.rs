//! Whether a clause asserts, supposes, asks or orders.

use super::grammar::{Grammar, Tag};

/// Whether a verb's own words make it possible or future: "may go", "perhaps went", "is going to go".
pub(super) fn is_modal(grammar: &Grammar<'_>, verb: usize) -> bool {
    let opens = |child: usize| match grammar.tag(child) {
        Tag::Modal => grammar.is_auxiliary(child),
        // What follows from a condition is as open as the condition: "if it rains, the match is off".
        tag if tag.is_verb() && child < verb && grammar.tag(verb) == Tag::Present => {
            grammar.clause(child).opener.is_some_and(|opener| matches!(grammar.lemma(opener), "if" | "unless"))
                && grammar.child(child, &["even"]).is_none()
        }
        _ => matches!(grammar.lemma(child), "maybe" | "perhaps" | "possibly" | "hopefully" | "please" | "pls" | "plz"),
    };
    grammar.children(verb).any(opens) || is_futurate(grammar, verb)
}

/// "I would like", "I must say" and "you can see" are only polite or idiomatic ways to like, say and see.
pub(super) fn is_hedged(grammar: &Grammar<'_>, verb: usize) -> bool {
    let clause = grammar.clause(verb);
    let is_speaker = clause.subject.is_none_or(|subject| matches!(grammar.lemma(subject), "i" | "we"));
    match (clause.finite.map_or("", |word| grammar.lemma(word)), grammar.lemma(verb)) {
        ("would" | "'d", "like" | "prefer") | ("can" | "could", "hear" | "smell") => true,
        ("can", "see" | "tell") => is_speaker || clause.opener.is_some(),
        ("would" | "'d" | "must" | "can", "say" | "admit" | "think") => is_speaker && !clause.is_inverted(),
        _ => false,
    }
}

/// A present tense that speaks of the future: "is going to sell", "is going to Oslo", "leaves next week".
fn is_futurate(grammar: &Grammar<'_>, verb: usize) -> bool {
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

/// Whether the clause is only supposed.
pub(super) fn is_condition(grammar: &Grammar<'_>, verb: usize) -> bool {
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
    let start = clause.subject.map_or(verb, |subject| grammar.children(subject).next().unwrap_or(verb).min(subject));
    grammar.children(verb).take_while(|&child| child < verb).any(is_opener)
        || (clause.subject.is_some() && start > 0 && is_opener(start - 1))
        // "Had he known", "should it rain".
        || clause.is_inverted()
            && grammar.head(verb).is_some_and(|head| head > verb)
            && clause.finite.is_some_and(|word| matches!(grammar.lemma(word), "have" | "should"))
}

/// A clause that is asked about. "Why did he leave?" and "Who left?" take the leaving for granted.
pub(super) fn is_question(grammar: &Grammar<'_>, verb: usize) -> bool {
    let clause = grammar.clause(verb);
    let is_wh = |word: usize| matches!(grammar.tag(word), Tag::Wh | Tag::WhAdverb);
    let is_break = |word: usize| matches!(grammar.tag(word), Tag::Punctuation | Tag::Conjunction | Tag::Other);
    let is_first = |word: usize| word == 0 || is_break(word - 1) || grammar.lemma(word - 1) == "so";
    if clause.is_inverted() {
        return clause.finite.is_some_and(|word| is_first(word) && grammar.lemma_before(word) != "nor");
    }
    let Some(mark) = grammar.question_mark_after(verb) else { return false };
    // "Is he here?"
    if grammar.lemma(verb) == "be" && clause.finite == Some(verb) && clause.subject.is_none() && is_first(verb) {
        return true;
    }
    // "He left?", but not "He left, didn't he?" or "He left, so what now?"
    let is_main = grammar.head(verb).is_none_or(|head| head > verb && grammar.tag(head).is_verb() && mark < head);
    let ends_clause = |word: usize| is_wh(word) || grammar.tag(word).is_finite() || is_break(word);
    is_main && !(0..verb).any(is_wh) && !(verb + 1..mark).any(ends_clause)
}

pub(super) fn is_imperative(grammar: &Grammar<'_>, verb: usize) -> bool {
    let clause = grammar.clause(verb);
    // "Thank you" and "hope so" have only lost their "I".
    grammar.tag(verb) == Tag::Base
        && clause.subject.is_none_or(|subject| subject + 1 < verb && grammar.tag(subject + 1) == Tag::Punctuation)
        && clause.finite.is_none_or(|finite| grammar.lemma(finite) == "do" && grammar.tag(finite) != Tag::Past)
        && !matches!(grammar.lemma(verb), "thank" | "hope" | "love" | "appreciate" | "wish" | "guess")
}

/// Infinitives that a tense or a neighbour makes as real as their governor.
pub(super) fn is_carried_out(grammar: &Grammar<'_>, verb: usize, governor: usize) -> bool {
    let is_past = |word: usize| matches!(grammar.tag(word), Tag::Past | Tag::Participle);
    let to = grammar.child(verb, &["to"]);
    match grammar.lemma(governor) {
        // "Had them wait", "had to wait" and "have to say".
        "have" => {
            let is_hedge = matches!(grammar.lemma(verb), "say" | "admit" | "wonder");
            to.is_none_or(|to| to == governor + 1 && (is_past(governor) || is_hedge))
        }
        // "Went to see a doctor" and "called to complain" are said of errands that were run.
        "go" | "stop" | "return" | "travel" | "fly" | "visit" | "meet" | "gather" | "call" | "write" => {
            is_past(governor) && !grammar.clause(governor).is_passive
        }
        // "Was hard to find".
        "easy" | "hard" | "difficult" | "tough" => grammar.head(governor).is_some_and(is_past),
        // "Had the chance to meet her".
        "chance" | "opportunity" => {
            grammar.head(governor).is_some_and(|head| is_past(head) && matches!(grammar.lemma(head), "have" | "get"))
        }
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
