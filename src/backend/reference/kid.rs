//! KID, as section 4 of Zheng et al. (2022) gives it. Names are the paper's.

use super::layers::{Vector, add, add_scaled, dot, encode, ffn, gcn, join, product, tanh};
use super::{Choice, Chooser, bert};
use crate::Result;
use crate::backend::{Batch, BatchTarget, Decision, MAX_STEPS, Step, StopCheck};
use crate::framenet::FrameId;
use crate::network::{Kid, Vectors};

/// BERT's context for each token of the batch; none without a BERT.
pub fn contexts(kid: &Kid, batch: &Batch, check: StopCheck<'_>) -> Result<Vec<Vector>> {
    kid.bert.as_ref().map_or(Ok(Vec::new()), |bert| bert::contexts_until(bert, &batch.pieces, check))
}

/// Finds one target's frame and arguments. The chooser is asked for the frame, then for each start, end and role.
pub fn parse(
    kid: &Kid,
    vectors: &Vectors,
    batch: &Batch,
    contexts: &[Vector],
    target: &BatchTarget,
    chooser: &mut impl Chooser,
) -> Decision {
    let h = encode_sentence(kid, vectors, batch, contexts, target);
    let pi_t = span(kid, &h, target.first, target.last);

    // Equations 5 and 6, among the frames that the lexicon allows.
    let gamma_t = tanh(ffn(&kid.frame, &pi_t));
    let candidates = batch.candidates_of(target).iter();
    let frame =
        chooser.choose_by_score(candidates.map(|c| (c.frame.0, dot(&node(kid, c.frame.0), &gamma_t) + c.prior)));
    let mut decision = Decision { frame: FrameId(frame.label), probability: frame.probability, ..Decision::default() };

    let roles = kid.fkg.elements_of(decision.frame).chain([kid.fkg.dummy()]);
    let roles: Vec<_> = roles.map(|role| (role, node(kid, role))).collect();
    let mut fsg = vec![join(&pi_t, &node(kid, frame.label))]; // Equation 13.
    let mut free = vec![true; h.len()];

    while fsg.len() <= MAX_STEPS && free.contains(&true) {
        let g = encode_fsg(kid, &fsg);

        // An argument starts on a free token, and ends before the next one that is taken. Unlike the paper's, the
        // second pointer sees where the first one landed.
        let tokens = 0..h.len() as u32;
        let starts = tokens.clone().filter(|&token| free[token as usize]);
        let start = point(&h, &ffn(&kid.start, &g), starts, chooser);
        let ends = tokens.skip(start.label as usize).take_while(|&token| free[token as usize]);
        let end = point(&h, &ffn(&kid.end, &join(&g, &h[start.label as usize])), ends, chooser);

        // Equations 9 and 10, among the frame's elements and the dummy.
        let pi_a = span(kid, &h, start.label, end.label);
        let gamma_a = ffn(&kid.role, &join(&pi_a, &g));
        let role = chooser.choose_by_score(roles.iter().map(|(role, y)| (*role, dot(y, &gamma_a))));

        decision.push(Step {
            start: start.label,
            end: end.label,
            role: role.label,
            start_probability: start.probability,
            end_probability: end.probability,
            role_probability: role.probability,
        });
        if role.label == kid.fkg.dummy() {
            break;
        }
        free[start.label as usize..=end.label as usize].fill(false);
        fsg.push(join(&pi_a, &node(kid, role.label)));
    }
    decision
}

/// Equations 1 and 20: the RGCN's output `y` for one node of the FKG.
fn node(kid: &Kid, node: u32) -> Vector {
    let input = |node: u32| kid.nodes.row(kid.fkg.inputs[node as usize] as usize);
    let mut sum = product(&kid.rgcn_self, input(node));
    for (relation, weight) in kid.fkg.relations.iter().zip(&kid.rgcn) {
        let neighbours = relation.neighbours(node as usize);
        let share = 1.0 / neighbours.len() as f32;
        let mean = neighbours.iter().fold(vec![0.0; weight.columns], |mean, &j| add_scaled(mean, share, input(j)));
        sum = add(sum, &product(weight, &mean));
    }
    tanh(sum)
}

/// Equations 2 and 3: `h = α + β` for each token of the target's sentence.
fn encode_sentence(
    kid: &Kid,
    vectors: &Vectors,
    batch: &Batch,
    contexts: &[Vector],
    target: &BatchTarget,
) -> Vec<Vector> {
    let sentence = target.sentence as usize;
    let alpha = encode(kid.stack(), vectors, batch, contexts, target).pop().unwrap_or_default();
    let tree: Vec<_> = batch.tokens.sentence(sentence).map(|token| batch.tree.neighbours(token)).collect();
    let beta = gcn(&kid.gcn, &alpha, &tree);
    alpha.into_iter().zip(&beta).map(|(alpha, beta)| add(alpha, beta)).collect()
}

/// Equation 4: `Q(i, j)`, the vector of the span from token `i` to token `j`.
fn span(kid: &Kid, h: &[Vector], i: u32, j: u32) -> Vector {
    let (h_i, h_j) = (&h[i as usize], &h[j as usize]);
    ffn(&kid.span, &join(&add_scaled(h_j.clone(), -1.0, h_i), &add(h_j.clone(), h_i)))
}

/// Equations 11 and 12: `g`, for the star whose centre is the target's node and whose leaves are the arguments'.
fn encode_fsg(kid: &Kid, nodes: &[Vector]) -> Vector {
    let all = 0..nodes.len() as u32;
    let star: Vec<Vec<u32>> = all.clone().map(|j| if j == 0 { all.clone().collect() } else { vec![0, j] }).collect();
    let z = gcn(&kid.fsg, nodes, &star.iter().map(Vec::as_slice).collect::<Vec<_>>());
    (0..z[0].len()).map(|unit| z.iter().map(|z| z[unit]).fold(f32::NEG_INFINITY, f32::max)).collect()
}

/// Equation 8: pointer attention over the `allowed` tokens.
fn point(h: &[Vector], rho: &[f32], allowed: impl Iterator<Item = u32>, chooser: &mut impl Chooser) -> Choice {
    chooser.choose_by_score(allowed.map(|token| (token, dot(&h[token as usize], rho))))
}
