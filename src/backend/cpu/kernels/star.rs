//! The GCN over the FSG, which is a star, and the maximum over its nodes.
//!
//! The centre hears all leaves, so it needs only their sum. A leaf hears itself and the centre, so the largest of the
//! leaves' outputs comes from the largest of their messages.

use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// Takes one more leaf's `message` into the leaves' `sum` and their maximum, `most`.
pub fn add_leaf(isa: Isa, message: &[f32], sum: &mut [f32], most: &mut [f32]) {
    vectorised!(isa, |simd| {
        for ((sum, most), &message) in simd.view_mut(sum).iter_mut().zip(simd.view_mut(most)).zip(simd.view(message)) {
            (*sum, *most) = (simd.add(*sum, message), simd.max(*most, message));
        }
    });
}

/// Sets `g`, given the centre's message, the sum and the maximum of so many `leaves`' messages, and the bias.
pub fn read_star(isa: Isa, leaves: usize, [centre, sum, most, bias]: [&[f32]; 4], g: &mut [f32]) {
    let degree = (leaves + 1) as f32;
    vectorised!(isa, |simd| {
        let (own, between) = (simd.splat(1.0 / degree), simd.splat(1.0 / (2.0 * degree).sqrt()));
        let (centre, sum, most, bias) = (simd.view(centre), simd.view(sum), simd.view(most), simd.view(bias));
        for (unit, g) in simd.view_mut(g).iter_mut().enumerate() {
            let of_centre = simd.add(simd.mul(own, centre[unit]), simd.mul(between, sum[unit]));
            let of_leaves = simd.add(simd.mul(between, centre[unit]), simd.mul(simd.splat(0.5), most[unit]));
            *g = simd.max(simd.splat(0.0), simd.add(simd.max(of_leaves, of_centre), bias[unit]));
        }
    });
}
