//! The FKG's encoder, equations 1 and 20, which runs once when a model is opened.

use super::kernels::{Dense, Format, Quantised, Rows, add_scaled, pad, padded, tanh};
use super::simd::Isa;
use crate::model::network::{Kid, Matrix};

/// `y` for every node. It is computed in f32, whatever the precision.
///
/// Many nodes share an input, so each relation's weights multiply the distinct inputs, and the sums come after.
pub fn nodes(isa: Isa, kid: &Kid) -> Rows {
    let count = kid.fkg.inputs.len();
    let mut y = Rows::zeros(count, padded(kid.nodes.columns));
    let mut messages = Messages { isa, kid, slots: Vec::new(), inputs: Rows::default(), products: Rows::default() };
    messages.compute(&kid.rgcn_self, 0..count as u32);
    for node in 0..count {
        y[node].copy_from_slice(messages.of(node as u32));
    }
    for (relation, weight) in kid.fkg.relations.iter().zip(&kid.rgcn) {
        messages.compute(weight, relation.columns.iter().copied());
        for node in 0..count {
            let neighbours = relation.neighbours(node);
            for &neighbour in neighbours {
                add_scaled(isa, &mut y[node], 1.0 / neighbours.len() as f32, messages.of(neighbour));
            }
        }
    }
    tanh(isa, y.all_mut());
    y
}

/// One weight's products with the inputs of the nodes that send along it.
struct Messages<'a> {
    isa: Isa,
    kid: &'a Kid,
    /// For each input, its row of `inputs` and `products`, if it is sent.
    slots: Vec<Option<usize>>,
    inputs: Rows,
    products: Rows,
}

impl Messages<'_> {
    fn compute(&mut self, weight: &Matrix, senders: impl Iterator<Item = u32>) {
        let (table, size) = (&self.kid.nodes, [weight.columns]);
        self.slots = vec![None; table.rows];
        self.inputs.reshape(table.rows, padded(weight.columns));
        let mut count = 0;
        for input in senders.map(|node| self.kid.fkg.inputs[node as usize] as usize) {
            if self.slots[input].is_none() {
                pad(table.row(input), &size, &mut self.inputs[count]);
                self.slots[input] = Some(count);
                count += 1;
            }
        }
        self.inputs.reshape(count, padded(weight.columns));
        let format = Format { isa: self.isa, int8: false };
        let layer = Dense::from_rows(format, weight.data.chunks_exact(weight.columns), &size, &size);
        layer.apply(&self.inputs, &mut self.products, &mut Quantised::default());
    }

    fn of(&self, sender: u32) -> &[f32] {
        &self.products[self.slots[self.kid.fkg.inputs[sender as usize] as usize].expect("it was among the senders")]
    }
}
