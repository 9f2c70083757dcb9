//! One thread's use of the GPU: it cuts batches into portions, and keeps one or two slots busy with them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Gpu;
use super::layout::{Demand, MIN_SIZE};
use super::pool::Lease;
use super::workload::Workload;
use crate::backend::{Batch, Decision, Limits, Tagged, Tokens, Worker};
use crate::{Error, Result};

/// Runs batches on a [`Gpu`]. It holds no memory between calls.
pub struct GpuWorker {
    gpu: Arc<Gpu>,
    /// The smallest size of graph to use. The self-check raises it, to reach the kernels that large batches take.
    pub(super) min_rows: usize,
}

impl GpuWorker {
    /// Another worker of this model.
    pub fn new(gpu: Arc<Gpu>) -> Self {
        gpu.pool.workers.fetch_add(1, Ordering::Relaxed);
        Self { gpu, min_rows: MIN_SIZE }
    }

    fn run<W: Workload>(&self, workload: &W, out: &mut Vec<W::Answer>) -> Result<()> {
        out.clear();
        let Gpu { networks, pool } = &*self.gpu;
        networks.device.check()?;
        let sizes = (0..workload.items()).map(|item| workload.demand(item, item, networks.extras).size());
        let rows = workload.whole_demand(networks.extras).size();
        let first = pool.borrow(rows, sizes.fold(self.min_rows, usize::max))?;
        // With two slots, the host fills and empties one while the other computes.
        let second = if rows > first.size { pool.borrow_second(&first)? } else { None };
        let ran = match second {
            Some(second) => self.take_turns(&mut [first, second], workload, out),
            None => self.take_turns(&mut [first], workload, out),
        };
        ran.inspect_err(|_| out.clear())
    }

    /// Deals the portions out to the slots in turn, which keeps the answers in order.
    fn take_turns<W: Workload>(&self, slots: &mut [Lease<'_>], workload: &W, out: &mut Vec<W::Answer>) -> Result<()> {
        let (count, mut turn, mut next) = (slots.len(), 0, 0);
        while next < workload.items() {
            let slot = &mut slots[turn % count];
            slot.finish::<W>(out)?;
            next = slot.start(workload, next, self.min_rows)?;
            turn += 1;
        }
        (turn..turn + count).try_for_each(|turn| slots[turn % count].finish::<W>(out))
    }
}

impl Drop for GpuWorker {
    fn drop(&mut self) {
        self.gpu.pool.workers.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Worker for GpuWorker {
    fn tag(&mut self, tokens: &Tokens, out: &mut Vec<Tagged>) -> Result<()> {
        self.run(tokens, out)
    }

    fn parse(&mut self, batch: &Batch, out: &mut Vec<Decision>) -> Result<()> {
        if self.gpu.networks.all.len() <= Batch::NETWORK {
            return Err(Error::Model("this model has only a front end".into()));
        }
        self.run(batch, out)
    }

    fn warm_up(&mut self, limits: Limits) -> Result<()> {
        let Gpu { networks, pool } = &*self.gpu;
        networks.device.check()?;
        let rows = Demand::within(limits, networks.extras).size();
        pool.fill(rows)?;
        // If memory has run short, this fails unless the longest sentence still fits.
        pool.borrow(rows, limits.sentence_tokens).map(drop)
    }
}
