//! Names the SegRNN's pipelined features: what a dependency tree or a phrase tree says of each span.
//!
//! A span hangs from a *node*: its head word, or the lowest phrase around it. What depends on the target depends only
//! on that node, so a target has one path for each node, and not one for each span.

use std::ops::Range;

use serde::Serialize;

use super::Analysis;
use super::phrases::{PhraseId, Phrases};
use crate::network::batch::{PATH_STEPS, Spans};
use crate::network::vocabulary::{Name, name};

/// What the syntax says of one span, whatever the target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SpanNames<N> {
    /// Its place among a target's paths.
    pub node: usize,
    /// Its head's label and how many of its tokens have their heads outside it, or whether it is a phrase and which.
    pub features: [N; 2],
}

/// The way from a target to a node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PathNames<N> {
    /// The head word, or the label of the lowest phrase over both.
    pub feature: N,
    /// The labels on the way up (`<`), at the top (`=`) and down (`>`), and then `end`. A long path loses its middle.
    pub steps: [N; PATH_STEPS],
}

/// The features of each span of a window of tokens, in the order of [`Spans::iter`]; none if the sentence brought no syntax.
pub fn spans<N: Name>(sentence: &Analysis<'_>, window: Range<usize>, longest_span: usize) -> Vec<SpanNames<N>> {
    let spans =
        Spans::new(window.len(), longest_span).iter().map(|span| window.start + span.start..window.start + span.end);
    if let Some(labels) = &sentence.given.deprels {
        let heads = sentence.tree.heads();
        let describe = |span: Range<usize>| {
            let outgoing = span.clone().filter(|&token| heads[token].is_none_or(|head| !span.contains(&head)));
            let node = outgoing.clone().min_by_key(|&token| sentence.tree.depth(token)).unwrap_or(span.start);
            let features = [name!["label=", &*labels[node]], name!["out=", &*outgoing.count().to_string()]];
            SpanNames { node: node - window.start, features }
        };
        spans.map(describe).collect()
    } else if let Some(phrases) = &sentence.given.phrases {
        let nodes = phrases.lowest(window.clone());
        let describe = |span: Range<usize>| {
            let (around, label) = (phrases.around(span.clone()), phrases.label_of(span));
            let features = [
                name!["phrase=", if label.is_some() { "true" } else { "false" }],
                name!["type=", label.unwrap_or_default()],
            ];
            SpanNames { node: nodes.partition_point(|&node| node < around), features }
        };
        spans.map(describe).collect()
    } else {
        Vec::new()
    }
}

/// The path to each node of a window from a target, whose tokens ascend; none if the sentence brought no syntax.
pub fn paths<N: Name>(sentence: &Analysis<'_>, window: Range<usize>, target: &[usize]) -> Vec<PathNames<N>> {
    if let Some(labels) = &sentence.given.deprels {
        let anchor = sentence.tree.anchor(target.iter().copied());
        window.map(|word| to_word(sentence, labels, anchor, word)).collect()
    } else if let Some(phrases) = &sentence.given.phrases {
        let target = target[0]..target[target.len() - 1] + 1;
        phrases.lowest(window).into_iter().map(|phrase| to_phrase(phrases, target.clone(), phrase)).collect()
    } else {
        Vec::new()
    }
}

fn to_word<N: Name>(sentence: &Analysis<'_>, labels: &[String], anchor: usize, word: usize) -> PathNames<N> {
    let [mut up, mut down] = [anchor, word].map(|token| sentence.tree.ancestors(token).collect::<Vec<_>>());
    while !up.is_empty() && up.last() == down.last() {
        up.pop();
        down.pop();
    }
    let steps = up.iter().map(|&token| ("<", token)).chain(down.iter().rev().map(|&token| (">", token)));
    let steps: Vec<_> = steps.map(|(way, token)| (way, labels[token].as_str())).collect();
    PathNames { feature: name!["head=", &sentence.lemmas[word].key], steps: fit(&steps) }
}

fn to_phrase<N: Name>(phrases: &Phrases, target: Range<usize>, phrase: PhraseId) -> PathNames<N> {
    let path = phrases.path(phrases.around(target.clone()), phrase);
    let top = (0..path.len()).min_by_key(|&at| path[at]).unwrap_or_default();
    let way = |at: usize| ["<", "=", ">"][usize::from(at >= top) + usize::from(at > top)];
    let steps: Vec<_> = path.iter().enumerate().map(|(at, &phrase)| (way(at), phrases.label(phrase))).collect();
    let ancestor = phrases.common_ancestor(target, phrases.tokens(phrase));
    PathNames { feature: name!["ancestor=", phrases.label(ancestor)], steps: fit(&steps) }
}

fn fit<N: Name>(steps: &[(&str, &str)]) -> [N; PATH_STEPS] {
    let middle = steps.len().saturating_sub(PATH_STEPS);
    std::array::from_fn(|at| match steps.get(if at < PATH_STEPS / 2 { at } else { at + middle }) {
        Some(&(way, label)) => name![way, label],
        None => name!["end"],
    })
}
