//! Shares work among threads that live only within a call.

use std::sync::Mutex;

use crate::Result;

/// Cuts `items` into runs whose sizes add up to at most `most`, or that are one item.
pub(super) fn runs<T>(mut items: &mut [T], most: usize, size: impl Fn(&T) -> usize) -> Vec<&mut [T]> {
    let mut runs = Vec::new();
    while !items.is_empty() {
        let totals = items.iter().scan(0, |total, item| {
            *total += size(item);
            Some(*total)
        });
        let count = totals.take_while(|&total| total <= most).count().max(1);
        runs.extend(items.split_off_mut(..count));
    }
    runs
}

/// Does every task, on at most one thread for each of `states`. The first is the calling thread's.
pub(super) fn share<State: Send, Task: Send>(
    states: &mut [State],
    tasks: Vec<Task>,
    run: impl Fn(&mut State, Task) -> Result<()> + Sync,
) -> Result<()> {
    let helpers = states.len().min(tasks.len()).saturating_sub(1);
    let queue = Mutex::new(tasks.into_iter());
    let next = || queue.lock().ok()?.next();
    let work = |state: &mut State| std::iter::from_fn(next).try_for_each(|task| run(state, task));
    let (own, others) = states.split_at_mut(1);
    // A scope gives the calling thread a handle, which leak checkers report on a C program's main thread.
    if helpers == 0 {
        return work(&mut own[0]);
    }
    std::thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let start = |state| std::thread::Builder::new().spawn_scoped(scope, || work(state)).ok();
        let threads: Vec<_> = others.iter_mut().take(helpers).filter_map(start).collect();
        let results = threads.into_iter().map(|thread| thread.join().unwrap_or_else(|e| std::panic::resume_unwind(e)));
        results.fold(work(&mut own[0]), Result::and)
    })
}
