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
        | "mt" | "vs" | "v" | "cf" | "viz" | "e.g" | "i.e" | "eg" | "ie" | "approx" | "attn" | "p.s"
        => Abbreviation::Leading,
        "inc" | "corp" | "co" | "ltd" | "bros" | "dept" | "univ" | "assn" | "govt" | "jr" | "sr" | "esq" | "etc"
        | "ect" | "st" | "ave" | "blvd" | "rd" | "ft" | "jan" | "feb" | "apr" | "aug" | "sep" | "sept" | "oct"
        | "nov" | "dec" | "tues" | "thurs" | "calif" | "fla" | "ariz" | "colo" | "conn" | "mich" | "minn" | "okla"
        | "tenn" | "wis" | "ph.d" | "misc" | "incl" | "esp" | "lbs" | "oz" | "sq"
        => Abbreviation::Trailing,
        "no" | "nos" | "fig" | "figs" | "vol" | "vols" | "p" | "pp" | "ch" | "chap" | "sec" | "art" | "para" | "eq"
        | "ext" | "tel" | "ca" | "c" | "est" | "apt" | "ste" | "rs" | "mar" | "jun" | "jul" | "ref"
        => Abbreviation::BeforeNumber,
        "gen" | "sen" | "sens" | "rep" | "reps" | "rev" | "det" | "mass" | "ill" | "wash" | "va" | "pa" | "ga" | "md"
        | "ky" | "mon" | "tue" | "wed" | "thu" | "fri" | "sat"
        => Abbreviation::Capitalised,
        _ => return None,
    })
}

/// Whether `word` has a capital that it would have only at the start of a sentence.
#[rustfmt::skip]
pub(super) fn opens_sentence(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && matches!(
        Lower::new(word).as_str(),
        "the" | "a" | "an" | "this" | "that" | "these" | "those" | "there" | "here" | "i" | "he" | "she" | "it"
        | "we" | "they" | "you" | "his" | "her" | "its" | "our" | "their" | "my" | "your" | "but" | "and" | "or"
        | "so" | "yet" | "however" | "then" | "now" | "also" | "still" | "thus" | "meanwhile" | "later" | "if"
        | "when" | "while" | "although" | "though" | "because" | "since" | "as" | "after" | "before" | "in" | "on"
        | "at" | "for" | "with" | "by" | "from" | "to" | "what" | "why" | "how" | "who" | "where" | "which" | "some"
        | "many" | "most" | "all" | "both" | "each" | "no" | "not" | "one" | "is" | "are" | "was" | "do" | "does"
        | "did" | "can" | "could" | "would" | "please" | "thanks" | "thank" | "let"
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
        | "demanded" | "wondered"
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
