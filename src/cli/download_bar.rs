//! Shows a download on standard error: a line when it starts, and a bar on a terminal.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use indicatif::{DecimalBytes, ProgressBar, ProgressFinish};

use super::{bar_style, say};
use crate::load::hub;
use crate::{Download, Progress};

const TEMPLATE: &str = "{wide_bar} {percent:>3}%  {decimal_bytes_per_sec}, {eta} left";

/// The bar is cleared when its file is whole, or when the last clone of this is dropped.
pub fn download_bar() -> Option<Progress> {
    let current = Mutex::new(None);
    let show = move |&Download { file, bytes, total }: &Download<'_>| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes == total {
            *current = None;
        } else {
            let start = || {
                say(format_args!("downloading BERT's {file} ({}) into the Hugging Face cache", DecimalBytes(total)));
                ProgressBar::new(total).with_style(bar_style(TEMPLATE)).with_finish(ProgressFinish::AndClear)
            };
            current.get_or_insert_with(start).set_position(bytes);
        }
        ControlFlow::Continue(())
    };
    (!hub::is_on("HF_HUB_DISABLE_PROGRESS_BARS")).then(|| Progress::new(show))
}
