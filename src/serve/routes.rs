//! Answers one request, within the limits on its size, its time and the queue.

use std::sync::LazyLock;
use std::time::Instant;

use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode};
use serde_json::json;
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use super::answer::AnswerBody;
use super::failure::Failure;
use super::query::Query;
use super::queue::ParseRequest;
use super::socket::Socket;
use super::{Server, body, metrics};
use crate::formats::write::{Format, html};

type ResponseBody = Either<Full<Bytes>, AnswerBody>;
type Response = hyper::Response<ResponseBody>;

const JSON: &str = "application/json";
const HTML: &str = "text/html; charset=utf-8";
const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Each path, and the methods that it takes.
const ROUTES: &[(&str, &str)] = &[
    ("/v1/parse", "POST"),
    ("/healthz", "GET, HEAD"),
    ("/metrics", "GET, HEAD"),
    ("/openapi.json", "GET, HEAD"),
    ("/", "GET, HEAD, POST"),
];

static PAGE: LazyLock<String> =
    LazyLock::new(|| html::page(include_str!("page.html")).replace("/* page.js */", include_str!("page.js")));
static OPENAPI: LazyLock<String> =
    LazyLock::new(|| include_str!("openapi.json").replace("$VERSION", env!("CARGO_PKG_VERSION")));

pub(super) async fn respond(server: &Server, socket: &Socket, request: Request<Incoming>) -> Response {
    let start = Instant::now();
    let route = ROUTES.iter().find(|(path, _)| *path == request.uri().path());
    let outcome = match (route, request.method()) {
        (Some(("/v1/parse", _)), &Method::POST) => parse(server, socket, request, Format::Jsonl).await,
        (Some(("/healthz", _)), &Method::GET | &Method::HEAD) => health(server),
        (Some(("/metrics", _)), &Method::GET | &Method::HEAD) => {
            metrics::text(server).map(|text| whole(PROMETHEUS, text)).map_err(|_| Failure::internal())
        }
        (Some(("/openapi.json", _)), &Method::GET | &Method::HEAD) => Ok(whole(JSON, OPENAPI.as_str())),
        (Some(("/", _)), &Method::GET | &Method::HEAD) => Ok(whole(HTML, PAGE.as_str())),
        (Some(("/", _)), &Method::POST) => parse(server, socket, request, Format::Html).await,
        (Some((_, methods)), _) => Ok(wrong_method(methods)),
        (None, _) => Err(Failure::no_such_route()),
    };
    let response = outcome.unwrap_or_else(refusal);
    server.metrics.count_request(route.map_or("other", |(path, _)| path), response.status(), start.elapsed());
    response
}

fn health(server: &Server) -> Result<Response, Failure> {
    match server.broken.get() {
        None => Ok(whole(JSON, format!("{}\n", json!({"status": "ok", "info": server.model.info()})))),
        Some(error) => Err(Failure(StatusCode::SERVICE_UNAVAILABLE, error.to_string())),
    }
}

async fn parse(
    server: &Server,
    socket: &Socket,
    request: Request<Incoming>,
    format: Format,
) -> Result<Response, Failure> {
    let settings = &server.settings;
    let deadline = Instant::now() + settings.timeout;
    let (head, mut incoming) = request.into_parts();
    // When this future ends or is dropped, so is `answer`. That abandons the request, and its parser thread stops.
    let parsed = async {
        if incoming.size_hint().lower() > settings.max_body as u64 {
            return Err(Failure::too_large(settings));
        }
        let query = Query::read(head.uri.query().unwrap_or_default(), &settings.defaults)?;
        let place = server.places.clone().try_acquire_owned().map_err(|_| Failure::busy(settings))?;
        let body = body::read(&mut incoming, settings).await?;
        let (reply, answer) = oneshot::channel();
        server.queue.push(ParseRequest { body, query, format, reply, place });
        tokio::select! {
            biased;
            outcome = answer => outcome.unwrap_or_else(|_| Err(Failure::internal())),
            () = socket.client_gone(settings.timeout) => Err(Failure::client_gone()),
        }
    };
    let outcome = timeout_at(deadline.into(), parsed).await.unwrap_or_else(|_| Err(Failure::too_slow(settings)));
    if outcome.is_err() && !head.headers.contains_key(header::EXPECT) {
        // Most clients read nothing until they have sent all, and would see a broken pipe instead of the reason.
        tokio::spawn(timeout_at(deadline.into(), async move { while let Some(Ok(_)) = incoming.frame().await {} }));
    }
    Ok(response(if format == Format::Html { HTML } else { JSON }, Either::Right(outcome?)))
}

fn response(content_type: &'static str, body: ResponseBody) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// A response whose body is all at hand.
fn whole(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    response(content_type, Either::Left(Full::new(body.into())))
}

fn refusal(Failure(status, message): Failure) -> Response {
    let mut response = whole(JSON, format!("{}\n", json!({"error": message})));
    *response.status_mut() = status;
    if status == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}

fn wrong_method(methods: &'static str) -> Response {
    let mut response = refusal(Failure(StatusCode::METHOD_NOT_ALLOWED, format!("this route takes only {methods}")));
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(methods));
    response
}
