//! What `GET /metrics` reports.

use std::time::Duration;

use hyper::StatusCode;
use prometheus::core::Collector;
use prometheus::{Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry, Result, TextEncoder};

use super::Server;
use crate::Info;

/// The one route whose answers are timed.
const TIMED_ROUTE: &str = "/v1/parse";
/// The upper bounds of the histogram's buckets.
const SECONDS: [f64; 14] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];

pub(super) struct Metrics {
    pub sentences: IntCounter,
    pub bad_records: IntCounter,
    requests: IntCounterVec,
    duration: Histogram,
    in_flight: IntGauge,
    waiting: IntGauge,
    threads: IntGauge,
    busy_threads: IntGauge,
    answer_bytes: IntGauge,
    registry: Registry,
}

impl Metrics {
    pub(super) fn new(info: &Info) -> Result<Self> {
        let registry = Registry::new();
        let counter = |name: &str, help: &str| register(&registry, IntCounter::new(name, help));
        let gauge = |name: &str, help: &str| register(&registry, IntGauge::new(name, help));

        let about = Opts::new("kid_info", "Always 1; its labels say what is running.")
            .const_label("version", info.version)
            .const_label("model", &info.sha256)
            .const_label("device", info.device.to_string())
            .const_label("precision", info.precision.to_string());
        register(&registry, IntGauge::with_opts(about))?.set(1);

        let requests = Opts::new("kid_requests_total", "Requests that have ended. Status 499 is a client that left.");
        let requests = register(&registry, IntCounterVec::new(requests, &["route", "status"]))?;
        // A series is listed only once it exists, and a rate needs to see it at zero.
        requests.with_label_values(&[TIMED_ROUTE, "200"]);
        let duration = HistogramOpts::new("kid_request_duration_seconds", "From a parse's headers to its 200.");
        Ok(Self {
            sentences: counter("kid_sentences_total", "Sentences written to answers.")?,
            bad_records: counter("kid_bad_records_total", "Records that got an error in their place.")?,
            requests,
            duration: register(&registry, Histogram::with_opts(duration.buckets(SECONDS.into())))?,
            in_flight: gauge("kid_requests_in_flight", "Requests that count towards --max-queue.")?,
            waiting: gauge("kid_requests_waiting", "Requests that wait for a parser thread.")?,
            threads: gauge("kid_threads", "Parser threads.")?,
            busy_threads: gauge("kid_threads_busy", "Parser threads that are working.")?,
            answer_bytes: gauge("kid_answer_bytes", "The memory that long answers take until they are read.")?,
            registry,
        })
    }

    pub(super) fn count_request(&self, route: &str, status: StatusCode, duration: Duration) {
        self.requests.with_label_values(&[route, status.as_str()]).inc();
        if route == TIMED_ROUTE && status == StatusCode::OK {
            self.duration.observe(duration.as_secs_f64());
        }
    }
}

/// The metrics as they are now, in Prometheus's text format.
pub(super) fn text(Server { metrics, settings, places, queue, answer_memory, .. }: &Server) -> Result<String> {
    for (gauge, value) in [
        (&metrics.in_flight, settings.max_queue - places.available_permits()),
        (&metrics.waiting, queue.waiting_requests()),
        (&metrics.threads, settings.threads),
        (&metrics.busy_threads, settings.threads - queue.idle_threads()),
        (&metrics.answer_bytes, answer_memory.used()),
    ] {
        gauge.set(value as i64);
    }
    TextEncoder::new().encode_to_string(&metrics.registry.gather())
}

fn register<M: Collector + Clone + 'static>(registry: &Registry, metric: Result<M>) -> Result<M> {
    let metric = metric?;
    registry.register(Box::new(metric.clone()))?;
    Ok(metric)
}
