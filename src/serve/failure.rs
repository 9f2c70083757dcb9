//! A request that gets no parse.

use hyper::StatusCode;

use super::Settings;
use crate::Error;

/// An HTTP status, and the message for `{"error": ...}`.
#[derive(Debug, Clone)]
pub(super) struct Failure(pub StatusCode, pub String);

impl Failure {
    pub(super) fn bad_request(message: String) -> Self {
        Self(StatusCode::BAD_REQUEST, message)
    }

    pub(super) fn no_such_route() -> Self {
        Self(StatusCode::NOT_FOUND, "no such route; use POST /v1/parse, or GET /openapi.json for the others".into())
    }

    pub(super) fn not_json(cause: impl std::fmt::Display) -> Self {
        let example = r#"{"text": "She sold the car."}"#;
        Self::bad_request(format!(
            "the body is not JSON: {cause}; send a record such as {example}, or an array of them, plain or in gzip"
        ))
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

    pub(super) fn answer_too_large(limit: usize) -> Self {
        Self(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("even compressed, the answer is over the limit of {limit} bytes; send less at a time"),
        )
    }

    pub(super) fn no_room_for_answer(limit: usize) -> Self {
        Self(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("unsent answers are at their limit of {limit} bytes; try again shortly, or send less at a time"),
        )
    }

    /// No client sees this. Its status, which is nginx's for the same case, shows only in the metrics.
    pub(super) fn client_gone() -> Self {
        Self(StatusCode::from_u16(499).expect("any three digits are a status"), "the client has gone".into())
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
            Error::Options(message) => Self::bad_request(message.clone()),
            Error::OutOfMemory(_) | Error::DeviceLost(_) => Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
            _ => Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
        }
    }
}
