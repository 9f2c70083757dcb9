//! How the library tells its caller about a download.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

/// How far the download of one file has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Download<'a> {
    /// The file's name.
    pub file: &'a str,
    /// How many bytes have come. It stays 0 while another process is downloading.
    pub bytes: u64,
    /// The file's size.
    pub total: u64,
}

/// A function that follows downloads, on the thread that opens the model. Clones share it.
#[derive(Clone)]
pub struct Progress(Arc<Callback>);

type Callback = dyn Fn(&Download<'_>) -> ControlFlow<()> + Send + Sync;

impl Progress {
    /// `callback` is called before a file's first byte and after each piece. With `Break`, the opening fails.
    pub fn new(callback: impl Fn(&Download<'_>) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(callback))
    }

    /// Calls the function.
    pub fn report(&self, download: &Download<'_>) -> ControlFlow<()> {
        self.0(download)
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Progress").finish_non_exhaustive()
    }
}

impl PartialEq for Progress {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Progress {}
