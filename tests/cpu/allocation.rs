//! A warm worker does not allocate.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use kid::backend::synthetic::{self, Sizes};
use kid::backend::{Limits, cpu};

use crate::arithmetics;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn batches_within_the_limits_of_a_warm_up_allocate_nothing() {
    let limits = Limits { sentence_tokens: 100, tokens: 120, targets: 60, rows: 300 };
    let shapes: [&[(usize, usize)]; 4] = [&[(100, 3)], &[(2, 1); 60], &[(5, 60)], &[(20, 2), (100, 2)]];
    let models = [Sizes::SMALL, Sizes::SMALL_BERT, Sizes::SMALL_SEGRNN, Sizes::SMALL_PIPELINED];
    for sizes in models.into_iter().flat_map(|sizes| [0, 1].map(|target_layer| Sizes { target_layer, ..sizes })) {
        let network = synthetic::network(&sizes, 1);
        for arithmetic in arithmetics() {
            let mut worker = cpu::open_as(&network, arithmetic).unwrap().worker().unwrap();
            worker.warm_up(limits).unwrap();
            let (mut tagged, mut decisions) = (Vec::with_capacity(limits.tokens), Vec::with_capacity(limits.targets));
            for shape in shapes {
                let batch = synthetic::batch(&network, shape, 2);
                let before = ALLOCATIONS.get();
                worker.tag(&batch.tokens, &mut tagged).unwrap();
                worker.parse(&batch, &mut decisions).unwrap();
                assert_eq!(ALLOCATIONS.get(), before, "{arithmetic:?} {shape:?}");
            }
        }
    }
}
