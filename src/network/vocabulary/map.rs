//! A hash table that is one flat array.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};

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
pub struct NameMap<V: Pod> {
    slots: Cow<'static, [Slot<V>]>,
    /// How many slots are taken.
    count: usize,
}

/// One slot of a [`NameMap`].
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Slot<V: Pod> {
    id: NameId,
    value: V,
}

impl<V: Pod> NameMap<V> {
    /// An empty map with room for so many names.
    pub fn with_capacity(names: usize) -> Self {
        Self { slots: vec![Slot { id: FREE, value: V::zeroed() }; slots_for(names)].into(), count: 0 }
    }

    /// The first slot from the id's home on that does not hold a lower id.
    #[inline]
    fn position(&self, id: NameId) -> usize {
        let homes = self.slots.len().saturating_sub(OVERFLOW);
        let home = ((u128::from(id.0) * homes as u128) >> 64) as usize;
        home + self.slots[home..].iter().take_while(|slot| { slot.id } < id).count()
    }

    /// The value of a name.
    #[inline]
    pub fn get(&self, id: NameId) -> Option<V> {
        self.slots.get(self.position(id)).filter(|slot| { slot.id } == id).map(|slot| slot.value)
    }

    /// Gives a name a value, in place of any that it had.
    pub fn insert(&mut self, id: NameId, value: V) {
        let at = self.position(id);
        let free = self.slots[at..].iter().position(|slot| { slot.id } == FREE);
        match free {
            _ if self.get(id).is_some() => {}
            Some(distance) if slots_for(self.count + 1) <= self.slots.len() => {
                self.slots.to_mut().copy_within(at..at + distance, at + 1);
                self.count += 1;
            }
            _ => {
                *self = self.with_room_for(self.slots.len() + 1);
                return self.insert(id, value);
            }
        }
        self.slots.to_mut()[at] = Slot { id, value };
    }

    /// Every name with its value, in the order of their ids.
    fn iter(&self) -> impl Iterator<Item = (NameId, V)> {
        self.slots.iter().map(|slot| (slot.id, slot.value)).filter(|&(id, _)| id != FREE)
    }

    fn with_room_for(&self, names: usize) -> Self {
        let mut map = Self::with_capacity(names);
        self.iter().for_each(|(id, value)| map.insert(id, value));
        map
    }
}

/// Of a name's values, the last stays.
impl<V: Pod> FromIterator<(NameId, V)> for NameMap<V> {
    fn from_iter<I: IntoIterator<Item = (NameId, V)>>(pairs: I) -> Self {
        let pairs: Vec<_> = pairs.into_iter().collect();
        let mut map = Self::with_capacity(pairs.len());
        pairs.into_iter().for_each(|(id, value)| map.insert(id, value));
        map
    }
}

/// A map is at most two thirds full, which keeps searches to about two slots.
fn slots_for(names: usize) -> usize {
    names + names / 2 + OVERFLOW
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
