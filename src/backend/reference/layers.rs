//! The textbook layers, over one vector a token.

use crate::backend::{Batch, BatchTarget, Tokens};
use crate::network::{BiLstm, Ffn, Linear, Lstm, Matrix, Stack, Vectors};

pub type Vector = Vec<f32>;

/// Keeps eight running sums, which lets the compiler use vector instructions.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let sums = a.iter().zip(b).fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

/// `a + factor · b`.
pub fn add_scaled(mut a: Vector, factor: f32, b: &[f32]) -> Vector {
    a.iter_mut().zip(b).for_each(|(a, b)| *a += factor * b);
    a
}

pub fn add(a: Vector, b: &[f32]) -> Vector {
    add_scaled(a, 1.0, b)
}

/// The paper's `⊕`.
pub fn join(a: &[f32], b: &[f32]) -> Vector {
    [a, b].concat()
}

pub fn relu(x: Vector) -> Vector {
    x.into_iter().map(|x| x.max(0.0)).collect()
}

pub fn tanh(x: Vector) -> Vector {
    x.into_iter().map(f32::tanh).collect()
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

pub fn softmax(scores: &[f32]) -> Vector {
    let most = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let total: f32 = scores.iter().map(|score| (score - most).exp()).sum();
    scores.iter().map(|score| (score - most).exp() / total).collect()
}

pub fn product(matrix: &Matrix, x: &[f32]) -> Vector {
    (0..matrix.rows).map(|row| dot(matrix.row(row), x)).collect()
}

pub fn linear(layer: &Linear, x: &[f32]) -> Vector {
    add(product(&layer.weight, x), &layer.bias)
}

pub fn ffn(layers: &Ffn, x: &[f32]) -> Vector {
    linear(&layers.output, &relu(linear(&layers.hidden, x)))
}

/// Each token's word vector, joined with the sum of its features' rows.
pub fn embed(vectors: &Vectors, table: &Matrix, tokens: &Tokens, sentence: usize) -> Vec<Vector> {
    let embedding = |token: usize| {
        let rows = tokens.features[token].map(|feature| table.row(feature as usize));
        vectors.row(tokens.words[token]).chain(rows.into_iter().fold(vec![0.0; table.columns], add)).collect()
    };
    tokens.sentence(sentence).map(embedding).collect()
}

/// Each layer's states for the target's sentence. `contexts` has BERT's for the whole batch, if the stack takes them.
pub fn encode(
    stack: Stack<'_>,
    vectors: &Vectors,
    batch: &Batch,
    contexts: &[Vector],
    target: &BatchTarget,
) -> Vec<Vec<Vector>> {
    let sentence = target.sentence as usize;
    let places: Vec<_> = batch.places_of(target).iter().map(|&place| stack.places.row(place.into())).collect();
    let mut states = embed(vectors, stack.features, &batch.tokens, sentence);
    let mut layers = Vec::new();
    for (depth, layer) in stack.layers.iter().enumerate() {
        if let Some(context) = stack.context.get(depth) {
            let contexts = &contexts[batch.tokens.sentence(sentence)];
            states = states.into_iter().zip(contexts).map(|(x, c)| add(x, &linear(context, c))).collect();
        }
        states = bilstm(layer, &states, (depth == stack.target_layer).then_some(&places));
        layers.push(states.clone());
    }
    layers
}

/// One BiLSTM layer. `shifts`, if given, has a vector for each token that is added to both directions' gates.
pub fn bilstm([forward, backward]: &BiLstm, inputs: &[Vector], shifts: Option<&[&[f32]]>) -> Vec<Vector> {
    let gates = |lstm: &Lstm, first: usize, token: usize| {
        let gates = linear(&lstm.input, &inputs[token]);
        match shifts {
            Some(shifts) => add(gates, &shifts[token][first..]),
            None => gates,
        }
    };
    let tokens = 0..inputs.len();
    let ahead = lstm(forward, tokens.clone().map(|token| gates(forward, 0, token)));
    let behind = lstm(backward, tokens.rev().map(|token| gates(backward, forward.recurrent.rows, token)));
    ahead.iter().zip(behind.iter().rev()).map(|(ahead, behind)| join(ahead, behind)).collect()
}

/// One direction's states, given the input's part of each step's gates.
fn lstm(layer: &Lstm, steps: impl Iterator<Item = Vector>) -> Vec<Vector> {
    let size = layer.recurrent.columns;
    let (mut state, mut cell) = (vec![0.0; size], vec![0.0; size]);
    let step = |gates: Vector| {
        let gates = add(gates, &product(&layer.recurrent, &state));
        for unit in 0..size {
            let [input, forget, update, output] = std::array::from_fn(|gate| gates[gate * size + unit]);
            cell[unit] = sigmoid(forget) * cell[unit] + sigmoid(input) * update.tanh();
            state[unit] = sigmoid(output) * cell[unit].tanh();
        }
        state.clone()
    };
    steps.map(step).collect()
}

/// Equation 19: one GCN layer. Each node is among its own `neighbours`.
pub fn gcn(layer: &Linear, inputs: &[Vector], neighbours: &[&[u32]]) -> Vec<Vector> {
    let messages: Vec<_> = inputs.iter().map(|input| product(&layer.weight, input)).collect();
    let node = |around: &&[u32]| {
        relu(around.iter().fold(layer.bias.clone(), |sum, &j| {
            let degrees = around.len() * neighbours[j as usize].len();
            add_scaled(sum, 1.0 / (degrees as f32).sqrt(), &messages[j as usize])
        }))
    };
    neighbours.iter().map(node).collect()
}
