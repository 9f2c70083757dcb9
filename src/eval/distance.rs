//! How far apart two frames, or two elements, are over FrameNet's relations: the basis of partial credit.

use foldhash::{HashMap, HashSet};

use crate::framenet::Ontology;

/// Frames that are more relations apart than this earn nothing.
const FARTHEST: u8 = 9;
/// A pointer for readers, which says nothing about meaning.
const IGNORED: &str = "See_also";

/// A frame's name, and for an element its name too.
type Node<'a> = (&'a str, Option<&'a str>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Distance {
    /// The length of a shortest path.
    pub steps: u8,
    /// The number of last edges on shortest paths.
    pub paths: u32,
}

impl Distance {
    pub(super) const SAME: Self = Self { steps: 0, paths: 1 };
}

/// An undirected multigraph: two relations between the same frames are two edges.
pub(super) struct Relations<'a>(HashMap<Node<'a>, Vec<Node<'a>>>);

impl<'a> Relations<'a> {
    pub(super) fn new(ontology: &'a Ontology) -> Self {
        let mut neighbours = HashMap::<_, Vec<_>>::default();
        for relation in ontology.relations().iter().filter(|relation| relation.kind != IGNORED) {
            let mappings = relation.mappings.iter().map(|(above, below)| (Some(above.as_str()), Some(below.as_str())));
            for (above, below) in mappings.chain([(None, None)]) {
                let (parent, child) = ((relation.parent.as_str(), above), (relation.child.as_str(), below));
                neighbours.entry(parent).or_default().push(child);
                neighbours.entry(child).or_default().push(parent);
            }
        }
        Self(neighbours)
    }

    pub(super) fn between_frames(&self, gold: &'a str, predicted: &'a str) -> Option<Distance> {
        self.search((gold, None), (predicted, None), FARTHEST)
    }

    /// Each element is its frame's name and its own.
    pub(super) fn between_elements(
        &self,
        gold: (&'a str, &'a str),
        predicted: (&'a str, &'a str),
        farthest: u8,
    ) -> Option<Distance> {
        self.search((gold.0, Some(gold.1)), (predicted.0, Some(predicted.1)), farthest)
    }

    fn search(&self, from: Node<'a>, to: Node<'a>, farthest: u8) -> Option<Distance> {
        if from == to {
            return Some(Distance::SAME);
        }
        let mut seen = HashSet::from_iter([from]);
        let mut frontier = vec![from];
        for steps in 1..=farthest {
            frontier = frontier.iter().filter_map(|node| self.0.get(node)).flatten().copied().collect();
            let paths = frontier.iter().filter(|&&node| node == to).count() as u32;
            if paths > 0 {
                return Some(Distance { steps, paths });
            }
            frontier.retain(|&node| seen.insert(node));
        }
        None
    }
}
