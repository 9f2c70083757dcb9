//! Device memory is made once, shared by the workers, bounded, and all freed in the end.

use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Engine, Limits, cuda};

use crate::standin::Driver;
use crate::{parse, tag};

const UNLIMITED: Limits = Limits { sentence_tokens: 1024, tokens: usize::MAX, targets: usize::MAX, rows: usize::MAX };
/// The cheapest to run on many rows.
const THIN: Sizes = Sizes { layers: 1, target_layer: 0, ffn: 9, ..Sizes::SMALL };

#[test]
fn after_warm_up_nothing_is_allocated_or_built() {
    for sizes in
        [Sizes::SMALL, Sizes::SMALL_BERT, Sizes::SMALL_SEGRNN, Sizes { target_layer: 0, ..Sizes::SMALL_PIPELINED }]
    {
        let driver = Driver::with("");
        let network = synthetic::network(&sizes, 1);
        let worker = &mut *cuda::Gpu::load(&network, 0).unwrap().worker().unwrap();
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

/// The command line's chunks double in size until they are full.
#[test]
fn growing_batches_free_nothing_and_build_each_graph_once() {
    let driver = Driver::with("multiprocessors=16");
    let network = synthetic::network(&THIN, 1);
    let worker = &mut *cuda::open(&network, 0).unwrap().worker().unwrap();
    driver.configure("multiprocessors=16");
    for doublings in 0..=7 {
        tag(worker, &synthetic::tokens(&network, &vec![70; 1 << doublings], 2));
    }
    // The self-check has made the small slot. The two large ones have graphs for 4,096 and for 8,192 rows.
    let (slots, sizes, networks) = (2, 2, 2);
    assert_eq!([driver.count("frees"), driver.count("graphs")], [0, slots * sizes * networks]);
}

#[test]
fn the_buffers_take_at_most_a_quarter_of_the_device_however_many_workers_there_are() {
    let network = synthetic::network(&Sizes::SMALL, 1);
    let buffers = |memory: usize, workers: usize| {
        let driver = Driver::with(&format!("multiprocessors=132,memory={memory}"));
        let gpu = cuda::Gpu::load(&network, 0).unwrap();
        let weights = driver.count("bytes");
        let mut workers: Vec<_> = (0..workers).map(|_| gpu.clone().worker().unwrap()).collect();
        workers.iter_mut().for_each(|worker| worker.warm_up(UNLIMITED).unwrap());
        driver.count("most_bytes") - weights
    };
    for memory in [128 << 20, 500 << 20] {
        let taken = buffers(memory, 256);
        assert!((memory / 8..=memory / 4).contains(&taken), "{taken} of {memory}");
    }
    let plenty = 80 << 30;
    assert!(buffers(plenty, 1) < buffers(plenty, 16));
    assert_eq!(buffers(plenty, 16), buffers(plenty, 1024));
}

#[test]
fn threads_that_outnumber_the_slots_wait_for_one_and_get_their_own_answers() {
    let settings = format!("memory={}", 40 << 20);
    let driver = Driver::with(&settings);
    let network = synthetic::network(&THIN, 7);
    let engine = cuda::open(&network, 0).unwrap();
    let batches: Vec<_> = (0..8).map(|seed| synthetic::batch(&network, &[(12, 3), (5, 1)], seed)).collect();
    let expected: Vec<_> = batches.iter().map(|batch| parse(&mut *engine.clone().worker().unwrap(), batch)).collect();
    driver.configure(&settings);
    std::thread::scope(|scope| {
        for (batch, expected) in batches.iter().zip(&expected) {
            let mut worker = engine.clone().worker().unwrap();
            scope.spawn(move || (0..5).for_each(|_| assert_eq!(&parse(&mut *worker, batch), expected)));
        }
    });
    assert_eq!(driver.count("allocations"), 0, "an eighth of this device holds only the self-check's slot");
}

#[test]
fn workers_share_the_weights_and_the_buffers_and_everything_is_freed() {
    let driver = Driver::with("");
    let network = synthetic::network(&Sizes::SMALL, 1);
    let engine = cuda::open(&network, 0).unwrap();
    driver.configure("");
    let mut workers = [engine.clone().worker().unwrap(), engine.worker().unwrap()];
    for worker in &mut workers {
        parse(&mut **worker, &synthetic::batch(&network, &[(5, 1)], 2));
    }
    assert_eq!([driver.count("allocations"), driver.count("copies")], [0, 2]);
    drop(workers);
    assert_eq!((driver.count("bytes"), driver.count("handles")), (0, 0));
}
