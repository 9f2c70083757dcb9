//! Whole networks against the reference, which is forced through the GPU's own choices.

mod bert;
mod segrnn;

use kid::MAX_SENTENCE_TOKENS;
use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Batch, Candidate, Decision, Worker, cuda, verify};
use kid::framenet::FrameId;
use kid::network::Network;

use crate::standin::{Driver, orders};
use crate::{parse, tag};

/// Random networks are less sure of themselves than trained ones, so they get a tenth of the usual tolerance.
const TOLERANCE: f32 = 0.002;

fn worker(network: &Network) -> Box<dyn Worker> {
    cuda::open(network, 0).unwrap().worker().unwrap()
}

fn assert_near(what: &str, deviation: verify::Deviation) {
    println!("{what}: {deviation:?}");
    assert!(deviation.within(TOLERANCE) && deviation.choices > 0, "{what}: {deviation:?}");
}

/// Checks both networks on sentences of these numbers of tokens and targets.
fn check(sizes: &Sizes, sentences: &[(usize, usize)]) {
    let mut network = synthetic::network(sizes, 3);
    let batch = synthetic::batch(&network, sentences, 5);
    synthetic::ensure_segments(&mut network, &batch);
    let mut worker = worker(&network);
    let tokens = synthetic::tokens(&network, &sentences.iter().map(|shape| shape.0).collect::<Vec<_>>(), 4);
    assert_near("tags", verify::tags(&network, &tokens, &tag(&mut *worker, &tokens)));
    let decisions = parse(&mut *worker, &batch);
    assert_near("decisions", verify::decisions(&network, &batch, &decisions));
    assert!(decisions.iter().any(|decision| decision.step_count > 0));
}

/// Checks that sentences of these lengths agree with the reference, and are the same alone and in every order.
fn check_invariance(network: &Network, lengths: impl IntoIterator<Item = usize>) -> Vec<Decision> {
    const SEED: u64 = 100;
    let shapes: Vec<_> = lengths.into_iter().enumerate().map(|(index, length)| (length, 1 + index % 3)).collect();
    let batch = synthetic::batch(network, &shapes, SEED);

    let answers = orders().iter().map(|order| {
        let _driver = Driver::with(order);
        let worker = &mut *worker(network);
        // The two feature tables have equally many rows, so the front end can read the same tokens.
        let together = (tag(worker, &batch.tokens), parse(worker, &batch));
        let mut alone = (Vec::new(), Vec::new());
        for (seed, &shape) in (SEED..).zip(&shapes) {
            let sentence = synthetic::batch(network, &[shape], seed);
            alone.0.extend(tag(worker, &sentence.tokens));
            alone.1.extend(parse(worker, &sentence));
        }
        assert!(alone == together, "a sentence's answer depends on its batch under {order}");
        together
    });
    let answers: Vec<_> = answers.collect();
    assert!(answers.iter().all(|answer| *answer == answers[0]), "the answers depend on the order of the threads");
    assert_near("tags", verify::tags(network, &batch.tokens, &answers[0].0));
    assert_near("decisions", verify::decisions(network, &batch, &answers[0].1));
    answers[0].1.clone()
}

#[test]
fn fifty_sentences_agree_with_the_reference_and_are_the_same_alone_and_in_every_order() {
    let lengths = [1, 2, 7, 8, 9, 31, 32, 33, 64, 65, 129, 200].into_iter().chain((0..38).map(|i| 3 + i * 17 % 40));
    let decisions = check_invariance(&synthetic::network(&Sizes::SMALL, 2), lengths);
    assert!(decisions.iter().any(|decision| decision.step_count > 4));
}

#[test]
fn the_target_may_enter_at_any_layer() {
    let _driver = Driver::with("order=3");
    for (layers, target_layer) in [(1, 0), (2, 0), (3, 1), (3, 2)] {
        check(&Sizes { layers, target_layer, ..Sizes::SMALL }, &[(5, 2), (14, 3)]);
    }
}

#[test]
fn the_bundled_shape_agrees() {
    let _driver = Driver::with("");
    check(&Sizes { frames: 50, ..Sizes::BUNDLED }, &[(9, 2), (21, 7)]);
}

#[test]
fn layers_may_differ_in_hidden_size() {
    check_invariance(&synthetic::network(&Sizes::SMALL_TAPERED, 2), [1, 9, 33, 70, 4]);
    let _driver = Driver::with("order=3");
    for (hidden, upper, layers, target_layer) in [(70, 21, 2, 0), (70, 21, 3, 2), (21, 70, 2, 1), (21, 70, 2, 0)] {
        let sizes = Sizes { hidden, upper_hidden: Some(upper), layers, target_layer, ..Sizes::SMALL };
        check(&sizes, &[(5, 2), (14, 3)]);
    }
}

#[test]
fn the_tapered_shapes_agree() {
    for (settings, upper, node, ffn) in [("", 96, 128, 192), ("capability=75,order=1", 128, 256, 128)] {
        let _driver = Driver::with(settings);
        check(&Sizes { frames: 50, upper_hidden: Some(upper), node, ffn, ..Sizes::TAPERED }, &[(9, 2), (21, 7)]);
    }
}

#[test]
fn the_papers_shape_agrees_on_the_oldest_gpu() {
    let _driver = Driver::with("capability=75,order=1");
    check(&Sizes { frames: 50, ..Sizes::PAPER }, &[(6, 1), (12, 2)]);
}

#[test]
fn widths_of_whole_and_of_odd_numbers_of_panels_agree() {
    let _driver = Driver::with("order=4");
    let sizes = Sizes { vector: 32, features: 65, hidden: 70, tagger_hidden: 64, node: 150, ffn: 40, ..Sizes::SMALL };
    check(&sizes, &[(10, 3)]);
}

#[test]
fn the_longest_sentence_agrees() {
    let _driver = Driver::with("");
    check(&Sizes::SMALL, &[(MAX_SENTENCE_TOKENS, 1), (3, 1)]);
}

#[test]
fn targets_may_compete_over_all_frames_however_many_they_are() {
    let _driver = Driver::with("");
    let network = synthetic::network(&Sizes { frames: 300, ..Sizes::SMALL }, 6);
    let all: Vec<_> = (0..300).map(|frame| Candidate { frame: FrameId(frame), prior: (frame % 7) as f32 }).collect();
    let mut batch = Batch::default();
    batch.push_sentence((0..4).map(|word| (word, [word; 4])), &[None, Some(0), Some(0), Some(2)]);
    for target in 0..15 {
        batch.push_target(target % 4, 3, &[target as u8; 4], &all);
    }
    assert_near("decisions", verify::decisions(&network, &batch, &parse(&mut *worker(&network), &batch)));
}

#[test]
fn workers_on_several_threads_give_the_same_answers() {
    let _driver = Driver::with("");
    let network = synthetic::network(&Sizes::SMALL, 7);
    let (engine, batch) = (cuda::open(&network, 0).unwrap(), synthetic::batch(&network, &[(12, 3), (5, 1)], 8));
    let expected = parse(&mut *engine.clone().worker().unwrap(), &batch);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let (mut worker, batch, expected) = (engine.clone().worker().unwrap(), &batch, &expected);
            scope.spawn(move || (0..3).for_each(|_| assert_eq!(&parse(&mut *worker, batch), expected)));
        }
    });
}
