//! Whether a stop ends its sentence, by the evidence on both sides of it.

use super::marks::is_stop_with_note;
use super::word::Word;
use crate::text::words::{self, Abbreviation, Class};

/// A place where a sentence may end.
pub(super) struct PossibleEnd<'a, 'b> {
    /// The sentence up to the stop.
    pub before: &'a [Word<'b>],
    /// The stop: one token, or the dots of a spaced ellipsis. Before a smiley it may be any word.
    pub stop: &'a [Word<'b>],
    /// The quotes, brackets and marks that stay with it.
    pub trailing: &'a [Word<'b>],
    /// The next few words of the paragraph: at least one.
    pub rest: &'a [Word<'b>],
}

impl<'a, 'b> PossibleEnd<'a, 'b> {
    pub fn ends_sentence(&self) -> bool {
        let (stop, next) = (&self.stop[0], &self.rest[0]);
        let in_own_brackets = self.before.last().is_some_and(|word| matches!(word.text, "(" | "[" | "<"));
        if in_own_brackets || next.is_stop() || next.text.starts_with([',', ';', ':']) {
            return false;
        }
        match stop.text {
            _ if is_stop_with_note(stop) => {
                let closes = |word: &Word| word.trails() || word.text == "%";
                self.last_word().is_some_and(closes) && !next.is_attached() && self.opener().is_capitalised()
            }
            _ if !stop.is_stop() => self.after_abbreviation(),
            "." if self.stop.len() == 1 => self.after_period(),
            dots if dots.chars().all(|c| matches!(c, '.' | '…')) => self.after_ellipsis(),
            _ => self.after_exclamation(),
        }
    }

    /// The words from the first that is no opening quote or bracket.
    fn following(&self) -> &'a [Word<'b>] {
        &self.rest[self.rest.iter().take(2).position(Word::is_alphanumeric).unwrap_or(0)..]
    }

    fn opener(&self) -> &'a Word<'b> {
        &self.following()[0]
    }

    /// Whether a quote or a bracket closes after the stop.
    fn is_closed(&self) -> bool {
        self.trailing.last().is_some_and(|word| !word.is_smiley())
    }

    /// Whether the sentence starts with a capital. If so, the next one should too.
    fn writer_capitalises(&self) -> bool {
        self.before.iter().find(|word| word.text.starts_with(char::is_alphabetic)).is_some_and(Word::is_capitalised)
    }

    /// The word that the stop is attached to.
    fn last_word(&self) -> Option<&'a Word<'b>> {
        self.before.last().filter(|_| self.stop[0].is_attached())
    }

    fn word_before_last(&self) -> Option<&'a Word<'b>> {
        self.before.iter().nth_back(1)
    }

    fn after_period(&self) -> bool {
        let (next, opener) = (&self.rest[0], self.opener());
        if self.is_closed() {
            let tag_ends = |verb: usize| self.rest.get(verb + 1).is_some_and(|word| word.text == ".");
            return !opener.is_lower_case() && !self.speech_verb().is_some_and(tag_ends);
        }
        if next.is_attached() && next.is_alphanumeric() && self.is_inside_name() {
            return false;
        }
        !(self.trailing.is_empty() && self.last_word().is_some_and(|word| self.is_abbreviation(word)))
    }

    /// For a period with no space after it: ".NET", "NV.AS", "System.Out.Write", but not "He left.Then she did".
    fn is_inside_name(&self) -> bool {
        let (next, after) = (&self.rest[0], self.rest.get(1).filter(|word| word.is_attached()));
        let Some(last) = self.last_word() else { return next.is_lower_case() || next.class().is_none() };
        let in_capitals = |word: &Word| !word.text.contains(char::is_lowercase);
        let closes = after.is_some_and(|word| matches!(word.text, ")" | ">" | "]" | "("));
        let ticker = in_capitals(last) && (next.class().is_none() || (in_capitals(next) && next.text.len() > 1));
        let dotted = |dot: Option<&Word>, part: Option<&Word>| {
            dot.is_some_and(|dot| dot.text == ".")
                && part.is_some_and(|part| part.is_attached() && part.is_alphanumeric())
        };
        let in_chain = dotted(after, self.rest.get(2)) || dotted(self.word_before_last(), Some(last));
        next.is_lower_case()
            || closes
            || in_chain
            || (ticker && last.is_capitalised() && !self.before.iter().all(in_capitals))
    }

    /// Whether `word`, which is in no list of abbreviations, is one here.
    fn is_abbreviation(&self, word: &Word) -> bool {
        /// Few words are shortened to more letters than this.
        const LONGEST: usize = 6;
        let (next, before) = (&self.rest[0], self.word_before_last());
        if word.text == "°" {
            return next.is_number() && before.is_some_and(|word| word.text.eq_ignore_ascii_case("n"));
        }
        if word.text.len() > LONGEST || !word.text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return false;
        }
        if word.is_initial() {
            // "J. A. Smith", where "A" might have opened a sentence.
            let period_follows = next.text.ends_with('.') || self.rest.get(1).is_some_and(|word| word.text == ".");
            return next.is_initial() && period_follows;
        }
        let unpronounceable = words::is_unpronounceable(word.text);
        if next.is_lower_case() {
            self.is_abbreviation_before_lower_case(word, unpronounceable)
        } else if next.is_number() {
            word.class().is_none() && self.is_abbreviation_before_number(word, unpronounceable)
        } else {
            // A title, as in "Pfc. Jones", or one of a row of abbreviations, as in "Pub. L. 104".
            let numbered = next.text.ends_with('.') && self.rest.get(1).is_some_and(Word::is_number);
            let title = unpronounceable && word.text.len() > 2 && !words::is_sound(word.text);
            let company = next.text.strip_suffix('.').is_some_and(words::ends_phrase);
            word.is_title_case() && next.is_capitalised() && next.class().is_none() && (title || numbered || company)
        }
    }

    fn is_abbreviation_before_lower_case(&self, word: &Word, unpronounceable: bool) -> bool {
        let (next, before) = (&self.rest[0], self.word_before_last());
        let is_unit = before.is_some_and(Word::is_number) && word.text.len() <= 4;
        if word.class().is_some() || next.text.contains(['.', ':', '@']) {
            return false;
        }
        match next.class() {
            _ if words::never_opens_sentence(next.text) => true,
            Some(Class::Pronoun | Class::Interjection) => false,
            // Chat is full of short words without vowels, so there a small letter says little.
            _ if !self.writer_capitalises() => is_unit && unpronounceable,
            _ if unpronounceable || is_unit => true,
            Some(Class::Article | Class::Determiner | Class::Conjunction | Class::Adverb) => false,
            _ => words::may_be_truncated(word.text) && !is_verb(word) && self.is_unfinished(),
        }
    }

    /// Whether the last word may have begun a phrase, or the sentence still lacks its verb.
    fn is_unfinished(&self) -> bool {
        let begins_phrase = |word: &Word| matches!(word.class(), Some(Class::Article | Class::Preposition));
        let (first, next) = (&self.before[0], &self.rest[0]);
        let has_verb = has_main_verb(self.before) || words::is_irregular_past(first.text);
        let subject_only = first.class().is_some_and(|class| class != Class::Pronoun) && !has_verb;
        match next.class() {
            _ if is_verb(next) => !has_verb,
            Some(Class::Preposition) => true,
            _ => subject_only || self.word_before_last().is_none_or(begins_phrase),
        }
    }

    fn is_abbreviation_before_number(&self, word: &Word, unpronounceable: bool) -> bool {
        let (number, after) = (&self.rest[0], self.rest.get(1));
        let in_brackets =
            self.before.iter().rfind(|word| matches!(word.text, "(" | ")")).is_some_and(|w| w.text == "(");
        let ends_marker = |word: &Word| word.text == "." || (word.text == ")" && !in_brackets);
        let starts_item = after.is_some_and(ends_marker) && self.rest.len() > 2;
        let is_time = after.is_some_and(|word| words::is_time_of_day(word.text));
        let is_verse = number.text.contains(':') && !is_time;
        // A number that opens a sentence counts something, or is a year.
        let counts = after.is_some_and(|word| match word.class() {
            Some(_) => word.text == "of" || number.text.len() == 4,
            None => !matches!(word.text, "," | ";" | "." | ")" | "]"),
        });
        let after_preposition = self.word_before_last().is_none_or(|word| word.class() == Some(Class::Preposition));
        // The number is a part of this sentence, and no marker of the next.
        let completes = !counts && (!starts_item || after_preposition);
        let bracketed = self.word_before_last().is_some_and(|word| word.text == "(");
        match (word.is_title_case(), unpronounceable) {
            (true, true) => !starts_item || after_preposition || bracketed,
            (true, false) => word.text.len() <= 5 && (is_verse || completes || bracketed || self.before.len() == 1),
            (false, true) => completes || bracketed,
            (false, false) => word.text.len() <= 4 && (bracketed || (completes && words::may_be_truncated(word.text))),
        }
    }

    /// The stop is an abbreviation with its own period, or a word before a smiley.
    fn after_abbreviation(&self) -> bool {
        let (word, opener) = (&self.stop[0], self.opener());
        let short = word.text.strip_suffix('.');
        let leads_on = short.and_then(words::abbreviation) == Some(Abbreviation::Leading);
        let next_is_initial = opener.is_initial() && (opener.text.ends_with('.') || word.is_initial());
        if leads_on || next_is_initial || self.rest[0].text == "(" || !opener.is_capitalised() {
            return false;
        }
        match (opener.class(), short) {
            // A question has its subject next. Some news wires capitalise any word after a period.
            (Some(Class::Auxiliary), Some(_)) => self.following().get(1).is_some_and(|subject| {
                subject.is_capitalised()
                    || subject.text == "n't"
                    || matches!(subject.class(), Some(Class::Pronoun | Class::Article | Class::Determiner))
            }),
            (Some(_), _) => true,
            (None, None) => false,
            (None, Some(_)) if self.trailing.last().is_some_and(Word::is_quote) => true,
            (None, Some(_)) if word.is_initial() => self.is_final_letter(),
            (None, Some(_)) if words::is_time_of_day(word.text) => self.is_final_time(),
            (None, Some(short)) => {
                let plural_after_acronym = short.contains('.') && opener.text.ends_with('s');
                short == "etc" || ((words::ends_phrase(short) || plural_after_acronym) && self.parts_two_clauses())
            }
        }
    }

    /// Whether there is a verb on each side, so that the capitalised word which follows is a subject and not a name.
    fn parts_two_clauses(&self) -> bool {
        has_main_verb(self.before) && starts_clause(self.following())
    }

    /// Whether a single capital is a label, as in "vitamin K.", and not the initial of a name.
    fn is_final_letter(&self) -> bool {
        let Some(last) = self.before.last() else { return false };
        match last.class() {
            None if words::takes_label(last.text) => {
                has_main_verb(self.before) || (self.before.len() > 2 && starts_clause(self.following()))
            }
            None => last.is_lower_case() && !is_verb(last) && self.parts_two_clauses(),
            Some(Class::Article | Class::Auxiliary) => self.parts_two_clauses(),
            Some(_) => false,
        }
    }

    /// Not so in "At 5 a.m. Ann left", "at 3 p.m. Monday" or "at 2 p.m. New York time".
    fn is_final_time(&self) -> bool {
        let fronted = self.before.len() <= 4 && self.before.first().and_then(Word::class) == Some(Class::Preposition);
        let zone = self.rest.iter().find(|word| !word.is_capitalised()).is_some_and(|word| word.text == "time");
        !(fronted || zone || words::qualifies_time(self.opener().text))
    }

    fn after_ellipsis(&self) -> bool {
        let (next, opener) = (&self.rest[0], self.opener());
        // "I" has its capital anywhere, and of four dots one is a period.
        let uncertain = self.stop.len() == 3 && opener.text == "I";
        !self.before.is_empty() && !next.is_attached() && opener.is_capitalised() && !uncertain
    }

    /// After an exclamation mark, a question mark, or the stop of another script.
    fn after_exclamation(&self) -> bool {
        let next = &self.rest[0];
        if self.is_closed() {
            return !self.opener().is_lower_case() && self.speech_verb().is_none();
        }
        if !next.is_lower_case() || !self.trailing.is_empty() || !matches!(self.stop[0].text, "!" | "?") {
            return true;
        }
        let is_tag = self.rest.get(1).is_some_and(|verb| words::is_reporting_verb(verb.text))
            && self.rest.get(2).is_some_and(|word| matches!(word.text, "." | ","));
        !(self.writer_capitalises() && (is_tag || self.ends_title()))
    }

    /// Whether the mark is part of a name or a title, as in "on Jeopardy! last spring".
    fn ends_title(&self) -> bool {
        let next = &self.rest[0];
        self.last_word().is_some_and(|word| word.is_title_case() && (word.class().is_none() || self.before.len() > 1))
            && match next.class() {
                Some(Class::Preposition) => true,
                Some(Class::Auxiliary) => self.stop[0].text == "!",
                Some(Class::Conjunction) => matches!(next.text, "and" | "or"),
                Some(Class::Pronoun | Class::Interjection | Class::Article) => false,
                _ if self.before.len() == 1 => is_verb(next),
                // A greeting may end in a name too, but has no verb and no more words.
                _ => self.before.len() > 2 && (self.stop[0].text == "!" || is_verb(next)),
            }
    }

    /// Where the verb is, if the words after a quotation say who spoke: "Nadia muttered", "Mr. Hale said".
    fn speech_verb(&self) -> Option<usize> {
        let verb = self.rest.iter().take(4).position(|word| !word.is_capitalised())?;
        let speaker = &self.rest[0];
        let listed = |at: usize| self.rest.get(at).is_some_and(|word| words::is_reporting_verb(word.text));
        if verb == 0 || !self.trailing.last()?.is_quote() || !matches!(speaker.class(), None | Some(Class::Pronoun)) {
            return None;
        }
        // Nearly any verb can report speech, and then it has no object.
        let bare =
            self.rest.get(verb + 1).is_none_or(|word| matches!(word.text, "." | ",") || word.text.ends_with("ly"));
        let word = self.rest[verb].text;
        let unlisted = bare
            && word.ends_with("ed")
            && !words::is_gesture(word)
            && (speaker.class().is_none() || speaker.text == "I");
        (listed(verb) || unlisted).then_some(verb)
    }
}

/// Whether `word` looks like a finite verb.
fn is_verb(word: &Word) -> bool {
    word.is_lower_case()
        && (word.class() == Some(Class::Auxiliary)
            || words::is_irregular_past(word.text)
            || (word.text.len() > 3 && word.text.ends_with("ed")))
}

/// Whether the last clause of `words` has its verb, so that a verb which follows must belong to another sentence.
fn has_main_verb(words: &[Word]) -> bool {
    let opens_clause = |word: &Word| {
        matches!(word.text, "," | ";" | ":" | "that" | "who" | "which")
            || word.class() == Some(Class::Conjunction)
            || words::is_reporting_verb(word.text)
    };
    let clause = &words[words.iter().rposition(opens_clause).map_or(0, |at| at + 1)..];
    // In "the paper published by", it is a participle.
    (0..clause.len()).any(|at| is_verb(&clause[at]) && clause.get(at + 1).is_none_or(|next| next.text != "by"))
}

/// Whether `words` start with a one-word subject and its verb.
fn starts_clause(words: &[Word]) -> bool {
    let is_adverb = |word: &Word| word.class() == Some(Class::Adverb) || word.text.ends_with("ly");
    match words {
        [_, adverb, verb, ..] if is_adverb(adverb) => verb.is_lower_case() && (is_verb(verb) || verb.class().is_none()),
        [_, verb, ..] => is_verb(verb),
        _ => false,
    }
}
