//! A stream with the buffers and graphs to run one portion of a batch at a time.

use std::iter::successors;
use std::sync::Arc;

use super::driver::{Graph, Launch, Pinned, Stream};
use super::layers::Buffers;
use super::layout::Demand;
use super::networks::Networks;
use super::workload::Workload;
use crate::backend::Decision;
use crate::{Error, Result};

/// It allocates and builds everything when it is made, and nothing later.
pub struct StreamSlot {
    // Dropping the stream waits for its work, so it comes before all that the work uses.
    pub stream: Stream,
    /// Sizes in ascending order, each with a graph for each network.
    graphs: Vec<(usize, Vec<Graph>)>,
    input: Pinned,
    output: Pinned,
    buffers: Buffers,
    /// The most rows in a portion.
    pub size: usize,
    /// How many answers are on their way. Until they have come, the pinned memory is the device's.
    awaited: usize,
    networks: Arc<Networks>,
}

/// Room for the usual few candidates a target, and for some targets that compete over all frames.
fn candidate_room(networks: &Networks, size: usize) -> usize {
    4 * size + 8 * networks.frames
}

fn input_bytes(networks: &Networks, size: usize) -> usize {
    networks.layout(size).candidates.end(candidate_room(networks, size))
}

impl StreamSlot {
    /// The device memory that a slot of this size takes.
    pub fn bytes(networks: &Networks, size: usize) -> usize {
        size * networks.widths().bytes() + input_bytes(networks, size)
    }

    /// A slot for `size` rows. It has graphs for that size, and for each doubling of `smallest` below it.
    pub fn new(networks: &Arc<Networks>, smallest: usize, size: usize) -> Result<Self> {
        let (device, widths, input_bytes) = (&networks.device, networks.widths(), input_bytes(networks, size));
        let mut stream = Stream::new(device)?;
        let wide = stream.allocate(size * widths.wide)?;
        let mut narrow = || stream.allocate(size * widths.narrow);
        let narrow = [narrow()?, narrow()?, narrow()?];
        let (own, input) = (stream.allocate(size * widths.own_bytes)?, stream.allocate(input_bytes)?);
        // A token's answer is smaller than a row's share of a decision.
        let output = Pinned::new(device, networks.layout(size).sequence_room() * size_of::<Decision>())?;
        let buffers = Buffers { input, narrow, wide, own, output: output.on_device };

        let sizes = successors(Some(smallest.min(size)), |&last| (last < size).then(|| size.min(2 * last)));
        let graphs_of = |size| {
            let graphs =
                (0..networks.all.len()).map(|network| stream.graph(&networks.launches(network, size, &buffers)));
            Ok((size, graphs.collect::<Result<_>>()?))
        };
        let graphs = sizes.map(graphs_of).collect::<Result<_>>()?;
        let input = Pinned::new(device, input_bytes)?;
        stream.synchronise()?;
        Ok(Self { stream, graphs, input, output, buffers, size, awaited: 0, networks: networks.clone() })
    }

    /// Which of `graphs` is the smallest with room for `rows`.
    fn graph_for(&self, rows: usize) -> usize {
        self.graphs.partition_point(|(size, _)| *size < rows)
    }

    /// The launches in the graph that runs a portion of `rows` rows.
    pub fn launches<W: Workload>(&self, rows: usize) -> Vec<Launch> {
        self.networks.launches(W::NETWORK, self.graphs[self.graph_for(rows)].0, &self.buffers)
    }

    /// Starts on as many of the workload's items from `first` on as fit, in a graph for at least `min_rows`, and
    /// returns the first item that is left. The slot must be idle, and large enough for the first item.
    pub fn start<W: Workload>(&mut self, workload: &W, first: usize, min_rows: usize) -> Result<usize> {
        let (mut end, mut demand, candidates) = (first, Demand::default(), candidate_room(&self.networks, self.size));
        while end < workload.items()
            && let more = demand + workload.demand(end, first, self.networks.extras)
            && more.size() <= self.size
            && more.candidates <= candidates
        {
            (demand, end) = (more, end + 1);
        }
        assert!(self.awaited == 0 && end > first);

        let chosen = self.graph_for(demand.size().max(min_rows));
        let (size, graphs) = &mut self.graphs[chosen];
        let (bytes, answers) = workload.write(first..end, &self.networks.layout(*size), self.input.bytes());
        self.awaited = answers;
        // SAFETY: the pinned input is as large as its twin on the device, and both pinned buffers are left alone while
        // `awaited` is set. The graph was built for this layout, over buffers and weights that the slot keeps alive.
        unsafe {
            self.stream.copy_up(self.buffers.input, &self.input.bytes()[..bytes])?;
            self.stream.replay(&mut graphs[W::NETWORK])?;
        }
        Ok(end)
    }

    /// Waits for the portion that was started, if there is one, and adds its answers to `out`.
    pub fn finish<W: Workload>(&mut self, out: &mut Vec<W::Answer>) -> Result<()> {
        if self.awaited == 0 {
            return Ok(());
        }
        self.stream.synchronise()?;
        let bytes = std::mem::take(&mut self.awaited) * size_of::<W::Answer>();
        let answers: &[W::Answer] = bytemuck::cast_slice(&self.output.bytes()[..bytes]);
        if !answers.iter().all(W::is_finite) {
            let cause = "CUDA cannot run this model on this input: its numbers grow too large for f16; use the CPU";
            return Err(Error::DeviceUnavailable(cause.into()));
        }
        out.extend_from_slice(answers);
        Ok(())
    }

    /// Discards the portion that a failed call has left under way, if any. Returns whether the slot can be used again.
    pub fn reset(&mut self) -> bool {
        std::mem::take(&mut self.awaited) == 0 || self.stream.synchronise().is_ok()
    }
}
