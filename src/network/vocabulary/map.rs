//! A hash table that is one flat array.

use super::NameId;

/// The id in a free slot. It is above all others, so it ends a search.
const FREE: NameId = NameId(u64::MAX);

/// The last slots are no id's home, and take what overflows from those before them.
const OVERFLOW: usize = 16;

/// A value for each of some names.
///
/// It is an ordered hash table with linear probing: ids ascend through the slots, and each is at or after its home
/// slot. So a search for a name that is absent, which is the usual case, ends as soon as one that succeeds.
#[derive(Debug, Clone, Default)]
pub struct NameMap<V: Copy> {
    slots: Vec<Slot<V>>,
    /// How many slots are taken.
    count: usize,
}

#[derive(Debug, Clone, Copy)]
#[repr(C, packed(4))]
struct Slot<V: Copy> {
    id: NameId,
    value: V,
}

impl<V: Copy + Default> NameMap<V> {
    /// An empty map with room for so many names.
    pub fn with_capacity(names: usize) -> Self {
        Self { slots: vec![Slot { id: FREE, value: V::default() }; slots_for(names)], count: 0 }
    }

    /// The first slot from the id's home on that does not hold a lower id.
    #[inline]
    fn position(&self, id: NameId) -> usize {
        let homes = self.slots.len().saturating_sub(OVERFLOW);
        let home = ((u128::from(id.0) * homes as u128) >> 64) as usize;
        let is_lower = |slot: &&Slot<V>| { slot.id } < id;
        // Nearly every search ends within these slots. Counting them takes no branch, so searches overlap.
        match self.slots[home..].first_chunk::<4>().map(|nearest| nearest.iter().filter(is_lower).count()) {
            Some(lower @ ..4) => home + lower,
            _ => home + self.slots[home..].iter().take_while(is_lower).count(),
        }
    }

    /// The value of a name.
    #[inline]
    pub fn get(&self, id: NameId) -> Option<V> {
        self.slots.get(self.position(id)).filter(|slot| { slot.id } == id).map(|slot| slot.value)
    }

    /// The value of a name, or the default. Unlike [`get`](Self::get), it takes no branch on whether there is one.
    #[inline]
    pub fn get_or_default(&self, id: NameId) -> V {
        let value = |slot: &Slot<V>| std::hint::select_unpredictable({ slot.id } == id, slot.value, V::default());
        self.slots.get(self.position(id)).map_or(V::default(), value)
    }

    /// Gives a name a value, in place of any that it had.
    pub fn insert(&mut self, id: NameId, value: V) {
        let at = self.position(id);
        if self.slots.get(at).is_none_or(|slot| { slot.id } != id) {
            let free = self.slots[at..].iter().position(|slot| { slot.id } == FREE);
            let Some(distance) = free.filter(|_| slots_for(self.count + 1) <= self.slots.len()) else {
                *self = self.with_room_for(self.slots.len().max(OVERFLOW));
                return self.insert(id, value);
            };
            (at..at + distance).rev().for_each(|slot| self.slots[slot + 1] = self.slots[slot]);
            self.count += 1;
        }
        self.slots[at] = Slot { id, value };
    }

    /// Every name with its value, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (NameId, V)> {
        self.slots.iter().map(|slot| (slot.id, slot.value)).filter(|&(id, _)| id != FREE)
    }

    fn with_room_for(&self, names: usize) -> Self {
        let mut map = Self::with_capacity(names);
        self.iter().for_each(|(id, value)| map.insert(id, value));
        map
    }
}

/// Of a name's values, the last stays.
impl<V: Copy + Default> FromIterator<(NameId, V)> for NameMap<V> {
    fn from_iter<I: IntoIterator<Item = (NameId, V)>>(pairs: I) -> Self {
        let pairs: Vec<_> = pairs.into_iter().collect();
        let mut map = Self::with_capacity(pairs.len());
        pairs.into_iter().for_each(|(id, value)| map.insert(id, value));
        map
    }
}

/// A map is at most half full, which keeps searches short.
fn slots_for(names: usize) -> usize {
    2 * names + OVERFLOW
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_growing_map_finds_what_was_put_in_and_nothing_else() {
        let id = |number: u32| NameId::of(&number.to_string());
        let mut map = NameMap::default();
        assert_eq!(map.get(id(0)), None);
        (0..5000).for_each(|number| map.insert(id(number), number));
        map.insert(id(7), 70);
        assert!((0..10_000).all(|n| map.get(id(n)) == (n < 5000).then_some(if n == 7 { 70 } else { n })));
        assert_eq!(map.iter().count(), 5000);
    }
}
