//! Answers one request, within the limits on its size, its time and the queue.

use std::sync::LazyLock;
use std::time::Instant;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode};
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use super::failure::Failure;
use super::queue::{Answer, Job};
use super::{Server, Settings};
use crate::formats::write::html::{FIGURE_STYLE, PAGE_STYLE};

type Response = hyper::Response<Full<Bytes>>;

const JSON: &str = "application/json";
const HTML: &str = "text/html; charset=utf-8";

static PAGE: LazyLock<String> =
    LazyLock::new(|| include_str!("page.html").replace("/* style */", &[PAGE_STYLE, FIGURE_STYLE].concat()));

pub(super) async fn respond(server: &Server, request: Request<Incoming>) -> Response {
    let outcome = match (request.uri().path(), request.method()) {
        ("/v1/parse", &Method::POST) => parse(server, request, Answer::Json).await.map(|body| response(JSON, body)),
        ("/v1/parse", _) => return only("POST"),
        ("/healthz", &Method::GET | &Method::HEAD) => health(server),
        ("/healthz", _) => return only("GET, HEAD"),
        ("/", &Method::GET | &Method::HEAD) => Ok(response(HTML, PAGE.as_str())),
        ("/", &Method::POST) => parse(server, request, Answer::Drawing).await.map(|body| response(HTML, body)),
        ("/", _) => return only("GET, HEAD, POST"),
        _ => Err(Failure(StatusCode::NOT_FOUND, "no such route; use POST /v1/parse, GET /healthz or GET /".into())),
    };
    outcome.unwrap_or_else(refusal)
}

fn health(server: &Server) -> Result<Response, Failure> {
    match server.broken.get() {
        None => Ok(response(JSON, format!("{}\n", json!({"status": "ok", "info": server.model.info()})))),
        Some(error) => Err(Failure(StatusCode::SERVICE_UNAVAILABLE, error.to_string())),
    }
}

async fn parse(server: &Server, request: Request<Incoming>, answer: Answer) -> Result<Vec<u8>, Failure> {
    let settings = &server.settings;
    let deadline = Instant::now() + settings.timeout;
    let asks_first = request.headers().contains_key(header::EXPECT);
    let mut incoming = request.into_body();
    let parsed = async {
        if incoming.size_hint().lower() > settings.max_body as u64 {
            return Err(Failure::too_large(settings));
        }
        let place = server.places.clone().try_acquire_owned().map_err(|_| Failure::busy(settings))?;
        let body = read_body(&mut incoming, settings).await?;
        let (reply, outcome) = oneshot::channel();
        server.queue.push(Job { body, answer, deadline, reply, place });
        outcome.await.unwrap_or_else(|_| Err(Failure::internal()))
    };
    let outcome = timeout_at(deadline.into(), parsed).await.unwrap_or_else(|_| Err(Failure::too_slow(settings)));
    if outcome.is_err() && !asks_first {
        // Most clients read nothing until they have sent all, and would see a broken pipe instead of the reason.
        tokio::spawn(timeout_at(deadline.into(), async move { while let Some(Ok(_)) = incoming.frame().await {} }));
    }
    outcome
}

async fn read_body(incoming: &mut Incoming, settings: &Settings) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(frame) = incoming.frame().await {
        let frame =
            frame.map_err(|cause| Failure(StatusCode::BAD_REQUEST, format!("cannot read the body: {cause}")))?;
        let data = frame.into_data().unwrap_or_default();
        if body.len() + data.len() > settings.max_body {
            return Err(Failure::too_large(settings));
        }
        body.extend_from_slice(&data);
    }
    Ok(body)
}

fn response(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn refusal(Failure(status, message): Failure) -> Response {
    let mut response = response(JSON, format!("{}\n", json!({"error": message})));
    *response.status_mut() = status;
    if status == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}

fn only(methods: &'static str) -> Response {
    let mut response = refusal(Failure(StatusCode::METHOD_NOT_ALLOWED, format!("this route takes only {methods}")));
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(methods));
    response
}
