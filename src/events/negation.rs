//! The words by which a clause or a phrase negates itself.

use super::grammar::{Grammar, Tag};

/// Whether a verb's own clause negates it: "did not go", "never went", "nobody went", "found nothing".
pub(super) fn negates_verb(grammar: &Grammar<'_>, verb: usize) -> bool {
    let is_negative_phrase = |word: usize| is_negative_phrase(grammar, word);
    has_negative_adverb(grammar, verb)
        || grammar.clause(verb).subject.is_some_and(is_negative_phrase)
        || grammar.object(verb).is_some_and(is_negative_phrase)
        || grammar.children(verb).any(|child| opens_with_negation(grammar, verb, child))
}

/// Whether "not" or a word like it belongs to the verb. Word order finds it more surely than the tree.
pub(super) fn has_negative_adverb(grammar: &Grammar<'_>, verb: usize) -> bool {
    let is_in_group = |&word: &usize| {
        matches!(grammar.tag(word), Tag::Adverb | Tag::To) && grammar.head(word).is_none_or(|head| head >= word)
            || is_negator(grammar, word)
            || grammar.is_auxiliary(word) && grammar.head(word) == Some(verb)
    };
    // "Is not to be" and "decided not to go" negate the infinitive; "is not going to" and "not able to" do not.
    let mut group = (0..verb).rev().take_while(is_in_group);
    let before = grammar.children(verb).take_while(|&child| child < verb);
    let can_precede_not = grammar.tag(verb) == Tag::Modal || matches!(grammar.lemma(verb), "be" | "have" | "do" | "'s");
    let follows = |word: usize| {
        word < grammar.tokens.len()
            && is_negator(grammar, word)
            && !matches!(grammar.lemma(word), "almost" | "nearly")
            && (grammar.head(word) == Some(verb) || word == verb + 1 && grammar.lemma(word + 1) != "to")
    };
    group.any(|word| is_negator(grammar, word))
        || before.into_iter().any(|word| is_negator(grammar, word))
        || can_precede_not && (verb + 1..verb + 4).take_while(|&word| grammar.lemma(word) != ",").any(follows)
}

fn is_negator(grammar: &Grammar<'_>, word: usize) -> bool {
    let next = grammar.lemma(word + 1);
    match grammar.lemma(word) {
        "not" | "n't" | "nt" => {
            !matches!(next, "only" | "merely" | "least")
                && !is_addition(grammar, word)
                && grammar.lemma_before(word) != "or"
        }
        "never" | "hardly" | "scarcely" | "cannot" => true,
        "dont" | "doesnt" | "didnt" | "isnt" | "arent" | "wasnt" | "werent" | "hasnt" | "havent" | "hadnt" | "cant"
        | "couldnt" | "wont" | "wouldnt" | "shouldnt" | "aint" => true,
        "neither" => word + 1 < grammar.tokens.len() && grammar.tag(word + 1).is_verb(),
        "long" | "longer" => grammar.lemma_before(word) == "no",
        "no" => matches!(next, "long" | "longer") && grammar.tag(word + 1) == Tag::Adverb,
        "almost" | "nearly" => grammar.head(word) == Some(word + 1) && grammar.tag(word + 1) == Tag::Past,
        _ => false,
    }
}

/// "Not just talking but acting" denies nothing.
fn is_addition(grammar: &Grammar<'_>, not: usize) -> bool {
    grammar.lemma(not + 1) == "just" && (not..grammar.tokens.len()).any(|word| grammar.lemma(word) == "but")
}

/// "At no time did he go", "nowhere was it found", "has yet to go".
fn opens_with_negation(grammar: &Grammar<'_>, verb: usize, child: usize) -> bool {
    match grammar.tag(child) {
        Tag::Preposition => child < verb && grammar.lemma(child + 1) == "no" && grammar.clause(verb).is_inverted(),
        Tag::To => child < verb && grammar.lemma_before(child) == "yet",
        _ => grammar.lemma(child) == "nowhere",
    }
}

/// "Nobody", "no soldier", "neither side", "not one"; but not "nothing but praise".
pub(super) fn is_negative_phrase(grammar: &Grammar<'_>, word: usize) -> bool {
    let is_pronoun = matches!(grammar.lemma(word), "nobody" | "nothing" | "none" | "neither" | "noone" | "no-one");
    let is_determiner = |child: usize| match grammar.lemma(child) {
        "no" => !matches!(grammar.lemma(child + 1), "fewer" | "less" | "more" | "."),
        "neither" => true,
        "not" => matches!(grammar.lemma(child + 1), "a" | "one"),
        _ => false,
    };
    (is_pronoun || grammar.children(word).take_while(|&child| child < word).any(is_determiner))
        && !(is_pronoun && matches!(grammar.lemma(word + 1), "but" | "except" | "less" | "short"))
}

/// Whether a word that is no verb has a "no" or a "not" of its own.
pub(super) fn negates_phrase(grammar: &Grammar<'_>, word: usize) -> bool {
    is_negative_phrase(grammar, word)
        || grammar.children(word).take_while(|&child| child < word).any(|child| is_negator(grammar, child))
}
