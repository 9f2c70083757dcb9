//! What `bench` prints. The names of the fields are those of `--json`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::measure::Call;
use crate::cli::report::{Page, summary};
use crate::{Info, Sentence};

#[derive(Serialize)]
pub struct Report<'a> {
    pub info: &'a Info,
    pub input: Size,
    pub load_ms: f64,
    pub latency: Latency,
    pub throughput: Throughput,
    pub peak_memory_mib: Option<f64>,
}

/// How much some records hold.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Size {
    records: usize,
    sentences: usize,
    tokens: usize,
    frames: usize,
    elements: usize,
}

impl Size {
    /// The size of one record.
    pub fn of(sentences: &[Sentence]) -> Self {
        let frames = || sentences.iter().flat_map(|sentence| &sentence.frames);
        Self {
            records: 1,
            sentences: sentences.len(),
            tokens: sentences.iter().map(|sentence| sentence.tokens.len()).sum(),
            frames: frames().count(),
            elements: frames().map(|frame| frame.elements.len()).sum(),
        }
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |a, b| Self {
            records: a.records + b.records,
            sentences: a.sentences + b.sentences,
            tokens: a.tokens + b.tokens,
            frames: a.frames + b.frames,
            elements: a.elements + b.elements,
        })
    }
}

/// The time of a call with one record.
#[derive(Debug, Serialize)]
pub struct Latency {
    concurrency: usize,
    calls: usize,
    calls_per_second: f64,
    mean_ms: f64,
    p50_ms: f64,
    p90_ms: f64,
    p99_ms: f64,
    p99_9_ms: f64,
    max_ms: f64,
    by_length: Vec<Band>,
}

/// The calls whose records had from `min_tokens` to `max_tokens` tokens.
#[derive(Debug, PartialEq, Serialize)]
struct Band {
    min_tokens: usize,
    max_tokens: usize,
    calls: usize,
    mean_ms: f64,
}

fn ms(call: &Call) -> f64 {
    call.time.as_secs_f64() * 1e3
}

impl Latency {
    /// Sums up at least one call. `sizes` has an entry for each record, and none is without tokens.
    pub fn new(concurrency: usize, mut calls: Vec<Call>, elapsed: Duration, sizes: &[Size]) -> Self {
        const BAND_TOKENS: usize = 10;
        calls.sort_unstable_by_key(|call| call.time);
        // The nearest rank: the least time that so many thousandths of the calls do not exceed.
        let quantile = |thousandths: usize| ms(&calls[(calls.len() * thousandths).div_ceil(1000) - 1]);
        let mut bands = BTreeMap::<usize, (usize, f64)>::new();
        for call in &calls {
            let (count, total) = bands.entry((sizes[call.record].tokens - 1) / BAND_TOKENS).or_default();
            (*count, *total) = (*count + 1, *total + ms(call));
        }
        let band = |(band, (calls, total)): (usize, (usize, f64))| Band {
            min_tokens: band * BAND_TOKENS + 1,
            max_tokens: (band + 1) * BAND_TOKENS,
            calls,
            mean_ms: total / calls as f64,
        };
        Self {
            concurrency,
            calls: calls.len(),
            calls_per_second: calls.len() as f64 / elapsed.as_secs_f64(),
            mean_ms: calls.iter().map(ms).sum::<f64>() / calls.len() as f64,
            p50_ms: quantile(500),
            p90_ms: quantile(900),
            p99_ms: quantile(990),
            p99_9_ms: quantile(999),
            max_ms: quantile(1000),
            by_length: bands.into_iter().map(band).collect(),
        }
    }
}

/// The speed of a call with all the records.
#[derive(Debug, Serialize)]
pub struct Throughput {
    threads: usize,
    sentences_per_second: f64,
    tokens_per_second: f64,
}

impl Throughput {
    pub fn new(threads: usize, size: Size, time: Duration) -> Self {
        let rate = |count: usize| count as f64 / time.as_secs_f64();
        Self { threads, sentences_per_second: rate(size.sentences), tokens_per_second: rate(size.tokens) }
    }
}

impl Report<'_> {
    /// The table for people.
    pub fn page(&self) -> Page {
        let Size { records, sentences, tokens, frames, .. } = self.input;
        let Latency { concurrency, calls, calls_per_second, mean_ms, p50_ms, p90_ms, p99_ms, p99_9_ms, max_ms, .. } =
            self.latency;
        let Throughput { threads, sentences_per_second, tokens_per_second } = self.throughput;
        let times = format!("p50 {p50_ms:.2}, p90 {p90_ms:.2}, p99 {p99_ms:.2}, p99.9 {p99_9_ms:.2}, max {max_ms:.2}");
        let rates = format!("{sentences_per_second:.0} sentences and {tokens_per_second:.0} tokens a second");
        let mut page = Page::default();
        for (label, text) in [
            ("Engine", summary(self.info)),
            ("Input", format!("records {records}, sentences {sentences}, tokens {tokens}, frames {frames}")),
            ("Load", format!("{:.0} ms", self.load_ms)),
            ("Latency", format!("{times}, mean {mean_ms:.2} ms a record")),
            ("", format!("over {calls} calls at concurrency {concurrency}: {calls_per_second:.0} a second")),
            ("Throughput", format!("{rates}, in bulk with --threads {threads}")),
            ("Peak memory", self.peak_memory_mib.map_or("unknown".into(), |mib| format!("{mib:.0} MiB"))),
        ] {
            page.field(label, 12, text);
        }
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn latency(times: impl Iterator<Item = u64>) -> Latency {
        let calls = times.map(|ms| Call { record: usize::from(ms > 100), time: Duration::from_millis(ms) });
        let sizes = [10, 11].map(|tokens| Size { tokens, ..Size::default() });
        Latency::new(1, calls.collect(), Duration::from_secs(2), &sizes)
    }

    #[test]
    fn percentiles_are_nearest_ranks() {
        let found = latency((1..=1000).rev());
        let times = [found.p50_ms, found.p90_ms, found.p99_ms, found.p99_9_ms, found.max_ms].map(f64::round);
        assert_eq!((times, found.calls_per_second), ([500.0, 900.0, 990.0, 999.0, 1000.0], 500.0));
        let bands = found.by_length.iter().map(|band| (band.max_tokens, band.calls, (band.mean_ms * 10.0).round()));
        assert_eq!(bands.collect::<Vec<_>>(), [(10, 100, 505.0), (20, 900, 5505.0)]);
    }

    #[test]
    fn one_call_is_every_percentile() {
        let found = latency([250].into_iter());
        assert_eq!([found.p50_ms, found.p99_9_ms, found.mean_ms], [250.0; 3]);
    }
}
