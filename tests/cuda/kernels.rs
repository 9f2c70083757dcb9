//! Each kernel alone, on sizes that are no multiple of its tile, in buffers with no byte to spare.

use bytemuck::{Pod, Zeroable};
use half::f16;
use kid::backend::cuda::driver::{Device, Launch, Ptr, Stream};
use kid::backend::cuda::kernels::*;
use kid::backend::cuda::layers::{Dense, upload_panels, upload_rows};
use kid::backend::cuda::pack::{self, padded};
use kid::backend::cuda::upload_relations;
use kid::backend::synthetic::{self, Random, Sizes};
use kid::backend::{Candidate, Decision, MAX_STEPS, Tagged};
use kid::framenet::FrameId;
use kid::model::network::Matrix;

use crate::standin::{Driver, ORDERS, download, run};

struct Bench {
    stream: Stream,
    kernels: Kernels,
    random: Random,
}

/// Runs a test under each order of threads, and each on a GPU with another amount of shared memory.
fn on_each_bench(test: impl Fn(&mut Bench)) {
    for (order, capability) in ORDERS.iter().zip([90, 75, 86]) {
        let _driver = Driver::with(&format!("{order},capability={capability}"));
        let device = Device::open(0).unwrap();
        let (stream, kernels) = (Stream::new(&device).unwrap(), Kernels::load(&device).unwrap());
        test(&mut Bench { stream, kernels, random: Random(capability) });
    }
}

impl Bench {
    fn up<T: Pod>(&mut self, data: &[T]) -> Ptr<T> {
        self.stream.upload(data).unwrap()
    }

    fn count(&mut self, count: usize) -> Ptr<u32> {
        self.up(&[count as u32])
    }

    fn room<T>(&mut self, count: usize) -> Ptr<T> {
        self.stream.allocate(count).unwrap()
    }

    fn rows(&mut self, matrix: &Matrix) -> Ptr<f16> {
        upload_rows(&mut self.stream, "a test", matrix).unwrap()
    }

    /// Random numbers that f16 holds exactly.
    fn table(&mut self, rows: usize, columns: usize, reach: f32) -> Matrix {
        let mut table = self.random.table(rows, columns, reach);
        table.data.iter_mut().for_each(|number| *number = f16::from_f32(*number).to_f32());
        table
    }

    /// Runs a kernel, after checking the size of its argument against the PTX, and fetches its output.
    fn output<T: Pod>(&self, launch: &Launch, out: Ptr<T>, count: usize) -> Vec<T> {
        let declaration = format!(".b8 {}_param_0[{}]", launch.function.name, launch.argument.len());
        assert!(String::from_utf8_lossy(FATBIN).contains(&declaration), "the PTX has no {declaration}");
        run(&self.stream, launch).unwrap();
        download(&self.stream, out, count)
    }

    /// Runs a kernel, and compares its output with `expected`, allowing for a few roundings to f16.
    fn expect(&self, launch: &Launch, out: Ptr<f16>, expected: &Matrix) -> Vec<f16> {
        let got = self.output(launch, out, expected.data.len());
        for (at, (got, want)) in got.iter().zip(&expected.data).enumerate() {
            let (name, row, column) = (launch.function.name, at / expected.columns, at % expected.columns);
            let near = (got.to_f32() - want).abs() <= 1e-3 * (1.0 + want.abs());
            assert!(near, "{name} gives {got} for {want} in row {row}, column {column}");
        }
        got
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The first of the best scores, and its probability.
fn best(scores: impl Iterator<Item = f32>) -> (u32, f32) {
    let scores: Vec<_> = scores.collect();
    let index = (0..scores.len()).fold(0, |best, next| if scores[next] > scores[best] { next } else { best });
    (index as u32, 1.0 / scores.iter().map(|score| (score - scores[index]).exp()).sum::<f32>())
}

#[test]
fn embed_scales_the_word_and_sums_the_features() {
    on_each_bench(|bench| {
        let (count, words, vector, width) = (7, 5, 288, 32);
        let vectors: Vec<_> = (0..words * vector).map(|_| bench.random.below(256) as i8).collect();
        let (scales, table) = (bench.random.numbers(words, 0.02), bench.table(words, width, 1.0));
        let mut any = || bench.random.below(words) as u32;
        let tokens: Vec<_> = (0..count).map(|_| Token { word: any(), features: [0; 4].map(|_| any()) }).collect();
        let expected = pack::matrix(count, vector + width, |token, column| {
            let Token { word, features } = tokens[token];
            match column.checked_sub(vector) {
                None => f32::from(vectors[word as usize * vector + column]) * scales[word as usize],
                Some(column) => features.iter().map(|&row| table.row(row as usize)[column]).sum(),
            }
        });
        let params = EmbedParams {
            count: bench.count(count),
            tokens: bench.up(&tokens),
            vectors: bench.up(&vectors),
            scales: bench.up(&scales),
            features: bench.rows(&table),
            out: bench.room(expected.data.len()),
            vector_width: vector as u32,
            feature_width: width as u32,
        };
        bench.expect(&bench.kernels.embed(64, params), params.out, &expected);
    });
}

#[test]
fn both_gemm_tiles_give_the_product_and_the_same_bits() {
    on_each_bench(|bench| {
        for (rows, outputs, inputs, relu) in [(1, 5, 3, false), (37, 70, 270, true), (131, 150, 95, false)] {
            let mut linear = bench.random.linear(outputs, inputs);
            linear.weight = bench.table(outputs, inputs, 0.2);
            let dense = Dense::upload(&mut bench.stream, "a test", &linear).unwrap();
            let input = bench.table(rows, dense.inputs, 1.0);
            let product = pack::matrix(rows, outputs, |row, output| {
                let sum = dot(linear.weight.row(output), input.row(row)) + linear.bias[output];
                if relu { sum.max(0.0) } else { sum }
            });
            let expected = pack::resize(&product, rows, padded(outputs));
            let [small, bulk] = [(rows, "gemm_small"), (BULK_ROWS, "gemm_bulk")].map(|(bound, name)| {
                let params = dense.apply(bench.count(rows), bench.rows(&input), bench.room(expected.data.len()));
                let launch = bench.kernels.gemm(bound, GemmParams { relu: relu.into(), ..params });
                assert_eq!(launch.function.name, name);
                bench.expect(&launch, params.out, &expected)
            });
            assert_eq!(small, bulk);
        }
    });
}

#[test]
fn lstm_runs_both_directions_wherever_its_weights_lie() {
    // In registers alone; in shared memory too; and, at the largest size, partly in global memory on every GPU.
    on_each_bench(|bench| {
        for (hidden, enters) in [(32, true), (96, false), (MAX_WIDTH, true)] {
            let (mut sequences, mut rows) = (Vec::new(), 0);
            for length in [6, 5, 5, 4, 3, 3, 2, 2, 2, 1, 1] {
                sequences.push(Sequence { token: length % 3, row: rows as u32, length });
                rows += length as usize;
            }
            let gates = bench.table(if enters { 7 } else { rows }, 8 * hidden, 2.0);
            let (shifts, weights) = (bench.table(3, 8 * hidden, 1.0), bench.table(8 * hidden, hidden, 0.15));
            let places: Vec<_> = (0..rows).map(|_| bench.random.below(3) as u8).collect();

            let mut expected = pack::matrix(rows, 2 * hidden, |_, _| 0.0);
            for (sequence, direction) in sequences.iter().flat_map(|sequence| [(sequence, 0), (sequence, 1)]) {
                let (mut state, mut cells) = (vec![0.0; hidden], vec![0.0; hidden]);
                for step in 0..sequence.length {
                    let position = [step, sequence.length - 1 - step][direction];
                    let (row, token) = ((sequence.row + position) as usize, (sequence.token + position) as usize);
                    let given = |at: usize| match enters {
                        true => gates.row(token)[at] + shifts.row(places[row].into())[at],
                        false => gates.row(row)[at],
                    };
                    let unit = |(unit, cell): (usize, &mut f32)| {
                        let gate = |at: usize| given(at) + dot(weights.row(at), &state);
                        let [i, f, g, o] = [0, 1, 2, 3].map(|kind| gate(4 * (direction * hidden + unit) + kind));
                        *cell = *cell / (1.0 + (-f).exp()) + g.tanh() / (1.0 + (-i).exp());
                        cell.tanh() / (1.0 + (-o).exp())
                    };
                    state = cells.iter_mut().enumerate().map(unit).collect();
                    expected.data[(2 * row + direction) * hidden..][..hidden].copy_from_slice(&state);
                }
            }
            let params = LstmParams {
                count: bench.count(sequences.len()),
                sequences: bench.up(&sequences),
                gates: bench.rows(&gates),
                weights: upload_panels(&mut bench.stream, "a test", &weights).unwrap(),
                places: if enters { bench.up(&places) } else { Ptr::zeroed() },
                shifts: bench.rows(&shifts),
                out: bench.room(expected.data.len()),
                hidden: hidden as u32,
                resident: 0,
            };
            bench.expect(&bench.kernels.lstm(24, params), params.out, &expected);
        }
    });
}

#[test]
fn gcn_gathers_within_each_targets_own_rows() {
    on_each_bench(|bench| {
        // A sentence of one token, then a star of four with two targets.
        let (width, tokens) = (288, [0, 1, 2, 3, 4, 1, 2, 3, 4]);
        let tree: [&[u32]; 5] = [&[0], &[1, 2], &[1, 2, 3, 4], &[2, 3], &[2, 4]];
        let (alpha, messages) = (bench.table(9, width, 1.0), bench.table(9, width, 1.0));
        let bias = bench.random.numbers(width, 0.5);
        let expected = pack::matrix(9, width, |row, column| {
            let (token, around) = (tokens[row] as usize, tree[tokens[row] as usize]);
            let message = |&other: &u32| {
                let degrees = (around.len() * tree[other as usize].len()) as f32;
                messages.row(row + other as usize - token)[column] / degrees.sqrt()
            };
            alpha.row(row)[column] + (bias[column] + around.iter().map(message).sum::<f32>()).max(0.0)
        });
        let params = GcnParams {
            rows: bench.count(9),
            tokens: bench.up(&tokens),
            tree: Csr { starts: bench.up(&[0, 1, 3, 7, 9, 11]), columns: bench.up(&tree.concat()) },
            alpha: bench.rows(&alpha),
            messages: bench.rows(&messages),
            bias: bench.up(&bias),
            out: bench.room(9 * width),
            width: width as u32,
            unused: 0,
        };
        bench.expect(&bench.kernels.gcn(64, params), params.out, &expected);
    });
}

#[test]
fn rgcn_takes_a_mean_under_each_relation() {
    let kid = synthetic::network(&Sizes { frames: 6, ..Sizes::SMALL }, 1).kid.unwrap();
    on_each_bench(|bench| {
        let (fkg, nodes, width) = (&kid.fkg, kid.fkg.inputs.len(), 96);
        let messages = bench.table(kid.nodes.rows, 5 * width, 0.7);
        let expected = pack::matrix(nodes, width, |node, column| {
            let message = |node: usize, kind: usize| messages.row(fkg.inputs[node] as usize)[kind * width + column];
            let mean = |(kind, around): (usize, &[u32])| {
                around.iter().map(|&other| message(other as usize, kind) / around.len() as f32).sum::<f32>()
            };
            let relations = fkg.relations.iter().map(|relation| relation.neighbours(node));
            (message(node, 0) + (1..).zip(relations).map(mean).sum::<f32>()).tanh()
        });
        let params = RgcnParams {
            nodes: bench.count(nodes),
            inputs: bench.up(&fkg.inputs),
            relations: upload_relations(&mut bench.stream, fkg).unwrap(),
            messages: bench.rows(&messages),
            out: bench.room(nodes * width),
            width: width as u32,
            out_stride: width as u32,
        };
        bench.expect(&bench.kernels.rgcn(nodes, params), params.out, &expected);
    });
}

#[test]
fn tag_attends_to_the_tags_and_to_its_own_sentence() {
    on_each_bench(|bench| {
        let (count, width, tag_count, key_width, reach) = (70, 160, 45, 32, 3);
        let sentences = [(0, 1), (1, 67), (68, 2)].map(|(first, length)| Extent { first, length });
        let extents: Vec<_> = sentences.iter().flat_map(|&extent| vec![extent; extent.length as usize]).collect();
        let (u, tags) = (bench.table(count, width, 1.0), bench.table(tag_count, width, 1.0));
        let pointers = bench.table(2 * count, key_width, 1.0);
        let (tag_bias, distance) = (bench.random.numbers(tag_count, 3.0), bench.random.numbers(7, 3.0));
        let params = TagParams {
            count: bench.count(count),
            extents: bench.up(&extents),
            u: bench.rows(&u),
            tags: bench.rows(&tags),
            tag_bias: bench.up(&tag_bias),
            pointers: bench.rows(&pointers),
            distance: bench.up(&distance),
            out: bench.room(count),
            width: width as u32,
            tag_count: tag_count as u32,
            key_width: key_width as u32,
            reach: reach as u32,
        };
        let got: Vec<Tagged> = bench.output(&bench.kernels.tag(128, params), params.out, count);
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
    on_each_bench(|bench| {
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
            weights: bench.up(&vec![f16::ZERO; parts * WIDTH * WIDTH]),
            bias: bench.up(&vec![0.0; parts * WIDTH]),
        };
        let params = DecodeParams {
            from_target: zeros(2),
            frame_output: zeros(1),
            from_graph: zeros(3),
            from_argument: zeros(2),
            fsg_bias: zeros(1).bias,
            count: bench.count(targets.len()),
            targets: bench.up(&targets),
            candidates: bench.up(&candidates),
            tokens: bench.rows(&tokens),
            nodes: bench.rows(&nodes),
            elements: bench.up(&elements),
            out: bench.room(targets.len()),
            width: WIDTH as u32,
            dummy,
        };
        let got: Vec<Decision> = bench.output(&bench.kernels.decode(24, params), params.out, targets.len());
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
