//! Names as integers.
//!
//! A feature's name is made of parts, such as `"ub "`, a lexical unit, a space and a lemma. Its [`NameId`] is a
//! polynomial hash of those bytes, so it follows from the parts' own hashes with one multiplication each, and no string
//! is joined. Code that names a feature is generic over [`Name`]: the parser takes an id from it, and the trainer text.

use std::borrow::Cow;
use std::ops::Deref;

/// The polynomial's base. Model files hold ids, so it must never change.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The 64-bit hash that stands for a name: `Σ (byte + 1) · BASE^(its place from the end, from 1)`.
///
/// Names are never compared as text. In a table of 100,000, one look-up in 10¹⁴ finds another name's row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameId(pub u64);

impl NameId {
    /// The id of a whole name.
    #[inline]
    pub fn of(name: &str) -> Self {
        name.extend_id(Self::default())
    }
}

/// A name that is built from the left, usually by [`name!`].
pub trait Name: Default {
    /// The name with one more part.
    fn then(self, part: &(impl Part + ?Sized)) -> Self;
}

impl Name for NameId {
    #[inline]
    fn then(self, part: &(impl Part + ?Sized)) -> Self {
        part.extend_id(self)
    }
}

impl Name for String {
    fn then(self, part: &(impl Part + ?Sized)) -> Self {
        self + part.text()
    }
}

/// A piece of a name.
pub trait Part {
    /// Its text.
    fn text(&self) -> &str;

    /// The id of the name `start` followed by this.
    fn extend_id(&self, start: NameId) -> NameId;
}

impl Part for str {
    fn text(&self) -> &str {
        self
    }

    #[inline]
    fn extend_id(&self, start: NameId) -> NameId {
        NameId(self.bytes().fold(start.0, |hash, byte| hash.wrapping_add(u64::from(byte) + 1).wrapping_mul(BASE)))
    }
}

/// Text that was hashed once, to be a part of many names.
#[derive(Debug, Clone)]
pub struct Term<'a> {
    text: Cow<'a, str>,
    id: NameId,
    /// `BASE` to the power of the text's length.
    shift: u64,
}

impl<'a> Term<'a> {
    /// The empty text.
    pub const EMPTY: &'static Term<'static> = &Term { text: Cow::Borrowed(""), id: NameId(0), shift: 1 };

    /// Hashes a text.
    #[inline]
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        Self { id: NameId::of(&text), shift: BASE.wrapping_pow(text.len() as u32), text }
    }

    /// The id of the text alone.
    pub fn id(&self) -> NameId {
        self.id
    }
}

impl Deref for Term<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Part for Term<'_> {
    fn text(&self) -> &str {
        &self.text
    }

    #[inline]
    fn extend_id(&self, start: NameId) -> NameId {
        NameId(start.0.wrapping_mul(self.shift).wrapping_add(self.id.0))
    }
}

/// Joins [`Part`]s into whichever [`Name`] is wanted.
macro_rules! name {
    ($($part:expr),+) => {{
        let name = Default::default();
        $(let name = $crate::network::vocabulary::Name::then(name, $part);)+
        name
    }};
}
pub(crate) use name;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_depends_on_the_text_and_not_on_its_parts() {
        let (unit, lemma) = (Term::new("give up.v"), Term::new("café"));
        let (id, text): (NameId, String) =
            (name!["ub ", &unit, Term::EMPTY, " ", &lemma], name!["ub ", &unit, " café"]);
        assert_eq!((id, text.as_str()), (NameId::of("ub give up.v café"), "ub give up.v café"));
        assert_ne!(NameId::of("\0a"), NameId::of("a"));
    }

    #[test]
    fn ids_are_those_that_model_files_hold() {
        // (98 · BASE² + 99 · BASE) mod 2⁶⁴
        assert_eq!(NameId::of("ab"), NameId(0xa78d_5a0f_3180_54f1));
    }
}
