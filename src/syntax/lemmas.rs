//! Dictionary forms, from a word and its tag.

use foldhash::HashMap;

use super::spelling::fold;
use crate::network::vocabulary::Vocabulary;

/// A tag of each class that inflects. Any lemma that a word can get, it gets under one of these, or it is the word.
pub const INFLECTED_TAGS: [&str; 5] = ["NNS", "VBD", "JJR", "MD", "RBR"];

/// Undoes inflection by a table of irregular forms, then by rules whose result is a known word.
#[derive(Debug, Clone, Default)]
pub struct Lemmatizer {
    /// From `"v went"` to `"go"`. The classes are `n`, `v` and `a`.
    irregular: HashMap<String, String>,
    /// Entries such as `"v go"`, folded.
    known: Vocabulary,
}

impl Lemmatizer {
    /// Reads lines such as `v went go` and `v go`.
    pub fn new<'a>(irregular: impl Iterator<Item = &'a str>, known: impl Iterator<Item = &'a str>) -> Self {
        Self {
            irregular: irregular.filter_map(|line| line.rsplit_once(' ')).map(|(a, b)| (a.into(), b.into())).collect(),
            known: Vocabulary::new(known),
        }
    }

    /// Makes a word of class `n`, `v` or `a` a possible result of the rules.
    pub fn learn(&mut self, class: &str, word: &str) {
        self.known.push(&[class, " ", &fold(word)].concat());
    }

    /// The lemma of a lower-case word.
    pub fn lemma(&self, word: &str, tag: &str) -> String {
        let class = match tag {
            "NNS" | "NNPS" => "n",
            "VBD" | "VBG" | "VBN" | "VBZ" => "v",
            "JJR" | "JJS" | "RBR" | "RBS" => "a",
            _ => "",
        };
        if let Some(lemma) = contraction(word, tag) {
            return lemma.into();
        }
        if class.is_empty() {
            return word.into();
        }
        if let Some(lemma) = self.irregular.get(&[class, " ", word].concat()) {
            return lemma.clone();
        }
        let is_known = |lemma: &str| self.known.find(&[class, " ", &fold(lemma)].concat()).is_some();
        let mut stems = stems(word, class);
        match stems.iter().position(|stem| is_known(stem)) {
            Some(found) => stems.swap_remove(found),
            None if is_known(word) || class == "a" => word.into(),
            None => stems.into_iter().next().unwrap_or_else(|| word.into()),
        }
    }
}

fn contraction(word: &str, tag: &str) -> Option<&'static str> {
    let verb = tag.starts_with('V');
    Some(match word {
        "n't" => "not",
        "am" | "are" | "'m" | "'re" | "'s" | "ai" if verb => "be",
        "'ve" => "have",
        "'d" if verb => "have",
        "'d" if tag == "MD" => "would",
        "'ll" => "will",
        "wo" if tag == "MD" => "will",
        "ca" if tag == "MD" => "can",
        "sha" if tag == "MD" => "shall",
        _ => return None,
    })
}

/// What the word could be an inflection of, the likeliest first.
fn stems(word: &str, class: &str) -> Vec<String> {
    let strip = |ending: &str| word.strip_suffix(ending).filter(|stem| !stem.is_empty());
    if let Some(stem) = strip("s").filter(|stem| class != "a" && !stem.ends_with('s')) {
        let without_e = stem.strip_suffix('e');
        let mut stems = vec![stem.to_owned()];
        if let Some(root) = stem.strip_suffix("ie") {
            stems.insert(usize::from(root.len() < 2), format!("{root}y"));
        } else if let Some(root) = without_e {
            let sibilant = ["ss", "x", "zz", "ch", "sh"].iter().any(|ending| root.ends_with(ending));
            stems.insert(usize::from(!sibilant), root.to_owned());
        }
        return stems;
    }
    let endings: &[&str] = match class {
        "n" => return strip("men").map(|stem| format!("{stem}man")).into_iter().collect(),
        "v" => &["ed", "ing"],
        _ => &["er", "est"],
    };
    let Some(stem) = endings.iter().find_map(|ending| strip(ending)) else { return Vec::new() };
    let (plain, with_e) = (stem.to_owned(), format!("{stem}e"));
    let vowel = |letter: &u8| b"aeiou".contains(letter);
    match stem.as_bytes() {
        [.., _, b'i'] if !word.ends_with("ing") => vec![format!("{}y", &stem[..stem.len() - 1]), with_e, plain],
        [.., a, b] if a == b && a.is_ascii_lowercase() && !vowel(a) => {
            let single = stem[..stem.len() - 1].to_owned();
            if b"dflsz".contains(a) { vec![plain, single, with_e] } else { vec![single, plain, with_e] }
        }
        // "hop" would have doubled its consonant, so "hoped" is from "hope".
        [.., a, b, c] if !vowel(a) && vowel(b) && !vowel(c) && !b"wxy".contains(c) => vec![with_e, plain],
        [.., b'c' | b'e' | b'u' | b'v' | b'z'] => vec![with_e, plain],
        _ => vec![plain, with_e],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflection_is_undone_by_table_and_by_rule() {
        let verbs = "hop hope sing singe visit try die add stop agree see realize travel use find found box";
        let mut lemmatizer = Lemmatizer::new(["v went go", "v found find", "n mice mouse"].into_iter(), [].into_iter());
        verbs.split(' ').for_each(|verb| lemmatizer.learn("v", verb));
        ["bus", "house", "city", "movie", "news", "church"].iter().for_each(|noun| lemmatizer.learn("n", noun));
        ["big", "nice", "happy"].iter().for_each(|adjective| lemmatizer.learn("a", adjective));
        let cases = "went VBD go, found VBD find, found VB found, hoped VBD hope, hopping VBG hop, singing VBG sing, \
            visited VBN visit, tried VBD try, tries VBZ try, died VBD die, dies VBZ die, added VBD add, \
            agreed VBD agree, seeing VBG see, realised VBD realise, travelled VBD travel, used VBN use, \
            boxes VBZ box, ghosted VBD ghost, mice NNS mouse, buses NNS bus, houses NNS house, cities NNS city, \
            movies NNS movie, news NNS news, churches NNS church, firemen NNS fireman, bigger JJR big, \
            nicest JJS nice, happier JJR happy, 's VBZ be, 's POS 's, wo MD will, building NN building, ééed VBD éé";
        for case in cases.split(", ") {
            let [word, tag, lemma] = case.split(' ').collect::<Vec<_>>()[..] else { panic!("{case}") };
            assert_eq!(lemmatizer.lemma(word, tag), lemma, "{case}");
        }
    }
}
