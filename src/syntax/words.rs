//! Reads each distinct word once: its spelling, its rows in the model's tables, and its lemmas.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use elsa::FrozenMap;
use foldhash::fast::RandomState;

use super::features;
use super::lemmas::Lemmatizer;
use super::spelling::{self, Case, Spelling};
use super::tags::{Inflection, Tag};
use crate::network::batch::FEATURES;
use crate::network::vocabulary::{NameId, Term, Vocabulary};
use crate::text::normalize;

/// A cache is emptied once it has about this many bytes, which is some 16,000 words.
const CACHE_BYTES: usize = 6 << 20;

/// What a model knows of single words. The default knows none.
#[derive(Debug, Clone, Default)]
pub struct WordTables {
    /// The rows of the word vectors.
    pub vectors: Vocabulary,
    /// The rows of the tagger's feature table.
    pub tagger_features: Vocabulary,
    /// Finds lemmas.
    pub lemmatizer: Lemmatizer,
}

/// A token as the networks read it.
#[derive(Debug)]
pub struct Word {
    /// Its normal form in lower case.
    pub spelling: Spelling,
    /// Its pattern of capitals, digits and marks, such as `Xx` or `d.d`.
    pub shape: Term<'static>,
    /// Its row of the word vectors.
    pub vector: u32,
    /// Its rows of the tagger's feature table.
    pub tagger_rows: [u32; FEATURES],
    case: Case,
    /// For each [`Inflection`] that has been asked for, the lemma, unless that is the word itself.
    lemmas: [OnceCell<Option<Box<Spelling>>>; Inflection::ALL.len()],
    /// The same word in a sentence whose case says nothing.
    caseless: OnceCell<Box<Word>>,
}

impl Word {
    /// `form` is its normal form, with or without its case.
    fn new(spelling: Spelling, form: &str, tables: &WordTables) -> Self {
        let mut word = Self {
            spelling,
            shape: Term::new(spelling::shape(form)),
            vector: 0,
            tagger_rows: [0; FEATURES],
            case: Case::of(form),
            lemmas: Default::default(),
            caseless: OnceCell::new(),
        };
        word.vector = tables.vectors.row(NameId::of(&word.vector_name()));
        word.tagger_rows = features::for_tagger(&word).map(|name| tables.tagger_features.row(name));
        word
    }

    /// The key by which tables list it.
    pub fn key(&self) -> &Term<'static> {
        &self.spelling.key
    }

    /// The name of its word vector. Numbers of one pattern share a vector.
    pub fn vector_name(&self) -> Cow<'_, str> {
        let (key, is_digit) = (&**self.key(), |c: char| c.is_ascii_digit());
        if key.contains(is_digit) { key.replace(is_digit, "0").into() } else { key.into() }
    }
}

/// The words that one thread has met lately, and the tags and lemmas that callers gave.
#[derive(Default)]
pub struct WordCache {
    tables: Arc<WordTables>,
    words: Interned<Word>,
    tags: Interned<Tag>,
    lemmas: Interned<Spelling>,
    /// About how much memory they take.
    bytes: Cell<usize>,
}

/// A map that can grow while its values are borrowed.
type Interned<T> = FrozenMap<Box<str>, Box<T>, RandomState>;

impl WordCache {
    /// An empty cache for one model's tables.
    pub fn new(tables: Arc<WordTables>) -> Self {
        Self { tables, ..Self::default() }
    }

    /// Reads one sentence's tokens. In a sentence in capitals or in a headline, case says nothing, so it is dropped.
    pub fn read<'t>(&self, tokens: impl IntoIterator<Item = &'t str>) -> Vec<&Word> {
        let new_word = |token: &str| {
            let form = normalize(token);
            Word::new(Spelling::of_lower_case(form.to_lowercase()), &form, &self.tables)
        };
        let mut words: Vec<_> = tokens.into_iter().map(|token| self.intern(&self.words, token, new_word)).collect();
        if spelling::is_caseless(words.iter().map(|word| word.case)) {
            for word in &mut words {
                let Word { spelling, caseless, .. } = *word;
                *word =
                    caseless.get_or_init(|| self.keep(Word::new(spelling.clone(), &spelling.text, &self.tables), 0));
            }
        }
        words
    }

    /// A word's lemma, if it is inflected in this way.
    pub fn lemma<'w>(&self, word: &'w Word, inflection: Inflection) -> &'w Spelling {
        let find = || {
            let lemma = self.tables.lemmatizer.lemma(&word.spelling.text, inflection);
            (lemma != word.spelling.text).then(|| self.keep(Spelling::new(&lemma), lemma.len()))
        };
        word.lemmas[inflection as usize].get_or_init(find).as_deref().unwrap_or(&word.spelling)
    }

    /// A tag that a caller gave.
    pub fn given_tag(&self, name: &str) -> &Tag {
        self.intern(&self.tags, name, Tag::new)
    }

    /// A lemma that a caller gave.
    pub fn given_lemma(&self, text: &str) -> &Spelling {
        self.intern(&self.lemmas, text, Spelling::new)
    }

    /// Empties the cache if it has grown too large.
    pub fn trim(&mut self) {
        if self.bytes.get() > CACHE_BYTES {
            *self = Self::new(self.tables.clone());
        }
    }

    fn intern<'c, T>(&self, map: &'c Interned<T>, text: &str, read: impl Fn(&str) -> T) -> &'c T {
        map.get(text).unwrap_or_else(|| map.insert(text.into(), self.keep(read(text), text.len())))
    }

    /// Counts the memory of a value that holds a few copies of a text of this length.
    fn keep<T>(&self, value: T, length: usize) -> Box<T> {
        self.bytes.set(self.bytes.get() + size_of::<T>() + 4 * length.max(32));
        Box::new(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_counts_only_in_ordinary_sentences() {
        let cache = WordCache::default();
        let shapes = |sentence: &str| {
            cache.read(sentence.split(' ')).into_iter().map(|word| &*word.shape).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(shapes("POLICE ARREST TWO"), "x x x");
        assert_eq!(shapes("Police Arrest Two in Raid"), "x x x x x");
        assert_eq!(shapes("Police met Mark and Mary in June , 4.50"), "Xx x Xx x Xx x Xx , d.d");
    }

    #[test]
    fn a_cache_forgets_before_it_grows_without_bound() {
        let mut cache = WordCache::default();
        for number in 0..40_000 {
            cache.read([number.to_string().as_str()]);
            cache.trim();
        }
        assert!((1..20_000).contains(&cache.words.as_mut().len()));
    }
}
