//! The table as a model file's index holds it: with every spelling folded, tokenised and hashed already.
//!
//! It is a sequence of values in postcard's encoding, which takes a third of the room of the arrays themselves, and
//! fills them in one pass. It has no senses of the user's, and no target filter.

use serde::{Deserialize, Serialize};

use super::{LexiconTable, Pattern, Sense, StoredEntry};
use crate::framenet::FrameId;
use crate::network::catalog::Catalog;
use crate::network::vocabulary::{NameId, NameMap, PoolRange};

/// A sense: its unit's name unless that is its list's, its frame, its prior unless that is 0, its points, and whether
/// it is listed.
type IndexedSense<'a> = (Option<&'a str>, u32, Option<f32>, u16, bool);

impl LexiconTable {
    /// The bytes that [`from_index`](Self::from_index) reads.
    pub fn to_index(&self) -> Vec<u8> {
        let mut out = IndexWriter(Vec::new());
        out.put(self.entries.len());
        for entry in self.entries() {
            out.put((entry.key, entry.no_frame));
            self.put_senses(&mut out, entry.key, entry.senses);
        }
        out.put(self.by_unit.iter().count());
        for senses in self.by_unit.iter().map(|(_, senses)| &self.named_senses[senses]) {
            let name = senses.first().map_or("", |sense| self.unit_name(sense));
            out.put(name);
            self.put_senses(&mut out, name, senses);
        }
        out.put(self.by_first_word.iter().count());
        for (word, patterns) in self.by_first_word.iter() {
            out.put((word.0.to_le_bytes(), self.patterns[patterns].len()));
            for pattern in &self.patterns[patterns] {
                let rest = &self.further_words[pattern.rest];
                out.put((pattern.entry, pattern.is_variant, rest.len()));
                rest.iter().for_each(|word| out.put(word.0.to_le_bytes()));
            }
        }
        out.0
    }

    fn put_senses(&self, out: &mut IndexWriter, name: &str, senses: &[Sense]) {
        out.put(senses.len());
        for sense in senses {
            let (unit, prior) = (Some(self.unit_name(sense)).filter(|&unit| unit != name), Some(sense.prior));
            let prior = prior.filter(|&prior| prior != 0.0);
            out.put::<IndexedSense<'_>>((unit, sense.frame.0, prior, sense.points, sense.is_listed));
        }
    }

    /// Reads an index, unless it is damaged or names a frame that the catalog lacks.
    pub fn from_index(bytes: &[u8], catalog: &Catalog, filter: NameMap<f32>) -> Option<Self> {
        let (mut table, index) = (Self { filter, ..Self::default() }, &mut IndexReader(bytes));
        catalog.frames().for_each(|frame| table.add_frame(catalog.name(frame)));
        for _ in 0..index.count()? {
            let (key, no_frame) = index.take()?;
            let key = table.texts.add(key);
            let senses = (0..index.count()?).try_fold(PoolRange::default(), |list, _| {
                let sense = table.take_sense(index, key)?;
                Some(table.senses.append(list, sense))
            })?;
            table.entries.push(StoredEntry { key, senses, no_frame, is_labelled: false });
        }

        let units = index.count()?;
        table.by_unit = NameMap::with_capacity(units);
        for _ in 0..units {
            let name = table.texts.add(index.take()?);
            let senses = (0..index.count()?).try_fold(PoolRange::default(), |list, _| {
                let sense = table.take_sense(index, name)?;
                Some(table.named_senses.append(list, sense))
            })?;
            table.by_unit.insert(NameId::of(&table.texts[name]), senses);
        }

        let words = index.count()?;
        table.by_first_word = NameMap::with_capacity(words);
        for _ in 0..words {
            let word = index.word()?;
            let patterns = (0..index.count()?).try_fold(PoolRange::default(), |list, _| {
                let pattern = table.take_pattern(index)?;
                Some(table.patterns.append(list, pattern))
            })?;
            table.by_first_word.insert(word, patterns);
        }
        index.0.is_empty().then_some(table)
    }

    fn take_sense(&mut self, index: &mut IndexReader<'_>, name: PoolRange) -> Option<Sense> {
        let (unit, frame, prior, points, is_listed): IndexedSense<'_> = index.take()?;
        let (unit, prior) = (unit.map_or(name, |unit| self.texts.add(unit)), prior.unwrap_or(0.0));
        let sense = Sense { unit, frame: FrameId(frame), prior, points, is_listed, is_users: false };
        (sense.frame.index() < self.frame_names.len() && prior.is_finite()).then_some(sense)
    }

    fn take_pattern(&mut self, index: &mut IndexReader<'_>) -> Option<Pattern> {
        let (entry, is_variant) = index.take()?;
        let (count, add) = (index.count()?, |list, _| Some(self.further_words.append(list, index.word()?)));
        let rest = (0..count).try_fold(PoolRange::default(), add)?;
        ((entry as usize) < self.entries.len()).then(|| self.pattern(entry, rest, is_variant))
    }
}

struct IndexWriter(Vec<u8>);

impl IndexWriter {
    fn put<T: Serialize>(&mut self, value: T) {
        self.0 = postcard::to_extend(&value, std::mem::take(&mut self.0)).expect("a plain value can always be encoded");
    }
}

/// What is left to read.
struct IndexReader<'a>(&'a [u8]);

impl<'a> IndexReader<'a> {
    fn take<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let value;
        (value, self.0) = postcard::take_from_bytes(self.0).ok()?;
        Some(value)
    }

    /// How many items follow. Each takes at least a byte.
    fn count(&mut self) -> Option<usize> {
        self.take().filter(|&count| count <= self.0.len())
    }

    fn word(&mut self) -> Option<NameId> {
        self.take().map(u64::from_le_bytes).map(NameId)
    }
}
