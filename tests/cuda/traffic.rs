//! What the host asks of the driver: copies, synchronisations and launches.

use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Engine, Limits, cuda};

use crate::standin::Driver;
use crate::{parse, tag};

/// A batch with room for at most 256 rows saves the launches of `embed` and `gcn`, except of an `embed` before BERT.
#[test]
fn a_call_is_one_copy_one_graph_and_one_wait_however_long_the_decoder_runs() {
    for (sizes, launches, saved) in [
        (Sizes::SMALL, 17, 3),
        (Sizes::SMALL_BERT, 17 + 5 + 3 * 7, 2),
        (Sizes::SMALL_SEGRNN, 20, 2),
        (Sizes::SMALL_PIPELINED, 23, 2),
    ] {
        let driver = Driver::with("");
        let network = synthetic::network(&sizes, 1);
        let worker = &mut *cuda::open(&network, 0).unwrap().worker().unwrap();
        for (shapes, saved) in [(&[(1, 1)][..], saved), (&[(25, 5)], saved), (&[(40, 4); 8], 0)] {
            let batch = synthetic::batch(&network, shapes, 2);
            parse(worker, &batch);
            driver.configure("");
            tag(worker, &batch.tokens);
            parse(worker, &batch);
            let counts = ["copies", "synchronisations", "graph_launches", "launches"].map(|name| driver.count(name));
            assert_eq!(counts, [2, 2, 2, launches - saved], "for {shapes:?}");
            println!("{shapes:?}: {} bytes up", driver.count("bytes_up"));
        }
    }
}

#[test]
fn a_large_batch_keeps_two_streams_busy_and_its_answers_in_order() {
    let driver = Driver::with("");
    let network = synthetic::network(&Sizes { layers: 1, target_layer: 0, ffn: 9, ..Sizes::SMALL }, 1);
    let worker = &mut *cuda::open(&network, 0).unwrap().worker().unwrap();
    // Three portions, each of which ends amid a sentence's targets.
    let batch = synthetic::batch(&network, &[(100, 10); 33], 0);
    worker.warm_up(Limits { sentence_tokens: 100, tokens: 3300, targets: 330, rows: batch.rows() }).unwrap();
    driver.configure("");
    let decisions = parse(worker, &batch);
    assert_eq!(["most_busy_streams", "copies", "synchronisations"].map(|name| driver.count(name)), [2, 3, 3]);
    for sentence in [0, 16, 32] {
        let alone = parse(worker, &synthetic::batch(&network, &[(100, 10)], sentence as u64));
        assert_eq!(alone, decisions[10 * sentence..][..10]);
    }
}

/// The LSTM's block takes 8 sentences in one direction, and the shared layer has a sequence for each sentence.
#[test]
fn a_full_portion_gives_every_multiprocessor_a_block_of_the_lstm() {
    let network = synthetic::network(&Sizes { layers: 1, target_layer: 0, ffn: 9, ..Sizes::SMALL }, 1);
    for multiprocessors in [132, 108, 40] {
        let driver = Driver::with(&format!("multiprocessors={multiprocessors}"));
        let gpu = cuda::Gpu::load(&network, 0).unwrap();
        let sentences = gpu.portion_rows() / (25 * 5);
        assert!(2 * (sentences / 8) >= multiprocessors, "{sentences} sentences for {multiprocessors}");
        // The T4's portion, which is no power of two, is small enough to run here.
        if multiprocessors == 40 {
            let worker = &mut *gpu.worker().unwrap();
            let decisions = parse(worker, &synthetic::batch(&network, &vec![(25, 5); sentences], 0));
            assert_eq!(driver.count("graph_launches"), 1);
            let last = parse(worker, &synthetic::batch(&network, &[(25, 5)], sentences as u64 - 1));
            assert_eq!(last, decisions[5 * (sentences - 1)..]);
        }
    }
}

#[test]
fn a_kernel_is_timed_by_replaying_a_graph_between_events() {
    let driver = Driver::with("");
    let network = synthetic::network(&Sizes::SMALL, 1);
    let gpu = cuda::Gpu::load(&network, 0).unwrap();
    let profile = cuda::Profile::new(&gpu, &synthetic::batch(&network, &[(6, 2)], 2)).unwrap();
    let names: Vec<_> = profile.launches().iter().map(|launch| launch.function.name).collect();
    assert_eq!(names, ["embed_gemm", "lstm_32", "gemm_small", "lstm_32", "gemm_small", "gcn_gemm", "decode"]);

    driver.configure("");
    let (before, repeats, samples) = (3, 4, 5);
    assert!(!profile.time(before..before + 1, repeats, samples).unwrap().is_zero());
    let counts = ["graphs", "graph_launches", "events", "launches"].map(|name| driver.count(name));
    assert_eq!(counts, [1, 2 * samples, 2 * samples, before + 2 * samples * repeats]);
}
