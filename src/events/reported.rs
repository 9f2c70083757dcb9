//! In whose words or thoughts a word stands.
//!
//! What is said is kept as a range of tokens. The tree gives it where it can, and word order where the tree is
//! unreliable: in long quotations, the tagger often hangs "he said" on the wrong word.

use std::ops::Range;

use super::grammar::{Grammar, Link, Tag};
use super::{cues, speaker};
use crate::{Reported, Speaker};

/// One saying or believing.
struct Saying {
    content: Range<usize>,
    cue: usize,
    speaker: Option<Range<usize>>,
}

/// The sayings and believings of one sentence.
pub(super) struct Reports(Vec<Saying>);

impl Reports {
    pub fn new(grammar: &Grammar<'_>) -> Self {
        let mut reports = Vec::new();
        for cue in 0..grammar.tokens.len() {
            contents(grammar, cue, &mut |content| {
                reports.push(Saying { content, cue, speaker: speaker::of(grammar, cue) })
            });
        }
        // In "I think it failed, he said", the first report ends where the second's content does.
        for inner in 0..reports.len() {
            let Saying { cue, content, .. } = &reports[inner];
            let is_around =
                |outer: &&Saying| outer.cue > *cue && outer.content.contains(cue) && content.contains(&outer.cue);
            if let Some(end) = reports.iter().find(is_around).map(|outer| outer.content.end) {
                reports[inner].content.end = end;
            }
        }
        Self(reports)
    }

    /// The narrowest report that holds a word. A cue and its speaker are not in their own report.
    pub fn of(&self, grammar: &Grammar<'_>, text: &str, word: usize) -> Option<Reported> {
        let holds = |Saying { content, cue, speaker }: &&Saying| {
            content.contains(&word) && word != *cue && !speaker.as_ref().is_some_and(|span| span.contains(&word))
        };
        let report = self.0.iter().filter(holds).min_by_key(|report| report.content.len())?;
        let speaker = report.speaker.clone().map(|span| {
            let (start, end) = (grammar.tokens[span.start].start, grammar.tokens[span.end - 1].end);
            Speaker { span, start, end, text: text[start..end].to_owned() }
        });
        Some(Reported { cue: report.cue, speaker })
    }
}

/// Calls `add` with each stretch of the sentence that the word reports.
fn contents(grammar: &Grammar<'_>, cue: usize, add: &mut dyn FnMut(Range<usize>)) {
    let tag = grammar.tag(cue);
    match grammar.lemma(cue) {
        "accord" | "according" if grammar.lemma(cue + 1) == "to" => attributed(grammar, cue).into_iter().for_each(add),
        "allegedly" | "reportedly" | "supposedly" | "purportedly" | "reputedly" => {
            grammar.head(cue).into_iter().for_each(|head| add(grammar.extent(head)));
        }
        "point" if grammar.lemma(cue + 1) != "out" => {}
        lemma if (tag.is_verb() || matches!(tag, Tag::Noun | Tag::Adjective)) && cues::may_report(lemma) => {
            let tail = tail(grammar, cue);
            let mut is_found = tail.is_some();
            tail.into_iter().flatten().for_each(&mut *add);
            for content in complements(grammar, cue) {
                is_found = true;
                add(content);
            }
            if !is_found {
                modified_noun(grammar, cue).or_else(|| rest_of_sentence(grammar, cue)).into_iter().for_each(add);
            }
        }
        _ => {}
    }
}

/// What is said, where the tree has it below the cue.
fn complements(grammar: &Grammar<'_>, cue: usize) -> impl Iterator<Item = Range<usize>> {
    let past_preposition = move |child: usize| {
        let is_preposition = matches!(grammar.tag(child), Tag::Preposition | Tag::To);
        is_preposition.then(|| grammar.children(child).find(|&object| object > child)).flatten().unwrap_or(child)
    };
    let is_content = move |&word: &usize| match grammar.link(word) {
        _ if grammar.is_auxiliary(word) || !grammar.tag(word).is_verb() && grammar.tag(word) != Tag::Noun => false,
        // Only the subject of a passive comes first: "an attack was reported".
        Link::Complement(governor, kind) if governor == cue => {
            (cue < word || kind == "object") && cues::reports(grammar.cue(cue, kind))
        }
        // "Asked if he had left".
        Link::Adjunct(_) if cue < word && matches!(grammar.lemma(cue), "ask" | "wonder") => {
            grammar.clause(word).opener.is_some_and(|opener| grammar.lemma(opener) == "if")
        }
        _ => false,
    };
    grammar.children(cue).map(past_preposition).filter(is_content).map(move |word| {
        let extent = grammar.extent(word);
        // "Say" takes no noun before a clause, so such a noun is part of the clause.
        let stray = grammar.object(cue).filter(|&noun| noun < word && grammar.lemma(cue) == "say");
        stray.map_or(extent.start, |noun| grammar.extent(noun).start)..extent.end
    })
}

/// What comes before and after a cue that commas set off: "It failed, he said", "The plan, said Ruiz, would fail".
fn tail(grammar: &Grammar<'_>, cue: usize) -> Option<[Range<usize>; 2]> {
    let clause = grammar.clause(cue);
    let is_plain = clause.finite.is_some_and(|finite| finite == cue || grammar.lemma(finite) == "have");
    if !is_plain || clause.opener.is_some() || !cues::reports(grammar.cue(cue, "clause")) {
        return None;
    }
    let is_mark = |word: usize| matches!(grammar.lemma(word), "," | "\"" | "'" | "''" | "--" | "?" | "!" | "(");
    let subject = clause.subject.filter(|_| !is_mark(cue.wrapping_sub(1)) || grammar.object(cue).is_none());
    let start = subject.map_or(cue, |subject| grammar.extent(subject).start);
    let start = (start..cue).find(|&word| !is_mark(word)).unwrap_or(cue);
    if start == 0 || !is_mark(start - 1) || subject.is_some_and(|subject| grammar.tag(subject) == Tag::Wh) {
        return None;
    }

    // An object is a hearer or, with no subject before the cue, the speaker. "He added a note" reports nothing.
    let object = grammar.object(cue).filter(|_| !is_mark(cue + 1));
    if subject.is_some() == object.is_some() && !(subject.is_some() && grammar.lemma(cue) == "tell") {
        return None;
    }
    let length = grammar.tokens.len();
    let end = (cue..length).find(|&word| matches!(grammar.lemma(word), "," | ")" | "--")).unwrap_or(length);
    let is_verb = |word: usize| grammar.clause(word).finite.is_some() && !grammar.is_auxiliary(word);
    let is_main = |word: usize| {
        is_verb(word) && grammar.clause(word).opener.is_none() && !matches!(grammar.link(word), Link::Relative(_))
    };
    let says_more = (cue + 1..end).any(|word| is_main(word) && grammar.conjunction(word).is_none());
    let goes_on = (end..length).find(|&word| is_main(word)).filter(|&word| grammar.conjunction(word).is_none());
    let is_quotation = (0..start).any(|word| is_main(word) || grammar.lemma(word) == "\"");
    (!says_more && (is_quotation || goes_on.is_some())).then(|| [0..start, goes_on.map_or(length, |_| end)..length])
}

/// "An alleged attack".
fn modified_noun(grammar: &Grammar<'_>, cue: usize) -> Option<Range<usize>> {
    let noun = grammar.head(cue).filter(|&head| grammar.tag(head) == Tag::Noun)?;
    let (_, kind) = grammar.modifiers(noun).find(|&(modifier, _)| modifier == cue)?;
    cues::reports(grammar.cue(cue, kind)).then(|| cue..grammar.extent(noun).end)
}

/// The commonest cues are followed by what is said, even where the tree does not show it.
fn rest_of_sentence(grammar: &Grammar<'_>, cue: usize) -> Option<Range<usize>> {
    let length = grammar.tokens.len();
    let is_common =
        matches!(grammar.lemma(cue), "say" | "tell" | "think" | "believe") && grammar.clause(cue).finite.is_some();
    if !is_common || matches!(grammar.link(cue), Link::Relative(_)) || grammar.lemma(cue + 1) == "," {
        return None;
    }
    let mut following = (cue + 1..length).take_while(|&word| grammar.lemma(word) != "but");
    let verb =
        following.find(|&word| grammar.clause(word).finite.is_some() && grammar.clause(word).subject.is_some())?;
    let start = if grammar.lemma(cue) == "say" { cue + 1 } else { grammar.extent(verb).start.max(cue + 1) };
    let is_main = grammar.head(verb).is_none_or(|head| head >= cue) && grammar.conjunction(verb).is_none();
    is_main.then_some(start..length)
}

/// What "according to" is the source of. "Went according to plan" has none.
fn attributed(grammar: &Grammar<'_>, cue: usize) -> Option<Range<usize>> {
    let is_set_off = cue == 0 || matches!(grammar.tag(cue - 1), Tag::Punctuation | Tag::Conjunction);
    if !is_set_off && matches!(grammar.lemma(cue + 2), "plan" | "schedule" | "their" | "its" | "need" | "size") {
        return None;
    }
    match grammar.head(cue) {
        Some(verb) if verb > cue => Some(grammar.extent(verb)),
        _ => Some(0..cue),
    }
}
