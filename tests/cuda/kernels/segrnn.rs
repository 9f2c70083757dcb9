//! The SegRNN's own kernels.

use bytemuck::Zeroable;
use half::f16;
use kid::MAX_SENTENCE_TOKENS;
use kid::backend::cuda::kernels::*;
use kid::backend::cuda::layers::Dense;
use kid::backend::cuda::pack;
use kid::backend::reference::lattice::{Lattice, Segment};
use kid::backend::{Candidate, Decision, MAX_STEPS, SpanSyntax, Spans, Step};
use kid::framenet::FrameId;
use kid::network::{Linear, Matrix};

use super::{Fixture, best, dot, on_each_gpu};

const WIDTH: usize = 96;
const SCORER: usize = 64;
/// Each target has this many.
const CANDIDATES: usize = 35;

/// Targets in sentences of these lengths, row after row.
fn targets(lengths: &[usize]) -> Vec<Target> {
    let mut rows = 0;
    let target = |(index, &length): (usize, &usize)| {
        let (row, length) = (rows, length as u32);
        rows += length;
        let (first_candidate, candidate_count) = ((index * CANDIDATES) as u32, CANDIDATES as u32);
        Target { row, length, first: length / 3, last: length / 2, first_candidate, candidate_count }
    };
    lengths.iter().enumerate().map(target).collect()
}

/// Random tables for some targets, on the host and on the device. Target `i` has the unit `i`.
struct Tables {
    targets: Vec<Target>,
    tokens: Matrix,
    units: Matrix,
    on_device: TargetTables,
}

impl Tables {
    /// `first` gives a target's first span and first path.
    fn new(gpu: &mut Fixture, lengths: &[usize], first: impl Fn(usize) -> (usize, usize)) -> Self {
        let (targets, count) = (targets(lengths), lengths.len());
        let tokens = gpu.table(lengths.iter().sum(), 4 * WIDTH + 2 * SCORER, 0.5);
        let units = gpu.table(count, 2 * WIDTH, 0.5);
        let own = |i| Segmented { unit: i as u32, first_span: first(i).0 as u32, first_path: first(i).1 as u32 };
        let on_device = TargetTables {
            count: gpu.count(count),
            targets: gpu.up(&targets),
            segmented: gpu.up(&(0..count).map(own).collect::<Vec<_>>()),
            tokens: gpu.rows(&tokens),
            units: gpu.rows(&units),
            width: WIDTH as u32,
            scorer: SCORER as u32,
        };
        Self { targets, tokens, units, on_device }
    }

    /// The hidden layer of the frames' FFN (0) or the roles' (1) with one more term, as a product reads it.
    fn hidden(&self, index: usize, ffn: usize, more: &[f32]) -> Vec<f32> {
        let Target { row, first, last, .. } = self.targets[index];
        let end = |token: u32, which: usize| &self.tokens.row((row + token) as usize)[(2 * ffn + which) * WIDTH..];
        let sum = |at| end(first, 0)[at] + end(last, 1)[at] + self.units.row(index)[ffn * WIDTH + at] + more[at];
        (0..WIDTH).map(|at: usize| f16::from_f32(f32::max(sum(at), 0.0)).to_f32()).collect()
    }
}

#[test]
fn choose_frame_attends_to_the_targets_candidates() {
    on_each_gpu(|gpu| {
        let (frames, lengths) = (50, [1, 4, 9, 2, 3]);
        let tables = Tables::new(gpu, &lengths, |_| (0, 0));
        let (keys, biases) = (gpu.table(frames, WIDTH, 0.5), gpu.random.numbers(frames, 1.0));
        let priors = gpu.random.numbers(lengths.len() * CANDIDATES, 1.0).into_iter().zip(0..);
        let candidates: Vec<_> = priors.map(|(prior, i)| Candidate { frame: FrameId(i * 7 % 50), prior }).collect();
        let params = ChooseFrameParams {
            tables: tables.on_device,
            candidates: gpu.up(&candidates),
            keys: gpu.rows(&keys),
            biases: gpu.up(&biases),
            out: gpu.room(lengths.len()),
        };
        let got = gpu.output(&gpu.kernels.choose_frame.launch(16, params), params.out, lengths.len());
        for (index, (got, own)) in got.iter().zip(candidates.chunks(CANDIDATES)).enumerate() {
            let query = tables.hidden(index, 0, &[0.0; WIDTH]);
            let score = |c: &Candidate| dot(keys.row(c.frame.index()), &query) + biases[c.frame.index()] + c.prior;
            let (choice, probability) = best(own.iter().map(score));
            assert_eq!(FrameId(got.index), own[choice as usize].frame);
            assert!((got.probability - probability).abs() < 1e-4);
        }
    });
}

#[test]
fn score_spans_gives_each_spans_best_role_and_total_with_and_without_syntax() {
    // Target i has the frame i. They have 32 roles, 9, one and none.
    const ROLES: [u32; 5] = [4, 36, 45, 46, 46];
    const LONGEST: usize = 7;
    const PATHS: usize = 3;
    let lengths = [3, 40, 1, 8];
    let first_span = |index: usize| lengths[..index].iter().map(|&length| Spans::new(length, LONGEST).count()).sum();
    on_each_gpu(|gpu| {
        let tables = Tables::new(gpu, &lengths, |index| (first_span(index), PATHS * index));
        let (elements, spans) = (gpu.table(42, WIDTH, 0.5), gpu.table(first_span(4), SCORER, 0.5));
        let outputs = 2 * SCORER + 1;
        let layer = Linear { weight: gpu.table(outputs, WIDTH, 0.1), bias: gpu.random.numbers(outputs, 0.2) };
        let (features, paths) = (gpu.table(5, SCORER, 0.5), gpu.table(4 * PATHS, SCORER, 0.5));
        let mut any = |bound| gpu.random.below(bound) as u32;
        let path_features: Vec<_> = (0..paths.rows).map(|_| any(5)).collect();
        let syntax: Vec<_> =
            (0..spans.rows).map(|_| SpanSyntax { features: [any(5), any(5)], node: any(PATHS) }).collect();
        let pipelined = Pipelined {
            spans: gpu.up(&syntax),
            features: gpu.rows(&features),
            path_features: gpu.up(&path_features),
            paths: gpu.rows(&paths),
        };

        for has_syntax in [false, true] {
            let slots = tables.tokens.rows * LONGEST;
            let params = ScoreSpansParams {
                tables: tables.on_device,
                frames: gpu.up(&[0, 1, 2, 3].map(|index| Choice { index, probability: 1.0 })),
                roles: gpu.up(&ROLES),
                elements: gpu.rows(&elements),
                role_output: Dense::upload(&mut gpu.stream, "a test", &layer).unwrap().layer,
                spans: gpu.rows(&spans),
                pipelined: if has_syntax { pipelined } else { Zeroable::zeroed() },
                out: gpu.up(&vec![SpanScores::zeroed(); slots]),
                longest_span: LONGEST as u32,
                unused: 0,
            };
            let got = gpu.output(&gpu.kernels.score_spans.launch(16, params), params.out, slots);

            for (index, target) in tables.targets.iter().enumerate() {
                let hidden = |role| tables.hidden(index, 1, elements.row((role - ROLES[0]) as usize));
                let hidden: Vec<_> = (ROLES[index]..ROLES[index + 1]).map(hidden).collect();
                let roles = pack::apply(&layer, &Matrix { rows: hidden.len(), columns: WIDTH, data: hidden.concat() });
                for (number, span) in (first_span(index)..).zip(Spans::new(lengths[index], LONGEST).iter()) {
                    let bound = |token: usize| &tables.tokens.row(target.row as usize + token)[4 * WIDTH..];
                    let mut terms = vec![spans.row(number), bound(span.start), &bound(span.end - 1)[SCORER..]];
                    if has_syntax {
                        let (SpanSyntax { features: [a, b], node }, first) = (syntax[number], PATHS * index);
                        terms
                            .extend([a, b, path_features[first + node as usize]].map(|row| features.row(row as usize)));
                        terms.push(paths.row(first + node as usize));
                    }
                    let score = |role: &[f32]| {
                        let hidden = |at: usize| terms.iter().fold(role[at], |sum, term| sum + term[at]).max(0.0);
                        (0..SCORER).fold(role[2 * SCORER], |sum, at| sum + role[SCORER + at] * hidden(at))
                    };
                    let scores: Vec<_> = roles.data.chunks(outputs).map(score).collect();
                    let got = got[(target.row as usize + span.start) * LONGEST + span.len() - 1];
                    if scores.is_empty() {
                        assert!(got.best < -1e30 && got.total == f32::NEG_INFINITY);
                        continue;
                    }
                    let (role, probability) = best(scores.iter().copied());
                    let top = scores[role as usize];
                    assert_eq!(got.role, ROLES[index] + role);
                    assert!((got.best - top).abs() < 1e-4 && (got.total - top + probability.ln()).abs() < 1e-4);
                }
            }
        }
    });
}

/// Runs the kernel on targets whose spans have two roles each, which `score` scores, and compares with the reference.
fn check_lattice(gpu: &mut Fixture, lengths: &[usize], longest: usize, score: impl Fn(&mut Fixture) -> f32) {
    let (targets, mut lattices) = (targets(lengths), Vec::new());
    let nothing = SpanScores { best: f32::NAN, total: f32::NAN, role: u32::MAX };
    let mut scores = vec![nothing; lengths.iter().sum::<usize>() * longest];
    for target in &targets {
        let mut segments = Vec::new();
        for span in Spans::new(target.length as usize, longest).iter() {
            let both = [score(gpu), score(gpu)];
            let (role, probability) = best(both.into_iter());
            let best = both[role as usize];
            scores[(target.row as usize + span.start) * longest + span.len() - 1] =
                SpanScores { best, total: best - probability.ln(), role };
            let segment =
                |(role, score): (u32, f32)| Segment { start: span.start, end: span.end, role, score: score.into() };
            segments.extend((0..).zip(both).map(segment));
        }
        lattices.push(Lattice::new(target.length as usize, segments));
    }
    let steps = [Step::segment(7..8, 7, 0.7); MAX_STEPS];
    let stale = Decision { frame: FrameId(9), probability: 0.1, step_count: 7, steps };
    let params = LatticeParams {
        count: gpu.count(targets.len()),
        targets: gpu.up(&targets),
        frames: gpu.up(&vec![Choice { index: 3, probability: 0.5 }; targets.len()]),
        scores: gpu.up(&scores),
        out: gpu.up(&vec![stale; targets.len()]),
        longest_span: longest as u32,
        unused: 0,
    };
    for (got, lattice) in
        gpu.output(&gpu.kernels.lattice.launch(16, params), params.out, targets.len()).iter().zip(lattices)
    {
        let expected: Vec<_> = lattice.best().take(MAX_STEPS).collect();
        assert_eq!((got.frame, got.probability, got.steps().len()), (FrameId(3), 0.5, expected.len()));
        for (step, segment) in got.steps().iter().zip(&expected) {
            assert_eq!(
                (step.start as usize, step.end as usize + 1, step.role),
                (segment.start, segment.end, segment.role)
            );
            assert_eq!((step.start_probability, step.end_probability), (1.0, 1.0));
            assert!((f64::from(step.role_probability) - lattice.marginal(segment)).abs() < 1e-4, "{step:?}");
        }
        assert!(got.steps[expected.len()..].iter().all(|step| *step == Zeroable::zeroed()));
    }
}

#[test]
fn lattice_finds_the_best_segmentation_and_its_marginals() {
    on_each_gpu(|gpu| {
        for longest in [1, 5, 32] {
            check_lattice(gpu, &[1, 2, 5, 31, 33, 70], longest, |gpu| gpu.random.numbers(1, 6.0)[0] - 5.0);
        }
        // The log of the partition function is in the tens of thousands.
        check_lattice(gpu, &[MAX_SENTENCE_TOKENS], 3, |gpu| gpu.random.numbers(1, 3.0)[0] + 30.0);
    });
}

#[test]
fn lattice_breaks_ties_as_the_reference_does() {
    on_each_gpu(|gpu| {
        check_lattice(gpu, &[1, 9], 4, |_| 0.0);
        check_lattice(gpu, &[3, 12, 40], 4, |gpu| gpu.random.below(4) as f32 - 1.0);
    });
}
