//! The one error type of the library.

/// Why a call failed. The variant says who can mend it; the message names the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A record or another piece of input is bad. The parser is still usable.
    #[error("{0}")]
    Input(String),
    /// An option has a wrong value, or options contradict each other.
    #[error("{0}")]
    Options(String),
    /// A model file cannot be read, is damaged, or is too new, or the BERT that it needs cannot be had.
    #[error("{0}")]
    Model(String),
    /// The device that was asked for is missing, or cannot run this model.
    #[error("{0}")]
    DeviceUnavailable(String),
    /// The device failed while it was working. Open the model again.
    #[error("{0}")]
    DeviceLost(String),
    /// There is too little memory even for the smallest batch.
    #[error("{0}")]
    OutOfMemory(String),
    /// The call's deadline passed. The parser is still usable.
    #[error("the deadline passed before the parse was finished")]
    Deadline,
}

/// A result whose error is the library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A hint such as `; did you mean "Motion"?`, or nothing when no name in `known` is near `name`.
pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const NEAR: f64 = 0.6;
    let wanted: String = name.chars().take(100).flat_map(char::to_lowercase).collect();
    known
        .into_iter()
        .map(|other| (strsim::normalized_damerau_levenshtein(&wanted, &other.to_lowercase()), other))
        .filter(|&(likeness, _)| likeness >= NEAR)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, other)| format!("; did you mean {other:?}?"))
}
