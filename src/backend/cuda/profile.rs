//! Times a portion's kernels on the GPU's own clock, for the benchmark.

use std::ops::Range;
use std::time::Duration;

use super::Gpu;
use super::driver::Launch;
use super::pool::Lease;
use super::workload::Workload;
use crate::{Error, Result};

/// A portion that has run once, and whose input is still on the device.
pub struct Profile<'a> {
    slot: Lease<'a>,
    launches: Vec<Launch>,
}

impl<'a> Profile<'a> {
    /// Runs a workload, which must fit in one portion.
    pub fn new<W: Workload>(gpu: &'a Gpu, workload: &W) -> Result<Self> {
        let rows = workload.whole_demand(gpu.networks.extras).size();
        let mut slot = gpu.pool.borrow(rows, rows)?;
        if slot.start(workload, 0, rows)? < workload.items() {
            return Err(Error::Options("the workload has too many candidates for one portion".into()));
        }
        slot.finish::<W>(&mut Vec::new())?;
        Ok(Self { launches: slot.launches::<W>(rows), slot })
    }

    /// The launches of its graph.
    pub fn launches(&self) -> &[Launch] {
        &self.launches
    }

    /// The time of some of the launches: the median of `samples` replays of a graph that holds them `repeats` times.
    pub fn time(&self, range: Range<usize>, repeats: usize, samples: usize) -> Result<Duration> {
        let (stream, own) = (&self.slot.stream, &self.launches[range.clone()]);
        let mut graph = stream.graph(&own.iter().cycle().take(own.len() * repeats).cloned().collect::<Vec<_>>())?;
        // SAFETY: the launches are the slot's own, and its input is still the portion's. No kernel takes an address
        // or a bound from what repeating another could change.
        let mut times = unsafe {
            // Buffers are reused along the graph, so the launches before these must make their input again.
            self.launches[..range.start].iter().try_for_each(|launch| stream.launch(launch))?;
            (0..samples.max(1)).map(|_| stream.time(&mut graph)).collect::<Result<Vec<_>>>()?
        };
        times.sort_unstable();
        Ok(times[times.len() / 2] / repeats.max(1) as u32)
    }
}
