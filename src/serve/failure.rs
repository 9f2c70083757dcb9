//! A request that gets no parse.

use hyper::StatusCode;

use super::Settings;
use crate::Error;

/// An HTTP status, and the message for `{"error": ...}`.
#[derive(Debug, Clone)]
pub(super) struct Failure(pub StatusCode, pub String);

impl Failure {
    pub(super) fn not_json(cause: impl std::fmt::Display) -> Self {
        let example = r#"{"text": "She sold the car."}"#;
        Self(
            StatusCode::BAD_REQUEST,
            format!("the body is not JSON: {cause}; send a record such as {example}, or an array of them"),
        )
    }

    pub(super) fn too_large(Settings { max_body, .. }: &Settings) -> Self {
        Self(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over the limit of {max_body} bytes; send less at a time, or raise --max-body"),
        )
    }

    pub(super) fn too_slow(Settings { timeout, .. }: &Settings) -> Self {
        Self(
            StatusCode::REQUEST_TIMEOUT,
            format!("the request took over the limit of {timeout:?}; send less at a time, or raise --timeout"),
        )
    }

    pub(super) fn busy(Settings { max_queue, .. }: &Settings) -> Self {
        Self(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("the queue is at its limit of {max_queue} requests; try again shortly"),
        )
    }

    pub(super) fn internal() -> Self {
        Self(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the parser failed; this is a bug, and the server's log has more".into(),
        )
    }

    /// For an error of a whole call to the parser.
    pub(super) fn of(error: &Error, settings: &Settings) -> Self {
        match error {
            Error::Deadline => Self::too_slow(settings),
            Error::OutOfMemory(_) | Error::DeviceLost(_) => Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
            _ => Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        }
    }
}
