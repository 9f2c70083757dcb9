//! Frame identification and the FSG decoder: equations 4 to 13.
//!
//! All targets that have not finished take each step together, so that each layer is one product a step.

use std::ops::Range;

use super::kernels::{Arithmetic, Dense, Rows, add_leaf, choose, read_star, tanh};
use super::layers::{Ffn, Scratch, make_room};
use super::rgcn::Rgcn;
use super::simd::Isa;
use super::workspace::Workspace;
use crate::backend::{Batch, Decision, Limits, MAX_STEPS, Step};
use crate::framenet::FrameId;
use crate::network::Kid;

/// A target that is still being decoded.
struct Live {
    /// Its index in the batch.
    target: usize,
    /// Its rows of `h`.
    rows: Range<usize>,
    /// The step that is being made.
    step: Step,
}

/// What the decoder needs only while it runs. Matrices have a row for each live target, unless they say otherwise.
#[derive(Default)]
pub struct Buffers {
    live: Vec<Live>,
    /// For each row of `h`, whether no argument has it yet.
    free: Vec<bool>,
    /// The input of the next layer, and the output of the last.
    input: Rows,
    output: Rows,
    /// The vector of the last span.
    pi: Rows,
    g: Rows,
    /// For every target: the message of its FSG's centre, and the sum and the maximum of its leaves' messages.
    stars: Rows,
}

/// The decoder, packed.
pub struct Decoder {
    isa: Isa,
    span: Ffn,
    frame: Ffn,
    fsg: Dense,
    fsg_bias: Rows,
    start: Ffn,
    end: Ffn,
    role: Ffn,
    rgcn: Rgcn,
}

impl Decoder {
    /// Packs the decoder.
    pub fn new(arithmetic: Arithmetic, kid: &Kid) -> Self {
        let (hidden, node) = (kid.gcn.bias.len() / 2, kid.nodes.columns);
        Self {
            isa: arithmetic.isa,
            span: Ffn::new(arithmetic, &kid.span, &[hidden; 4], &[node]),
            frame: Ffn::new(arithmetic, &kid.frame, &[node], &[node]),
            fsg: Dense::from_rows(arithmetic, kid.fsg.weight.data.chunks_exact(2 * node), &[node; 2], &[node]),
            fsg_bias: Rows::padded(&kid.fsg.bias, &[node]),
            start: Ffn::new(arithmetic, &kid.start, &[node], &[hidden; 2]),
            end: Ffn::new(arithmetic, &kid.end, &[node, hidden, hidden], &[hidden; 2]),
            role: Ffn::new(arithmetic, &kid.role, &[node; 2], &[node]),
            rgcn: Rgcn::new(arithmetic.isa, kid),
        }
    }

    /// Replaces `out` with a decision for each target, given the `h` that the encoder left in the workspace.
    pub fn decode(&self, batch: &Batch, space: &mut Workspace, out: &mut Vec<Decision>) {
        let Workspace { rows: h, decoder: buffers, scratch, .. } = space;
        buffers.free.clear();
        buffers.free.resize(h.count(), true);
        buffers.stars.reshape(batch.targets.len(), 3 * self.rgcn.size());
        out.clear();
        out.resize(batch.targets.len(), Decision::default());

        let mut run = Run { decoder: self, h, buffers, scratch, out };
        run.identify_frames(batch);
        for arguments in 0..MAX_STEPS {
            if !run.add_nodes() {
                break;
            }
            run.encode_fsg(arguments);
            run.point_at_starts();
            run.point_at_ends();
            run.classify_roles();
        }
    }

    /// Grows the buffers to what batches within `limits` need, and encodes the rest of the FKG.
    pub fn reserve(&self, limits: Limits, space: &mut Workspace) {
        self.rgcn.complete();
        let Workspace { decoder: buffers, scratch, .. } = space;
        let Buffers { live, free, input, output, pi, g, stars } = buffers;
        make_room(live, limits.targets);
        make_room(free, limits.rows);
        for ffn in [&self.span, &self.frame, &self.start, &self.end, &self.role] {
            ffn.reserve(limits.targets, input, output, scratch);
        }
        for (rows, vectors) in [(pi, 1), (g, 1), (stars, 3)] {
            rows.reshape(limits.targets, vectors * self.rgcn.size());
        }
    }

    /// Equation 8: the best of the `allowed` rows of `h`, counted from `first`, and its probability.
    fn point(&self, h: &Rows, rho: &[f32], first: usize, allowed: impl Iterator<Item = usize>) -> (u32, f32) {
        choose(self.isa, rho, allowed.map(|row| ((row - first) as u32, &h[row], 0.0)))
    }
}

/// One batch on its way through the decoder.
struct Run<'a> {
    decoder: &'a Decoder,
    h: &'a Rows,
    buffers: &'a mut Buffers,
    scratch: &'a mut Scratch,
    out: &'a mut [Decision],
}

impl Run<'_> {
    /// Equation 4: sets `pi` to the vector of each step's span.
    fn embed_spans(&mut self) {
        let Buffers { live, input, pi, .. } = self.buffers;
        input.reshape(live.len(), self.decoder.span.inputs());
        for (row, Live { rows, step, .. }) in live.iter().enumerate() {
            let [h_i, h_j] = [step.start, step.end].map(|token| &self.h[rows.start + token as usize]);
            let (differences, sums) = input[row].split_at_mut(h_i.len());
            for ((difference, sum), (h_i, h_j)) in differences.iter_mut().zip(sums).zip(h_i.iter().zip(h_j)) {
                (*difference, *sum) = (h_j - h_i, h_j + h_i);
            }
        }
        self.decoder.span.apply(input, pi, self.scratch);
    }

    /// Equations 5 and 6. A target and its frame stand as a step's span and role, which the FSG treats alike.
    fn identify_frames(&mut self, batch: &Batch) {
        self.buffers.live.clear();
        self.buffers.live.extend(batch.targets.iter().enumerate().map(|(index, target)| Live {
            target: index,
            rows: target.places.start as usize..target.places.end as usize,
            step: Step { start: target.first, end: target.last, ..Step::default() },
        }));
        self.embed_spans();
        let Buffers { live, output: gamma, pi, .. } = self.buffers;
        self.decoder.frame.apply(pi, gamma, self.scratch);
        tanh(self.decoder.isa, gamma.all_mut());
        for Live { target, step, .. } in live {
            let candidates = batch.candidates_of(&batch.targets[*target]).iter();
            let decision = &mut self.out[*target];
            let options = candidates.map(|c| (c.frame.0, self.decoder.rgcn.frame(c.frame), c.prior));
            (step.role, decision.probability) = choose(self.decoder.isa, &gamma[*target], options);
            decision.frame = FrameId(step.role);
        }
    }

    /// Equation 13: drops the targets that have finished, and sets `output` to the message of the others' new nodes.
    /// Says whether any are left. A frame without elements, such as "no frame", is finished before its first step.
    fn add_nodes(&mut self) -> bool {
        let Buffers { live, free, input, output, pi, .. } = self.buffers;
        let decoder = self.decoder;
        input.reshape(live.len(), decoder.fsg.inputs());
        let (mut row, mut kept) = (0, 0);
        live.retain(|Live { target, rows, step }| {
            let (fkg, frame) = (&decoder.rgcn.fkg, self.out[*target].frame);
            let goes_on =
                step.role != fkg.dummy() && !fkg.elements_of(frame).is_empty() && free[rows.clone()].contains(&true);
            if goes_on {
                input.join(kept, [&pi[row], decoder.rgcn.node(frame, step.role)]);
                kept += 1;
            }
            row += 1;
            goes_on
        });
        input.reshape(kept, decoder.fsg.inputs());
        decoder.fsg.apply(input, output, &mut self.scratch.quantised);
        kept > 0
    }

    /// Equations 11 and 12 in closed form: sets `g`, once the new nodes' messages have made so many `leaves`.
    fn encode_fsg(&mut self, leaves: usize) {
        let Buffers { live, output: messages, g, stars, .. } = self.buffers;
        let size = messages.width();
        let bias = &self.decoder.fsg_bias[0][..size];
        g.reshape(live.len(), size);
        for (row, live) in live.iter().enumerate() {
            let (message, g) = (&messages[row][..size], &mut g[row][..size]);
            let (centre, rest) = stars[live.target].split_at_mut(size);
            let (sum, most) = rest[..2 * size].split_at_mut(size);
            if leaves == 0 {
                centre.copy_from_slice(message);
                sum.fill(0.0);
                most.fill(f32::NEG_INFINITY);
            } else {
                add_leaf(self.decoder.isa, message, sum, most);
            }
            read_star(self.decoder.isa, leaves, [centre, sum, most, bias], g);
        }
    }

    /// Equations 7 and 8: an argument starts on a free token.
    fn point_at_starts(&mut self) {
        let Buffers { live, free, output: rho, g, .. } = self.buffers;
        self.decoder.start.apply(g, rho, self.scratch);
        for (row, Live { rows, step, .. }) in live.iter_mut().enumerate() {
            let allowed = rows.clone().filter(|&row| free[row]);
            (step.start, step.start_probability) = self.decoder.point(self.h, &rho[row], rows.start, allowed);
        }
    }

    /// Equations 7 and 8: it ends before the next token that is taken.
    fn point_at_ends(&mut self) {
        let Buffers { live, free, input, output: rho, g, .. } = self.buffers;
        input.reshape(live.len(), self.decoder.end.inputs());
        for (row, Live { rows, step, .. }) in live.iter().enumerate() {
            input.join(row, [&g[row], &self.h[rows.start + step.start as usize]]);
        }
        self.decoder.end.apply(input, rho, self.scratch);
        for (row, Live { rows, step, .. }) in live.iter_mut().enumerate() {
            let allowed = (rows.start + step.start as usize..rows.end).take_while(|&row| free[row]);
            (step.end, step.end_probability) = self.decoder.point(self.h, &rho[row], rows.start, allowed);
        }
    }

    /// Equations 9 and 10, which complete each step.
    fn classify_roles(&mut self) {
        self.embed_spans();
        let Buffers { live, free, input, output: gamma, pi, g, .. } = self.buffers;
        let (decoder, rgcn) = (self.decoder, &self.decoder.rgcn);
        input.reshape(live.len(), decoder.role.inputs());
        (0..live.len()).for_each(|row| input.join(row, [&pi[row], &g[row]]));
        decoder.role.apply(input, gamma, self.scratch);
        for (row, Live { target, rows, step }) in live.iter_mut().enumerate() {
            let decision = &mut self.out[*target];
            let roles = rgcn.fkg.elements_of(decision.frame).chain([rgcn.fkg.dummy()]);
            let options = roles.map(|role| (role, rgcn.node(decision.frame, role), 0.0));
            (step.role, step.role_probability) = choose(decoder.isa, &gamma[row], options);
            decision.steps[decision.step_count as usize] = *step;
            decision.step_count += 1;
            free[rows.clone()][step.start as usize..=step.end as usize].fill(false);
        }
    }
}
