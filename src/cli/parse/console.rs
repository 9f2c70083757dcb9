//! What a run tells the user on standard error: messages, the progress bar and the closing count.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar};

use super::destination::Destination;
use super::totals::Totals;
use crate::cli::{bar_style, say};

/// A shorter run to standard output is a filter in a pipeline, and says nothing unless something is wrong.
const LONG_RUN: Duration = Duration::from_secs(2);

pub struct Console {
    bar: Option<ProgressBar>,
    to_file: bool,
    typed: bool,
    started: Instant,
    /// How many sentences an earlier run wrote.
    resumed: u64,
}

impl Console {
    /// `typed` says that a person is typing the input.
    pub fn new(destination: &Destination, typed: bool) -> Self {
        let shown = io::stderr().is_terminal() && !typed && !destination.is_terminal();
        let redirected = || !destination.existing_files().is_empty();
        let to_file = destination.file().is_some() || (shown && redirected());
        let bar = shown.then(|| ProgressBar::no_length().with_style(bar_style("{spinner} {msg}")));
        Self { bar, to_file, typed, started: Instant::now(), resumed: 0 }
    }

    pub fn has_bar(&self) -> bool {
        self.bar.is_some()
    }

    fn reports_progress(&self) -> bool {
        self.to_file || (!self.typed && self.started.elapsed() >= LONG_RUN)
    }

    fn visible_bar(&self) -> Option<&ProgressBar> {
        self.bar.as_ref().filter(|_| self.reports_progress())
    }

    /// Shows that so many files have been found, while a large folder is listed.
    pub fn listing(&self, files: u64) {
        if let Some(bar) = self.visible_bar() {
            bar.set_message(format!("found {} files", HumanCount(files)));
        }
    }

    /// `bytes` is the size of the input, if that is known.
    pub fn start(&mut self, bytes: Option<u64>, done: &Totals) {
        if self.typed {
            say("type a sentence and press Enter; Ctrl-D ends");
        }
        self.finish();
        self.bar = self.bar.take().map(|_| {
            let bar = match bytes {
                Some(bytes) => {
                    ProgressBar::new(bytes).with_style(bar_style("{wide_bar} {percent:>3}%  {msg}, {eta} left"))
                }
                None => ProgressBar::no_length().with_style(bar_style("{spinner} {msg}")),
            };
            let bar = bar.with_position(done.read).with_message(done.to_string());
            bar.reset_eta();
            bar
        });
        (self.started, self.resumed) = (Instant::now(), done.sentences);
    }

    pub fn show(&self, messages: &[String], totals: &Totals) {
        let say_all = || messages.iter().for_each(say);
        let Some(bar) = self.visible_bar() else { return say_all() };
        if !messages.is_empty() {
            bar.suspend(say_all);
        }
        let rate = (totals.sentences - self.resumed) as f64 / self.started.elapsed().as_secs_f64();
        bar.set_message(format!("{totals}, {}/s", HumanCount(rate as u64)));
        bar.set_position(totals.read);
    }

    pub fn finish(&self) {
        self.visible_bar().inspect(|bar| bar.finish_and_clear());
    }

    pub fn summarise(&self, totals: &Totals) {
        if self.reports_progress() || totals.errors > 0 {
            say(format_args!("{totals} in {:.1} s", self.started.elapsed().as_secs_f64()));
        }
    }
}
