//! The English words that decide where a token or a sentence ends.

/// A short word in lower case, on the stack, to be matched against the lists here. Other words become "".
pub(super) struct Lower {
    bytes: [u8; 16],
    length: usize,
}

impl Lower {
    pub(super) fn new(word: &str) -> Self {
        let mut lower = Self { bytes: [0; 16], length: 0 };
        if word.len() <= lower.bytes.len() && word.is_ascii() {
            lower.bytes[..word.len()].copy_from_slice(word.as_bytes());
            lower.bytes.make_ascii_lowercase();
            lower.length = word.len();
        }
        lower
    }

    pub(super) fn as_str(&self) -> &str {
        std::str::from_utf8(&self.bytes[..self.length]).unwrap_or_default()
    }
}

/// What the period after a shortened word says about the sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Abbreviation {
    /// Leads on to more, so never ends a sentence: "Dr.", "e.g.".
    Leading,
    /// May end a sentence: "Inc.", "etc.".
    Trailing,
    /// Also an ordinary word, and shortened only before a number: "No. 5".
    BeforeNumber,
    /// Also an ordinary word, and shortened only with a capital: "Gen.", "Mass.".
    Capitalised,
}

/// `word` is without its last period.
#[rustfmt::skip]
pub(super) fn abbreviation(word: &str) -> Option<Abbreviation> {
    Some(match Lower::new(word).as_str() {
        "mr" | "mrs" | "ms" | "messrs" | "mme" | "dr" | "drs" | "prof" | "hon" | "fr" | "msgr" | "gov" | "pres"
        | "lt" | "col" | "maj" | "capt" | "cpt" | "sgt" | "cpl" | "pvt" | "adm" | "cmdr" | "brig" | "supt" | "insp"
        | "mt" | "vs" | "v" | "cf" | "viz" | "e.g" | "i.e" | "eg" | "ie" | "approx" | "attn" | "p.s" | "ps" | "amb" | "asst"
        | "atty"
        => Abbreviation::Leading,
        "inc" | "corp" | "co" | "ltd" | "bros" | "dept" | "univ" | "assn" | "govt" | "jr" | "sr" | "esq" | "etc"
        | "ect" | "st" | "ave" | "blvd" | "rd" | "ft" | "jan" | "feb" | "apr" | "aug" | "sep" | "sept" | "oct"
        | "nov" | "dec" | "tues" | "thurs" | "calif" | "fla" | "ariz" | "colo" | "conn" | "mich" | "minn" | "okla"
        | "tenn" | "wis" | "ph.d" | "misc" | "incl" | "esp" | "lbs" | "oz" | "sq"
        => Abbreviation::Trailing,
        "al" if word == "al" => Abbreviation::Trailing,
        "no" | "nos" | "fig" | "figs" | "vol" | "vols" | "p" | "pp" | "ch" | "chap" | "sec" | "art" | "para" | "eq"
        | "ext" | "tel" | "ca" | "c" | "est" | "apt" | "ste" | "rs" | "mar" | "jun" | "jul" | "ref"
        => Abbreviation::BeforeNumber,
        "gen" | "sen" | "sens" | "rep" | "reps" | "rev" | "det" | "mass" | "ill" | "wash" | "va" | "pa" | "ga" | "md"
        | "ky" | "mon" | "tue" | "wed" | "thu" | "fri" | "sat"
        => Abbreviation::Capitalised,
        _ => return None,
    })
}

/// The closed classes of English words, none of which are names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Article,
    Determiner,
    /// Also the question words, and "there" and "let".
    Pronoun,
    Preposition,
    Conjunction,
    Auxiliary,
    Adverb,
    Interjection,
}

/// The class of `word`, in any letter case; `None` for nouns, verbs, adjectives and all else.
#[rustfmt::skip]
pub(super) fn class(word: &str) -> Option<Class> {
    Some(match Lower::new(word).as_str() {
        "the" | "a" | "an" | "his" | "her" | "its" | "our" | "their" | "my" | "your" => Class::Article,
        "this" | "that" | "these" | "those" | "some" | "many" | "most" | "all" | "both" | "each" | "no" | "one" | "any"
        | "every" | "few" | "several" | "such" | "another" | "other" | "neither" | "either" | "much"
        => Class::Determiner,
        "i" | "he" | "she" | "it" | "we" | "they" | "you" | "there" | "here" | "what" | "why" | "how" | "who" | "where"
        | "which" | "let" | "nobody" | "nothing" | "none" | "everyone" | "everybody" | "everything" | "someone"
        | "somebody" | "something" | "anyone" | "anybody" | "anything" | "others"
        => Class::Pronoun,
        "in" | "on" | "at" | "for" | "with" | "by" | "from" | "to" | "of" | "after" | "before" | "during" | "despite"
        | "without" | "within" | "under" | "over" | "about" | "among" | "between" | "into" | "through" | "according"
        => Class::Preposition,
        "but" | "and" | "or" | "so" | "yet" | "if" | "when" | "while" | "although" | "though" | "because" | "since"
        | "as" | "unless" | "until" | "whether"
        => Class::Conjunction,
        "is" | "are" | "was" | "were" | "do" | "does" | "did" | "can" | "could" | "would" | "should" | "has" | "have"
        | "had" | "must" | "might"
        => Class::Auxiliary,
        "however" | "then" | "now" | "also" | "still" | "thus" | "meanwhile" | "later" | "not" | "often" | "never"
        | "always" | "sometimes" | "soon" | "instead" | "perhaps" | "maybe" | "even" | "only" | "just" | "therefore"
        | "moreover" | "afterwards" | "finally" | "unfortunately" | "very"
        => Class::Adverb,
        "please" | "thanks" | "thank" | "yes" | "oh" | "sorry" | "hello" | "hi" | "okay" => Class::Interjection,
        _ => return None,
    })
}

/// Whether `word` has a capital that it would have only at the start of a sentence.
pub(super) fn opens_sentence(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && class(word).is_some()
}

/// Whether `word` needs words before it, even in chat.
pub(super) fn never_opens_sentence(word: &str) -> bool {
    matches!(word, "of" | "than" | "per" | "into")
}

/// Whether English has no word that is spelled like the short `word`: it has no vowel, as "tbsp", or ends in
/// consonants that end no word, as "intl". Acronyms in capitals do not count.
pub(super) fn is_unpronounceable(word: &str) -> bool {
    let lower = Lower::new(word);
    let is_vowel = |c: char| "aeiouy".contains(c);
    let ends_badly = match lower.as_str().trim_end_matches('s').as_bytes() {
        [.., before, last] if !is_vowel(char::from(*before)) && before != last => match last {
            b'l' => !b"rw".contains(before),
            b'r' | b'w' | b'v' | b'j' | b'q' => true,
            b'g' => !b"nr".contains(before),
            b'd' => !b"lnrw".contains(before),
            _ => false,
        },
        _ => false,
    };
    word.len() >= 2 && word.ends_with(char::is_lowercase) && (ends_badly || !lower.as_str().contains(is_vowel))
}

/// Whether `word` spells a sound, as "Hmm" and "Psst" do with a doubled letter.
pub(super) fn is_sound(word: &str) -> bool {
    word.as_bytes().windows(2).any(|pair| pair[0].eq_ignore_ascii_case(&pair[1]))
}

/// Whether `word` may be the start of a longer one. Those are cut after a consonant, and have no inflection.
pub(super) fn may_be_truncated(word: &str) -> bool {
    word.len() <= 5 && !word.ends_with(['a', 'e', 'i', 'o', 'u', 'y', 's']) && !word.ends_with("ing")
}

/// Whether a letter or a number after `word` is its label, as in "plan B" and "step 2".
#[rustfmt::skip]
pub(super) fn takes_label(word: &str) -> bool {
    matches!(
        Lower::new(word).as_str(),
        "plan" | "option" | "type" | "grade" | "class" | "group" | "category" | "level" | "phase" | "stage" | "step"
        | "item" | "number" | "point" | "part" | "page" | "chapter" | "section" | "table" | "figure" | "appendix"
        | "annex" | "exhibit" | "schedule" | "column" | "row" | "letter" | "size" | "model" | "series" | "version"
        | "room" | "gate" | "block" | "building" | "terminal" | "platform" | "vitamin" | "hepatitis" | "generation"
        | "war"
    )
}

/// Whether the abbreviation `word`, without its period, is the last word of a name: "Inc.", "Jr.", "et al.".
pub(super) fn ends_phrase(word: &str) -> bool {
    matches!(Lower::new(word).as_str(), "al" | "inc" | "corp" | "co" | "ltd" | "jr" | "sr" | "ave" | "blvd" | "rd")
}

pub(super) fn is_time_of_day(word: &str) -> bool {
    matches!(Lower::new(word).as_str(), "a.m." | "p.m." | "am" | "pm")
}

/// Whether the capitalised `word` may go on from a time of day: a day, a month or a time zone.
#[rustfmt::skip]
pub(super) fn qualifies_time(word: &str) -> bool {
    let lower = Lower::new(word);
    let lower = lower.as_str();
    !word.contains(char::is_lowercase)
        || lower.trim_end_matches('s').ends_with("day")
        || lower.strip_suffix('.').is_some_and(|short| abbreviation(short) != Some(Abbreviation::Leading))
        || matches!(
            lower,
            "january" | "february" | "march" | "april" | "may" | "june" | "july" | "august" | "september" | "october"
            | "november" | "december" | "eastern" | "central" | "mountain" | "pacific"
        )
}

/// Whether `word` is one of the commonest past tenses that do not end in "ed".
#[rustfmt::skip]
pub(super) fn is_irregular_past(word: &str) -> bool {
    matches!(
        Lower::new(word).as_str(),
        "said" | "went" | "came" | "got" | "took" | "gave" | "saw" | "made" | "met" | "left" | "found" | "knew" | "told"
        | "thought" | "became" | "began" | "wrote" | "ran" | "fell" | "rose" | "grew" | "won" | "lost" | "bought"
        | "sold" | "paid" | "chose" | "fought" | "flew" | "spoke" | "felt" | "kept" | "will"
    )
}

/// Whether `word` keeps the hyphen after it, as in "e-mail" and "anti-war".
#[rustfmt::skip]
pub(super) fn is_prefix(word: &str) -> bool {
    matches!(
        Lower::new(word).as_str(),
        "e" | "x" | "u" | "anti" | "bi" | "co" | "counter" | "cyber" | "de" | "eco" | "ex" | "extra" | "hyper"
        | "inter" | "intra" | "macro" | "mega" | "micro" | "mid" | "mini" | "mis" | "multi" | "neo" | "non" | "pan"
        | "post" | "pre" | "pro" | "pseudo" | "quasi" | "re" | "semi" | "sub" | "super" | "trans" | "tri" | "ultra"
        | "un" | "uni" | "vice"
    )
}

/// Whether `word` is likelier the first half of a compound, as in "well-known", than a word's first syllables.
#[rustfmt::skip]
pub(super) fn starts_compound(word: &str) -> bool {
    matches!(
        Lower::new(word).as_str(),
        "well" | "self" | "half" | "long" | "short" | "high" | "low" | "full" | "first" | "second" | "third" | "best"
        | "year" | "one" | "two" | "three" | "five" | "twenty" | "thirty" | "forty" | "fifty" | "sixty" | "seventy"
        | "eighty" | "ninety"
    )
}

/// Whether `mark`, straight after `word` and a period, is the number of a footnote, as in "memory.12".
pub(super) fn is_footnote(word: &str, mark: &str) -> bool {
    let after_word = word.len() >= 2 && word.chars().all(char::is_alphabetic);
    let raised = !mark.is_ascii();
    mark.chars().all(char::is_numeric) && (raised || (after_word && mark.len() <= 3 && !mark.starts_with('0')))
}

/// Whether `word` is a token of its own straight after a number, as in "5pm" and "10km".
#[rustfmt::skip]
pub(super) fn is_unit(word: &str) -> bool {
    matches!(
        Lower::new(word).as_str(),
        "am" | "pm" | "k" | "m" | "bn" | "km" | "cm" | "mm" | "ft" | "mph" | "kg" | "mg" | "lb" | "lbs" | "oz" | "ml"
        | "kb" | "mb" | "gb" | "min" | "mins" | "minutes" | "hr" | "hrs" | "hours" | "days" | "weeks" | "months"
        | "yr" | "yrs" | "years" | "million" | "billion"
    )
}

/// Whether `word` is a token of its own after an apostrophe, as in "Tom's" and "we've".
pub(super) fn is_clitic(word: &str) -> bool {
    matches!(Lower::new(word).as_str(), "s" | "m" | "d" | "re" | "ve" | "ll" | "em")
}

/// The length of the first token, where `word` is two written as one: "cannot", "gonna", "dont".
#[rustfmt::skip]
pub(super) fn fused(word: &str) -> Option<usize> {
    match Lower::new(word).as_str() {
        "cannot" | "gonna" | "wanna" | "gotta" | "outta" | "lemme" | "gimme" => Some(3),
        "dont" | "doesnt" | "didnt" | "cant" | "wont" | "isnt" | "arent" | "wasnt" | "werent" | "hasnt" | "havent"
        | "hadnt" | "couldnt" | "wouldnt" | "shouldnt" | "aint" | "ive" | "youre" | "theyre" | "youve" | "theyve"
        => Some(word.len() - 2),
        "thats" | "whats" | "theres" | "hes" | "shes" => Some(word.len() - 1),
        "im" if word != "IM" => Some(1),
        _ => None,
    }
}

/// Whether `word` says who spoke, after a quotation.
#[rustfmt::skip]
pub(super) fn is_reporting_verb(word: &str) -> bool {
    matches!(
        Lower::new(word).as_str(),
        "said" | "says" | "asked" | "asks" | "replied" | "cried" | "shouted" | "yelled" | "whispered" | "exclaimed"
        | "demanded" | "wondered" | "muttered" | "murmured" | "called" | "screamed" | "answered" | "added" | "told"
        | "thought" | "wrote" | "began" | "snapped" | "hissed"
    )
}

/// Whether `word` is what a listener does between two speeches, and so reports neither.
#[rustfmt::skip]
pub(super) fn is_gesture(word: &str) -> bool {
    matches!(
        word,
        "nodded" | "shrugged" | "smiled" | "grinned" | "frowned" | "blinked" | "blushed" | "stared" | "turned"
        | "paused" | "stopped" | "waited" | "hesitated"
    )
}

/// How likely a clause is to start at `word`, from 0 to 3, in text without punctuation.
pub(super) fn opens_clause(word: &str) -> u8 {
    match Lower::new(word).as_str() {
        "but" | "so" | "okay" | "anyway" | "however" => 3,
        "and" | "then" | "because" | "when" | "if" | "although" | "um" | "uh" => 2,
        "i" | "we" | "he" | "she" | "they" => 1,
        _ => 0,
    }
}
