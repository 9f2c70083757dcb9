//! Turns Ctrl-C into a request, so that a run can stop between two lines.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

pub struct Interrupt {
    /// The signal that came, or 0.
    signal: Arc<AtomicUsize>,
}

impl Interrupt {
    /// A second signal ends the process at once. SIGTERM is caught only when writing `to_file`, since a write to a
    /// pipe may wait for ever, and those who send SIGTERM seldom send it twice.
    pub fn catch(to_file: bool) -> Self {
        let (signal, asked) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        // Where a handler cannot be set, the signal does what it always does, and --resume still works.
        for number in [SIGINT].into_iter().chain(to_file.then_some(SIGTERM)) {
            let _ = flag::register_usize(number, Arc::clone(&signal), number as usize)
                .and_then(|_| flag::register_conditional_default(number, Arc::clone(&asked)))
                .and_then(|_| flag::register(number, Arc::clone(&asked)));
        }
        // With a handler, a file over the process's size limit is an error like a full disk, and not the end.
        #[cfg(unix)]
        let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        Self { signal }
    }

    /// Once a signal has come, the status that a shell would report for it.
    pub fn status(&self) -> Option<ExitCode> {
        let signal = self.signal.load(Ordering::Relaxed);
        (signal != 0).then(|| ExitCode::from(128 + signal as u8))
    }
}
