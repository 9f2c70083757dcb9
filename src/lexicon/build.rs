//! Fills the table: from FrameNet, then from the extended lexicon's file, then from the user's frames file.

use super::file::Line;
use super::spellings::{self, UnitWords};
use super::{LexiconTable, Pattern, Sense, StoredEntry, pos_of_unit};
use crate::framenet::{FrameId, LexicalUnit, Ontology};
use crate::network::vocabulary::{NameId, NameMap, name};
use crate::syntax::lemmas::Lemmatizer;

impl LexiconTable {
    /// Indexes an ontology's units. `priors` is keyed by a unit's name, a space and its frame's name.
    pub fn new(ontology: &Ontology, priors: &NameMap<f32>, filter: NameMap<f32>) -> Self {
        let units = ontology.frames().iter().map(|frame| frame.units.len()).sum();
        let (by_first_word, by_unit) = (NameMap::with_capacity(units), NameMap::with_capacity(units));
        let mut table = Self { filter, by_first_word, by_unit, ..Self::default() };
        for (id, frame) in (0..).map(FrameId).zip(ontology.frames()) {
            table.add_frame(&frame.name);
            for unit in &frame.units {
                let prior = priors.get(name![&*unit.name, " ", &*frame.name]).unwrap_or(0.0);
                let entry = table.entry_for_unit(unit);
                let sense = Sense { prior, points: 1, is_listed: true, ..table.new_sense(entry, &unit.name, id) };
                table.sense_or(entry, sense);
                table.add_named(sense);
            }
        }
        table
    }

    /// Learns the name of the ontology's next frame.
    pub fn add_frame(&mut self, name: &str) {
        self.frame_names.push(self.texts.add(name));
    }

    /// Adds a line of the extended lexicon. Lines of one entry, such as `colour.n` and `color.n`, add their points.
    pub fn add_line(&mut self, line: &Line) {
        let entry = self.entry_for(&line.words, line.pos);
        let stored = &mut self.entries[entry as usize];
        if !std::mem::replace(&mut stored.is_labelled, true) {
            self.senses[stored.senses].iter_mut().for_each(|sense| sense.points = 0);
        }
        stored.no_frame = stored.no_frame.saturating_add(line.no_frame);
        let name = [&line.words, ".", line.pos].concat();
        for &(frame, points) in &line.senses {
            let new = self.new_sense(entry, &name, frame);
            let sense = self.sense_or(entry, new);
            sense.points = sense.points.saturating_add(points);
        }
    }

    /// Adds one of the user's units. It displaces its word's model-labelled senses, and starts level with the most
    /// usual of the others.
    pub fn add_users(&mut self, unit: &LexicalUnit, frame: FrameId) {
        let entry = self.entry_for_unit(unit);
        let mut kept = self.entry(entry).senses.to_vec();
        kept.retain(|sense| sense.is_listed || sense.is_users);
        self.entries[entry as usize].senses = self.senses.add(kept);
        let others = self.entry(entry).senses.iter();
        let prior = others.clone().map(|sense| sense.prior).fold(0.0, f32::max);
        let points = others.map(|sense| sense.points).fold(1, u16::max);
        let new = Sense { prior, points, is_users: true, ..self.new_sense(entry, &unit.name, frame) };
        let sense = self.sense_or(entry, new);
        *sense = if sense.is_listed { Sense { points, is_users: true, ..*sense } } else { new };
        let is_listed = sense.is_listed;
        self.add_named(Sense { is_listed, ..new });
    }

    /// Takes a sense away from the unit of this name, and says whether it had it.
    pub fn exclude(&mut self, name: &str, frame: FrameId) -> bool {
        let mut entries = self.numbers_for(&spellings::words_of_name(name));
        entries.retain(|&entry| self.entry(entry).pos() == pos_of_unit(name));
        let mut names = vec![NameId::of(name)];
        for entry in entries {
            let (gone, kept): (Vec<Sense>, _) = self.entry(entry).senses.iter().partition(|sense| sense.frame == frame);
            names.extend(gone.iter().map(|sense| NameId::of(self.unit_name(sense))));
            self.entries[entry as usize].senses = self.senses.add(kept);
        }
        for &name in &names {
            let mut kept = self.named_senses[self.by_unit.get(name).unwrap_or_default()].to_vec();
            kept.retain(|sense| sense.frame != frame);
            self.by_unit.insert(name, self.named_senses.add(kept));
        }
        names.len() > 1
    }

    /// Tells a lemmatizer which words may be inflected in an entry: a verb's first, and the last of any other.
    pub fn teach(&self, lemmatizer: &mut Lemmatizer) {
        lemmatizer.set_lexicon_words(self.entries().filter_map(|entry| {
            let (words, pos) = entry.key.rsplit_once('.')?;
            let word = if pos == "v" { words.split(' ').next()? } else { words.rsplit(' ').next()? };
            Some((pos, word, entry.is_in_framenet()))
        }));
    }

    /// A sense with no points, from no source.
    fn new_sense(&mut self, entry: u32, name: &str, frame: FrameId) -> Sense {
        let StoredEntry { key, senses, .. } = self.entries[entry as usize];
        let mut stored_names = self.senses[senses].iter().map(|sense| sense.unit).chain([key]);
        let stored = stored_names.find(|&text| self.texts[text] == *name);
        let unit = stored.unwrap_or_else(|| self.texts.add(name));
        Sense { unit, frame, prior: 0.0, points: 0, is_listed: false, is_users: false }
    }

    /// The entry's sense in the frame of `new`, which is added if there is none.
    fn sense_or(&mut self, entry: u32, new: Sense) -> &mut Sense {
        let list = &mut self.entries[entry as usize].senses;
        let at = self.senses[*list].iter().take_while(|sense| sense.frame != new.frame).count();
        if at == self.senses[*list].len() {
            *list = self.senses.append(*list, new);
        }
        &mut self.senses[*list][at]
    }

    fn add_named(&mut self, sense: Sense) {
        let name = NameId::of(self.unit_name(&sense));
        let others = self.by_unit.get(name).unwrap_or_default();
        if self.named_senses[others].iter().all(|other| other.frame != sense.frame) {
            self.by_unit.insert(name, self.named_senses.append(others, sense));
        }
    }

    fn entry_for_unit(&mut self, unit: &LexicalUnit) -> u32 {
        let UnitWords { main, other } = UnitWords::of(unit);
        let entry = self.entry_for(&main, pos_of_unit(&unit.name));
        other.iter().flat_map(|words| spellings::exact(words)).for_each(|keys| self.add_pattern(entry, &keys, true));
        entry
    }

    /// The number of the entry of these words, which is added if it is new.
    fn entry_for(&mut self, words: &str, pos: &str) -> u32 {
        let (key, exact) = (spellings::entry_key(words, pos), spellings::exact(words));
        let similar = exact.iter().flat_map(|keys| self.patterns_from(keys[0]));
        if let Some(entry) = similar.map(|pattern| pattern.entry).find(|&entry| self.entry(entry).key == key) {
            return entry;
        }
        let entry = self.entries.len() as u32;
        self.entries.push(StoredEntry { key: self.texts.add(&key), ..StoredEntry::default() });
        exact.iter().for_each(|keys| self.add_pattern(entry, keys, false));
        spellings::variants(words, pos).iter().for_each(|keys| self.add_pattern(entry, keys, true));
        entry
    }

    fn add_pattern(&mut self, entry: u32, keys: &[NameId], is_variant: bool) {
        let is_same = |pattern: &Pattern| pattern.entry == entry && self.further_words[pattern.rest] == keys[1..];
        if !self.patterns_from(keys[0]).iter().any(is_same) {
            let rest = self.further_words.add(keys[1..].to_vec());
            let pattern = self.pattern(entry, rest, is_variant);
            let others = self.by_first_word.get(keys[0]).unwrap_or_default();
            self.by_first_word.insert(keys[0], self.patterns.append(others, pattern));
        }
    }
}
