//! The macroroles of the user's own frames, and whether their nouns are events.

use foldhash::HashMap;

use super::macroroles::{self, RoleCandidate, RoleCandidates};
use super::nouns;
use crate::Macrorole;

/// What the rules know of the frames in a frames file. All others are looked up in `data/`.
#[derive(Debug, Clone, Default)]
pub struct UserRoles(HashMap<String, UserFrame>);

#[derive(Debug, Clone, Default)]
struct UserFrame {
    actors: Vec<RoleCandidate>,
    undergoers: Vec<RoleCandidate>,
    has_event_nouns: bool,
}

/// A frame that a new one is like, and the elements that correspond: that frame's, then the new one's.
pub type Likeness<'a> = (&'a str, &'a [(String, String)]);

impl UserRoles {
    /// Adds a frame. Its elements stand where those that they map to stand in the table, behind any that are `named`.
    pub fn add(&mut self, name: &str, like: &[Likeness<'_>], named: &[(&str, Macrorole)]) {
        let side = |macrorole: Macrorole| {
            let own = named.iter().filter(|(_, own)| *own == macrorole).map(|(name, _)| RoleCandidate::named(name));
            let mut candidates: Vec<_> = own.collect();
            for (frame, mappings) in like {
                for candidate in self.candidates(frame, "").map_or(&[][..], |all| all.of(macrorole)) {
                    let mapped = mappings.iter().filter(|(theirs, _)| *theirs == candidate.name);
                    let free = mapped.filter(|(_, ours)| named.iter().all(|(name, _)| name != ours));
                    candidates.extend(free.map(|(_, ours)| RoleCandidate { name: ours.clone().into(), ..*candidate }));
                }
            }
            candidates
        };
        let frame = UserFrame {
            actors: side(Macrorole::Actor),
            undergoers: side(Macrorole::Undergoer),
            has_event_nouns: !named.is_empty() || like.iter().any(|(frame, _)| self.has_event_nouns(frame)),
        };
        self.0.insert(name.to_owned(), frame);
    }

    /// The macroroles that an element of a frame may have, depending on the sentence.
    pub fn macroroles(&self, frame: &str, element: &str) -> impl Iterator<Item = Macrorole> {
        let candidates = self.candidates(frame, "");
        let lists = move |macrorole: &Macrorole| {
            candidates.is_some_and(|all| all.of(*macrorole).iter().any(|candidate| candidate.name == element))
        };
        [Macrorole::Actor, Macrorole::Undergoer].into_iter().filter(lists)
    }

    pub(super) fn candidates(&self, frame: &str, unit: &str) -> Option<RoleCandidates<'_>> {
        let Some(UserFrame { actors, undergoers, .. }) = self.0.get(frame) else {
            return macroroles::candidates(frame, unit);
        };
        (actors.len() + undergoers.len() > 0).then_some(RoleCandidates { actors, undergoers })
    }

    pub(super) fn has_event_nouns(&self, frame: &str) -> bool {
        self.0.get(frame).map_or_else(|| nouns::has_event_nouns(frame), |own| own.has_event_nouns)
    }
}
