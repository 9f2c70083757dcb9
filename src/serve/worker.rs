//! A thread that reads the waiting requests' records, parses them together, and renders each answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use serde_json::value::{RawValue, to_raw_value};

use super::Server;
use super::failure::Failure;
use super::queue::{Answer, Job};
use crate::formats::record::Record;
use crate::formats::write;
use crate::{Error, Input, Options, Parser, Result, Sentence};

type Outcome = Result<Vec<u8>, Failure>;

pub(super) struct Worker<'a> {
    server: &'a Server,
    parser: Parser,
}

impl<'a> Worker<'a> {
    pub(super) fn new(server: &'a Server) -> Result<Self> {
        let mut parser = server.model.parser(Options { threads: 1, ..server.settings.options.clone() })?;
        parser.set_lexicon(server.settings.lexicon);
        parser.set_events(server.settings.events);
        parser.set_min_element_score(server.settings.min_element_score)?;
        parser.warm_up(8, 32)?;
        Ok(Self { server, parser })
    }

    pub(super) fn run(mut self) {
        while let Some(jobs) = self.server.queue.next_batch() {
            let outcomes = catch_unwind(AssertUnwindSafe(|| self.answer(&jobs))).unwrap_or_else(|_| {
                // One batch that meets a bug must not take the service down, nor leave its state behind.
                match Self::new(self.server) {
                    Ok(fresh) => self = fresh,
                    Err(error) => _ = self.server.broken.set(error),
                }
                vec![Err(Failure::internal()); jobs.len()]
            });
            jobs.into_iter().zip(outcomes).for_each(|(job, outcome)| job.finish(outcome));
        }
    }

    fn answer(&mut self, jobs: &[Job]) -> Vec<Outcome> {
        let requests: Vec<_> = jobs.iter().map(|job| records(&job.body)).collect();
        let inputs: Vec<Input> =
            requests.iter().flatten().flatten().filter_map(|record| record.input.as_ref().ok().cloned()).collect();
        let latest = jobs.iter().map(|job| job.deadline).max();
        self.parser.set_deadline(latest.map(|deadline| deadline.saturating_duration_since(Instant::now())));
        let mut parses = self.parser.parse_batch(&inputs).map(Vec::into_iter);
        if let Err(error @ Error::DeviceLost(_)) = &parses {
            _ = self.server.broken.set(error.clone());
        }
        let outcome = |(job, records): (&Job, Result<Vec<Record>, Failure>)| {
            let records = records?;
            let parses = parses.as_mut().map_err(|error| Failure::of(error, &self.server.settings))?;
            Ok(render(self.server, job.answer, records, parses))
        };
        jobs.iter().zip(requests).map(outcome).collect()
    }
}

/// A body's one record, or those of its array.
fn records(body: &[u8]) -> Result<Vec<Record>, Failure> {
    let json = str::from_utf8(body).map_err(Failure::not_json)?.trim_start_matches('\u{feff}');
    let values = if json.trim_start().starts_with('[') {
        serde_json::from_str(json)
    } else {
        serde_json::from_str(json).map(|value: &RawValue| vec![value])
    };
    Ok(values.map_err(Failure::not_json)?.iter().map(|value| Record::from_json(value.get())).collect())
}

/// Takes one of `parses` for each record that had an input.
fn render(
    server: &Server,
    answer: Answer,
    records: Vec<Record>,
    parses: &mut impl Iterator<Item = Result<Vec<Sentence>>>,
) -> Vec<u8> {
    let (writer, mut out) = match answer {
        Answer::Json => (&server.json, br#"{"sentences":["#.to_vec()),
        Answer::Drawing => (&server.html, Vec::new()),
    };
    for (position, Record { id, input, .. }) in (1_u64..).zip(records) {
        let id = id.or_else(|| to_raw_value(&position).ok().filter(|_| answer == Answer::Json));
        let record = write::Record { id: id.as_deref(), ..write::Record::default() };
        match input.and_then(|_| parses.next().unwrap_or(Ok(Vec::new()))) {
            Ok(sentences) => writer.record(&mut out, &record, &sentences),
            Err(error) => writer.error(&mut out, &record, &error.to_string()),
        }
    }
    if answer == Answer::Json {
        // JSON Lines become the items of an array.
        out.pop_if(|byte| *byte == b'\n');
        out.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b',');
        out.extend(b"]}\n");
    }
    out
}
