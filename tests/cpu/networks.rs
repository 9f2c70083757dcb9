//! Whole networks against the reference, and against themselves in other batches.

use kid::Precision;
use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Batch, Decision, MAX_STEPS, Tagged, Tokens, Worker, cpu, verify};
use kid::framenet::FrameId;
use kid::network::{Architecture, Network};

use crate::arithmetics;

/// More targets than step together, of many lengths, with equal ones among them.
pub const SENTENCES: [(usize, usize); 9] = [(7, 3), (1, 1), (60, 4), (2, 2), (19, 9), (7, 1), (33, 7), (3, 5), (12, 2)];

fn tag(worker: &mut dyn Worker, tokens: &Tokens) -> Vec<Tagged> {
    let mut out = vec![Tagged::default(); 3];
    worker.tag(tokens, &mut out).unwrap();
    out
}

pub fn parse(worker: &mut dyn Worker, batch: &Batch) -> Vec<Decision> {
    let mut out = vec![Decision::default(); 3];
    worker.parse(batch, &mut out).unwrap();
    out
}

/// Gives the most steps that any target took.
pub fn check_against_the_reference(sizes: &Sizes, sentences: &[(usize, usize)]) -> usize {
    let network = synthetic::network(sizes, 1);
    let lengths: Vec<_> = sentences.iter().map(|&(length, _)| length).collect();
    let (tokens, batch) = (synthetic::tokens(&network, &lengths, 2), synthetic::batch(&network, sentences, 3));
    let mut most_steps = 0;
    for arithmetic in arithmetics() {
        let worker = &mut *cpu::open_as(&network, arithmetic).unwrap().worker().unwrap();
        let decisions = parse(worker, &batch);
        let deviation = verify::tags(&network, &tokens, &tag(worker, &tokens));
        let deviation = deviation.merge(verify::decisions(&network, &batch, &decisions));
        let precision = if arithmetic.int8 { Precision::Int8 } else { Precision::F32 };
        assert!(deviation.passes(precision), "{arithmetic:?} {sizes:?}: {deviation:?}");
        most_steps = decisions.iter().map(|decision| decision.steps().len()).fold(most_steps, usize::max);
    }
    most_steps
}

#[test]
fn small_odd_models_agree_with_the_reference_wherever_the_target_enters() {
    for (layers, target_layer) in [(1, 0), (2, 0), (2, 1), (3, 1), (3, 2)] {
        check_against_the_reference(&Sizes { layers, target_layer, ..Sizes::SMALL }, &SENTENCES);
        check_against_the_reference(&Sizes { layers, target_layer, ..Sizes::SMALL_BERT }, &SENTENCES[..5]);
    }
}

#[test]
fn a_wide_layer_under_narrow_ones_agrees_with_the_reference() {
    for (layers, target_layer) in [(2, 0), (2, 1), (3, 2)] {
        let sizes = Sizes { layers, target_layer, ..Sizes::SMALL_TAPERED };
        check_against_the_reference(&sizes, &SENTENCES[..5]);
        check_against_the_reference(&Sizes { bert: Sizes::SMALL_BERT.bert, ..sizes }, &SENTENCES[..2]);
    }
}

#[test]
fn the_bundled_and_the_papers_shape_agree_with_the_reference() {
    for sizes in [Sizes::BUNDLED, Sizes::TAPERED, Sizes::PAPER] {
        check_against_the_reference(&Sizes { frames: 40, words: 100, ..sizes }, &[(14, 2), (5, 1)]);
    }
}

#[test]
fn the_longest_sentence_agrees_with_the_reference_up_to_the_last_step() {
    assert_eq!(check_against_the_reference(&Sizes::SMALL, &[(kid::MAX_SENTENCE_TOKENS, 6)]), MAX_STEPS);
}

#[test]
fn decisions_are_the_same_bits_whatever_else_is_in_the_batch() {
    for (target_layer, sizes) in [0, 1]
        .into_iter()
        .flat_map(|layer| [Sizes::SMALL, Sizes::SMALL_BERT, Sizes::SMALL_PIPELINED].map(|sizes| (layer, sizes)))
    {
        let network = synthetic::network(&Sizes { target_layer, hidden: 70, ..sizes }, 4);
        for arithmetic in arithmetics() {
            let engine = cpu::open_as(&network, arithmetic).unwrap();
            let together = parse(&mut *engine.clone().worker().unwrap(), &synthetic::batch(&network, &SENTENCES, 0));
            // One worker for all, so that each sentence finds the last one's leftovers in the buffers.
            let worker = &mut *engine.worker().unwrap();
            let alone = |(seed, sentence)| parse(worker, &synthetic::batch(&network, &[sentence], seed));
            let apart: Vec<_> = (0..).zip(SENTENCES).flat_map(alone).collect();
            assert!(
                bytemuck::cast_slice::<_, u8>(&together) == bytemuck::cast_slice::<_, u8>(&apart),
                "{arithmetic:?}"
            );
        }
    }
}

#[test]
fn tags_are_the_same_bits_whatever_else_is_in_the_batch() {
    let network = synthetic::network(&Sizes::SMALL, 5);
    let lengths: Vec<_> = (0..30).map(|sentence| 1 + sentence * 7 % 23).collect();
    let tokens = synthetic::tokens(&network, &lengths, 6);
    for arithmetic in arithmetics() {
        let worker = &mut *cpu::open_as(&network, arithmetic).unwrap().worker().unwrap();
        let together = tag(worker, &tokens);
        for range in (0..lengths.len()).map(|sentence| tokens.sentence(sentence)) {
            let mut alone = Tokens::default();
            alone.push(range.clone().map(|token| (tokens.words[token], tokens.features[token])));
            assert_eq!(tag(worker, &alone), together[range], "{arithmetic:?}");
        }
    }
}

#[test]
fn only_a_frame_without_elements_may_take_no_step() {
    let network = synthetic::network(&Sizes { frames: 3, ..Sizes::SMALL }, 1);
    let batch = synthetic::batch(&network, &[(6, 20)], 2);
    for arithmetic in arithmetics() {
        let mut decisions = parse(&mut *cpu::open_as(&network, arithmetic).unwrap().worker().unwrap(), &batch);
        let is_bare = |decision: &Decision| decision.frame == FrameId(1);
        assert!(decisions.iter().any(is_bare));
        assert!(decisions.iter().all(|decision| decision.steps().is_empty() == is_bare(decision)));
        assert!(verify::decisions(&network, &batch, &decisions).within(verify::tolerance(Precision::Int8)));
        decisions.iter_mut().for_each(|decision| decision.step_count = 0);
        assert!(!verify::decisions(&network, &batch, &decisions).within(1.0));
    }
}

#[test]
fn wrong_choices_fail_the_int8_check_even_where_all_probabilities_are_small() {
    let mut network = synthetic::network(&Sizes::SMALL, 7);
    let tags = &mut network.tagger.tag;
    tags.weight.data.iter_mut().chain(&mut tags.bias).for_each(|weight| *weight *= 0.01);
    let tokens = synthetic::tokens(&network, &[20], 8);
    let mut tagged = tag(&mut *cpu::open(&network, Precision::F32).unwrap().worker().unwrap(), &tokens);
    assert!(verify::tags(&network, &tokens, &tagged).passes(Precision::Int8));

    tagged[..8].iter_mut().for_each(|token| token.tag = u32::from(token.tag == 0));
    let deviation = verify::tags(&network, &tokens, &tagged);
    assert!(deviation.within(verify::tolerance(Precision::Int8)) && deviation.differing == 8, "{deviation:?}");
    assert!(!deviation.passes(Precision::Int8));
}

#[test]
fn of_equal_scores_the_first_wins() {
    let mut network = synthetic::network(&Sizes::SMALL, 7);
    for layer in [&mut network.tagger.tag, &mut network.tagger.query] {
        layer.weight.data.fill(0.0);
        layer.bias.fill(0.0);
    }
    network.tagger.distance.fill(0.0);
    for arithmetic in arithmetics() {
        let tagged = tag(
            &mut *cpu::open_as(&network, arithmetic).unwrap().worker().unwrap(),
            &synthetic::tokens(&network, &[4], 8),
        );
        assert_eq!(tagged, [Tagged { tag: 0, head: 0, head_probability: 0.25 }; 4], "{arithmetic:?}");
    }
}

#[test]
fn a_front_end_alone_tags_and_refuses_to_parse() {
    let whole = synthetic::network(&Sizes::SMALL, 9);
    let network = Network { architecture: Architecture::FrontEnd, ..whole.clone() };
    let worker = &mut *cpu::open(&network, Precision::F32).unwrap().worker().unwrap();
    assert_eq!(tag(worker, &synthetic::tokens(&network, &[5], 1)).len(), 5);
    let error = worker.parse(&synthetic::batch(&whole, &[(5, 1)], 1), &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("only a front end"), "{error}");
}
