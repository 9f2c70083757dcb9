//! A stream with the buffers and graphs to run one portion of a batch at a time.

use std::sync::Arc;

use super::Gpu;
use super::driver::{Graph, Pinned, Stream};
use super::job::Job;
use super::layers::Buffers;
use super::layout::{Demand, MIN_SIZE};
use crate::backend::Decision;
use crate::{Error, Result};

/// It allocates and builds everything when it is made, and nothing later.
pub struct Lane {
    // Dropping the stream waits for its work, so it comes before all that the work uses.
    pub stream: Stream,
    /// For each size from the smallest up, a graph for each network.
    graphs: Vec<Vec<Graph>>,
    input: Pinned,
    output: Pinned,
    pub buffers: Buffers,
    /// The most rows in a portion.
    pub size: usize,
    /// The most candidates in a portion.
    candidates: usize,
    /// How many answers are on their way. Until they have come, the pinned memory is the device's.
    awaited: usize,
    gpu: Arc<Gpu>,
}

impl Lane {
    pub fn new(gpu: &Arc<Gpu>, size: usize) -> Result<Self> {
        // Room for the usual few candidates a target, and for some targets that compete over all frames.
        let candidates = 4 * size + 8 * gpu.frames;
        let (layout, widths) = (gpu.layout(size), gpu.widths());
        // A token's answer is smaller than a row's share of a decision.
        let (bytes_up, bytes_down) =
            (layout.candidates.end(candidates), layout.sequence_room() * size_of::<Decision>());

        let mut stream = Stream::new(&gpu.device)?;
        let mut narrow = || stream.allocate(size * widths.narrow);
        let buffers = Buffers {
            narrow: [narrow()?, narrow()?, narrow()?],
            wide: stream.allocate(size * widths.wide)?,
            own: stream.allocate(size * widths.own_bytes)?,
            input: stream.allocate(bytes_up)?,
            output: stream.allocate(bytes_down)?,
        };
        let (input, output) = (Pinned::new(&gpu.device, bytes_up)?, Pinned::new(&gpu.device, bytes_down)?);
        let graphs = (MIN_SIZE.ilog2()..=size.ilog2())
            .map(|power| gpu.launches(1 << power, &buffers).iter().map(|launches| stream.graph(launches)).collect())
            .collect::<Result<_>>()?;
        Ok(Self { stream, graphs, input, output, buffers, size, candidates, awaited: 0, gpu: gpu.clone() })
    }

    /// Starts on as many of the job's items from `first` on as fit, in a graph of at least the size `floor`, and
    /// returns the first item that is left. The lane must be idle, and large enough for the first item.
    pub fn start<J: Job>(&mut self, job: &J, first: usize, floor: usize) -> Result<usize> {
        let (mut end, mut demand) = (first, Demand::default());
        while end < job.items()
            && let more = demand + job.demand(end, first, self.gpu.reads)
            && more.size() <= self.size
            && more.candidates <= self.candidates
        {
            (demand, end) = (more, end + 1);
        }
        assert!(self.awaited == 0 && end > first);

        let size = demand.size().max(floor);
        let (bytes, answers) = job.write(first..end, &self.gpu.layout(size), self.input.bytes());
        let graph = &mut self.graphs[(size / MIN_SIZE).ilog2() as usize][J::GRAPH];
        self.awaited = answers;
        // SAFETY: each pinned buffer is as large as its twin on the device, and is left alone while `awaited` is set.
        // The graph was built for this layout, over buffers and weights that the lane keeps alive.
        unsafe {
            self.stream.copy_up(self.buffers.input, &self.input.bytes()[..bytes])?;
            self.stream.replay(graph)?;
            self.stream.copy_down(&mut self.output.bytes()[..answers * size_of::<J::Answer>()], self.buffers.output)?;
        }
        Ok(end)
    }

    /// Waits for the portion that was started, if there is one, and adds its answers to `out`.
    pub fn finish<J: Job>(&mut self, out: &mut Vec<J::Answer>) -> Result<()> {
        if self.awaited == 0 {
            return Ok(());
        }
        self.stream.synchronise()?;
        let bytes = std::mem::take(&mut self.awaited) * size_of::<J::Answer>();
        let answers: &[J::Answer] = bytemuck::cast_slice(&self.output.bytes()[..bytes]);
        if !answers.iter().all(J::is_finite) {
            let cause = "CUDA cannot run this model on this input: its numbers grow too large for f16; use the CPU";
            return Err(Error::DeviceUnavailable(cause.into()));
        }
        out.extend_from_slice(answers);
        Ok(())
    }
}
