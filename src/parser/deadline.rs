//! When a call must give up.

use std::time::{Duration, Instant};

use crate::{Error, Result};

/// The end of the current call's time, and the caller's own wish to stop.
#[derive(Clone, Copy)]
pub(super) struct Deadline<'a> {
    end: Option<Instant>,
    stop: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Deadline<'a> {
    /// Starts the clock.
    pub fn after(time: Option<Duration>, stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { end: time.and_then(|time| Instant::now().checked_add(time)), stop }
    }

    pub fn check(self) -> Result<()> {
        if self.end.is_some_and(|end| Instant::now() >= end) || (self.stop)() { Err(Error::Deadline) } else { Ok(()) }
    }
}
