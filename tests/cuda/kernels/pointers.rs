//! The graph convolutions and the pointers of the front end and of KID.

use bytemuck::Zeroable;
use half::f16;
use kid::backend::cuda::kernels::*;
use kid::backend::cuda::{pack, upload_relations};
use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Candidate, Decision, MAX_STEPS, Tagged};
use kid::framenet::FrameId;

use super::{best, dot, on_each_gpu};

#[test]
fn gcn_gathers_within_each_targets_own_rows() {
    on_each_gpu(|gpu| {
        // A sentence of one token, then a star of four with two targets.
        let (width, tokens) = (288, [0, 1, 2, 3, 4, 1, 2, 3, 4]);
        let tree: [&[u32]; 5] = [&[0], &[1, 2], &[1, 2, 3, 4], &[2, 3], &[2, 4]];
        let (alpha, messages) = (gpu.table(9, width, 1.0), gpu.table(9, width, 1.0));
        let bias = gpu.random.numbers(width, 0.5);
        let expected = pack::matrix(9, width, |row, column| {
            let (token, around) = (tokens[row] as usize, tree[tokens[row] as usize]);
            let message = |&other: &u32| {
                let degrees = (around.len() * tree[other as usize].len()) as f32;
                messages.row(row + other as usize - token)[column] / degrees.sqrt()
            };
            alpha.row(row)[column] + (bias[column] + around.iter().map(message).sum::<f32>()).max(0.0)
        });
        let params = GcnParams {
            rows: gpu.count(9),
            tokens: gpu.up(&tokens),
            tree: Csr { starts: gpu.up(&[0, 1, 3, 7, 9, 11]), columns: gpu.up(&tree.concat()) },
            alpha: gpu.rows(&alpha),
            messages: gpu.rows(&messages),
            bias: gpu.up(&bias),
            out: gpu.room(9 * width),
            width: width as u32,
            unused: 0,
        };
        gpu.expect_fusion((9, width, params.out), |all, rows, gemm| all.gcn_and_gemm(rows, params, gemm));
        gpu.expect(&gpu.kernels.gcn.launch(64, params), params.out, &expected);
    });
}

#[test]
fn rgcn_takes_a_mean_under_each_relation() {
    let network = synthetic::network(&Sizes { frames: 6, ..Sizes::SMALL }, 1);
    let kid = network.kid().unwrap();
    on_each_gpu(|gpu| {
        let (fkg, nodes, width) = (&kid.fkg, kid.fkg.inputs.len(), 96);
        let messages = gpu.table(kid.nodes.rows, 5 * width, 0.7);
        let expected = pack::matrix(nodes, width, |node, column| {
            let message = |node: usize, kind: usize| messages.row(fkg.inputs[node] as usize)[kind * width + column];
            let mean = |(kind, around): (usize, &[u32])| {
                around.iter().map(|&other| message(other as usize, kind) / around.len() as f32).sum::<f32>()
            };
            let relations = fkg.relations.iter().map(|relation| relation.neighbours(node));
            (message(node, 0) + (1..).zip(relations).map(mean).sum::<f32>()).tanh()
        });
        let params = RgcnParams {
            nodes: gpu.count(nodes),
            inputs: gpu.up(&fkg.inputs),
            relations: upload_relations(&mut gpu.stream, fkg).unwrap(),
            messages: gpu.rows(&messages),
            out: gpu.room(nodes * width),
            width: width as u32,
            out_stride: width as u32,
        };
        gpu.expect(&gpu.kernels.rgcn.launch(nodes, params), params.out, &expected);
    });
}

#[test]
fn tag_attends_to_the_tags_and_to_its_own_sentence() {
    on_each_gpu(|gpu| {
        let (count, width, tag_count, key_width, reach) = (70, 160, 45, 32, 3);
        let sentences = [(0, 1), (1, 67), (68, 2)].map(|(first, length)| Extent { first, length });
        let extents: Vec<_> = sentences.iter().flat_map(|&extent| vec![extent; extent.length as usize]).collect();
        let (u, tags) = (gpu.table(count, width, 1.0), gpu.table(tag_count, width, 1.0));
        let pointers = gpu.table(2 * count, key_width, 1.0);
        let (tag_bias, distance) = (gpu.random.numbers(tag_count, 3.0), gpu.random.numbers(7, 3.0));
        let params = TagParams {
            count: gpu.count(count),
            extents: gpu.up(&extents),
            u: gpu.rows(&u),
            tags: gpu.rows(&tags),
            tag_bias: gpu.up(&tag_bias),
            pointers: gpu.rows(&pointers),
            distance: gpu.up(&distance),
            out: gpu.room(count),
            width: width as u32,
            tag_count: tag_count as u32,
            key_width: key_width as u32,
            reach: reach as u32,
        };
        let got: Vec<Tagged> = gpu.output(&gpu.kernels.tag.launch(128, params), params.out, count);
        for (token, (got, Extent { first, length })) in got.iter().zip(extents).enumerate() {
            let (tag, _) = best((0..tag_count).map(|tag| dot(u.row(token), tags.row(tag)) + tag_bias[tag]));
            let (head, probability) = best((first as usize..(first + length) as usize).map(|head| {
                let bias = distance[((head as isize - token as isize).clamp(-reach, reach) + reach) as usize];
                dot(pointers.row(2 * token), pointers.row(2 * head + 1)) + bias
            }));
            assert_eq!((got.tag, got.head), (tag, head));
            assert!((got.head_probability - probability).abs() < 1e-4);
        }
    });
}

/// With no weights, every score is its bias, so each target's decisions can be told in advance.
#[test]
fn decode_keeps_to_its_masks_and_its_bounds() {
    const WIDTH: usize = 32;
    // Frame 0 has the nodes 3 and 4, which outscore the dummy; frame 1 has none; frame 2 has one that does not.
    let (elements, role_biases, dummy) = ([3, 5, 5, 6], [0.0, 0.0, 0.0, 1.0, 2.0, -1.0, 0.0], 6);
    struct Case(u32, usize, fn(usize) -> [f32; 2], Vec<(u32, u32, u32)>);
    let cases = [
        // Of equals the first wins, until the tokens run out, or the steps.
        Case(0, 3, |_| [0.0; 2], vec![(0, 0, 4), (1, 1, 4), (2, 2, 4)]),
        Case(0, 33, |_| [0.0; 2], (0..MAX_STEPS as u32).map(|token| (token, token, 4)).collect()),
        // An end is as late as it may be: before the next argument.
        Case(
            0,
            1024,
            |token| [[0, 31, 32, 1000].iter().position(|&at| at == token).map_or(-1.0, |i| i as f32), token as f32],
            vec![(1000, 1023, 4), (32, 999, 4), (31, 31, 4), (0, 30, 4)],
        ),
        // An end is as early as it may be: on the start.
        Case(0, 2, |token| [token as f32, -(token as f32)], vec![(1, 1, 4), (0, 0, 4)]),
        Case(1, 5, |_| [0.0; 2], vec![(0, 0, dummy)]),
        Case(2, 1, |_| [0.0; 2], vec![(0, 0, dummy)]),
    ];
    on_each_gpu(|gpu| {
        let (mut targets, mut candidates, mut biases) = (Vec::new(), Vec::new(), Vec::new());
        for Case(frame, length, bias, _) in cases.iter().chain(&cases[3..]) {
            let (row, length, first_candidate) = (biases.len() as u32, *length as u32, candidates.len() as u32);
            targets.push(Target { row, length, first: 0, last: length - 1, first_candidate, candidate_count: 35 });
            candidates.extend([Candidate { frame: FrameId((frame + 1) % 3), prior: 0.0 }; 34]);
            candidates.push(Candidate { frame: FrameId(*frame), prior: 34f32.ln() });
            biases.extend((0..length as usize).map(bias));
        }
        let tokens = pack::matrix(biases.len(), 6 * WIDTH, |row, at| match at.checked_sub(5 * WIDTH) {
            Some(which @ 0..2) => biases[row][which],
            _ => 0.0,
        });
        let nodes = pack::matrix(7, 4 * WIDTH, |node, at| if at == 3 * WIDTH { role_biases[node] } else { 0.0 });
        let mut zeros = |parts: usize| Layer {
            weights: gpu.up(&vec![f16::ZERO; parts * WIDTH * WIDTH]),
            bias: gpu.up(&vec![0.0; parts * WIDTH]),
        };
        let params = DecodeParams {
            from_target: zeros(2),
            frame_output: zeros(1),
            from_graph: zeros(3),
            from_argument: zeros(2),
            fsg_bias: zeros(1).bias,
            count: gpu.count(targets.len()),
            targets: gpu.up(&targets),
            candidates: gpu.up(&candidates),
            tokens: gpu.rows(&tokens),
            nodes: gpu.rows(&nodes),
            elements: gpu.up(&elements),
            out: gpu.room(targets.len()),
            width: WIDTH as u32,
            dummy,
        };
        let got: Vec<Decision> = gpu.output(&gpu.kernels.decode.launch(24, params), params.out, targets.len());
        for (got, Case(frame, _, _, steps)) in got.iter().zip(cases.iter().chain(&cases[3..])) {
            assert_eq!(got.frame, FrameId(*frame));
            assert!((got.probability - 0.5).abs() < 1e-5);
            assert_eq!(&got.steps().iter().map(|step| (step.start, step.end, step.role)).collect::<Vec<_>>(), steps);
            assert!(got.steps[steps.len()..].iter().all(|step| *step == Zeroable::zeroed()));
        }
        let starts = got[0].steps().iter().map(|step| step.start_probability);
        assert!(starts.zip([3.0, 2.0, 1.0]).all(|(probability, free)| (probability * free - 1.0).abs() < 1e-5));
    });
}
