//! What the host asks of the driver: copies, synchronisations, launches and memory.

use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Decision, Limits, Tagged, cuda};

use crate::standin::Driver;
use crate::{parse, tag};

#[test]
fn a_batch_crosses_the_bus_twice_each_way_however_long_the_decoder_runs() {
    for (sizes, launches) in [
        (Sizes::SMALL, 17),
        (Sizes::SMALL_BERT, 17 + 5 + 3 * 7),
        (Sizes::SMALL_SEGRNN, 20),
        (Sizes::SMALL_PIPELINED, 23),
    ] {
        let driver = Driver::with("");
        let network = synthetic::network(&sizes, 1);
        let worker = &mut *cuda::open(&network, 0).unwrap().worker().unwrap();
        for shapes in [&[(1, 1)][..], &[(25, 5)], &[(40, 4); 8]] {
            let batch = synthetic::batch(&network, shapes, 2);
            parse(worker, &batch);
            driver.configure("");
            let (tags, decisions) = (tag(worker, &batch.tokens), parse(worker, &batch));
            let counts = ["copies", "synchronisations", "graph_launches", "launches"].map(|name| driver.count(name));
            assert_eq!(counts, [4, 2, 2, launches], "for {shapes:?}");
            let answers = tags.len() * size_of::<Tagged>() + decisions.len() * size_of::<Decision>();
            assert_eq!(driver.count("bytes_down"), answers);
            println!("{shapes:?}: {} bytes up, {answers} down", driver.count("bytes_up"));
        }
    }
}

#[test]
fn after_warm_up_nothing_is_allocated_or_built() {
    for sizes in
        [Sizes::SMALL, Sizes::SMALL_BERT, Sizes::SMALL_SEGRNN, Sizes { target_layer: 0, ..Sizes::SMALL_PIPELINED }]
    {
        let driver = Driver::with("");
        let network = synthetic::network(&sizes, 1);
        let worker = &mut *cuda::open(&network, 0).unwrap().worker().unwrap();
        worker.warm_up(Limits { sentence_tokens: 50, tokens: 100, targets: 100, rows: 500 }).unwrap();
        driver.configure("");
        for shapes in [&[(3, 1)][..], &[(50, 5); 2], &[(1, 1); 100], &[(20, 4)], &[(5, 100)]] {
            let batch = synthetic::batch(&network, shapes, 2);
            tag(worker, &batch.tokens);
            parse(worker, &batch);
        }
        assert_eq!(["allocations", "graphs", "graph_launches"].map(|name| driver.count(name)), [0, 0, 10]);
    }
}

#[test]
fn the_graphs_are_few_whatever_the_limits() {
    let driver = Driver::with("");
    let worker = &mut *cuda::open(&synthetic::network(&Sizes::SMALL, 1), 0).unwrap().worker().unwrap();
    driver.configure("");
    let most = usize::MAX;
    worker.warm_up(Limits { sentence_tokens: most, tokens: most, targets: most, rows: most }).unwrap();
    let (lanes, sizes, networks) = (2, 9, 2);
    assert_eq!(driver.count("graphs"), lanes * sizes * networks);
}

#[test]
fn workers_share_the_weights_and_everything_is_freed() {
    let driver = Driver::with("");
    let network = synthetic::network(&Sizes::SMALL, 1);
    let engine = cuda::open(&network, 0).unwrap();
    let weights = driver.count("bytes");
    driver.configure("");
    let mut workers = [engine.clone().worker().unwrap(), engine.worker().unwrap()];
    assert_eq!(driver.count("bytes"), weights);
    for worker in &mut workers {
        parse(&mut **worker, &synthetic::batch(&network, &[(5, 1)], 2));
    }
    assert_eq!(driver.count("copies"), 4);
    drop(workers);
    assert_eq!((driver.count("bytes"), driver.count("handles")), (0, 0));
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
    assert_eq!(["most_busy_streams", "copies", "synchronisations"].map(|name| driver.count(name)), [2, 6, 3]);
    for sentence in [0, 16, 32] {
        let alone = parse(worker, &synthetic::batch(&network, &[(100, 10)], sentence as u64));
        assert_eq!(alone, decisions[10 * sentence..][..10]);
    }
}
