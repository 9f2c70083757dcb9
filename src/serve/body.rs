//! Reads a request's body, which must be within the limit both as it is sent and after gzip is undone.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::task::spawn_blocking;

use super::Settings;
use super::failure::Failure;

/// How gzip begins, and JSON never does.
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

pub(super) async fn read(incoming: &mut Incoming, settings: &Settings) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(frame) = incoming.frame().await {
        let frame = frame.map_err(|cause| Failure::bad_request(format!("cannot read the body: {cause}")))?;
        let data = frame.into_data().unwrap_or_default();
        if body.len() + data.len() > settings.max_body {
            return Err(Failure::too_large(settings));
        }
        body.extend_from_slice(&data);
    }
    if body.starts_with(GZIP_MAGIC) { gunzip(body, settings).await } else { Ok(body) }
}

async fn gunzip(compressed: Vec<u8>, settings: &Settings) -> Result<Vec<u8>, Failure> {
    let over_the_limit = settings.max_body as u64 + 1;
    let decompress = move || {
        let mut body = Vec::new();
        MultiGzDecoder::new(compressed.as_slice()).take(over_the_limit).read_to_end(&mut body).map(|_| body)
    };
    let body = spawn_blocking(decompress).await.map_err(|_| Failure::internal())?;
    let body = body.map_err(|cause| Failure::bad_request(format!("the body's gzip is damaged: {cause}")))?;
    if body.len() > settings.max_body { Err(Failure::too_large(settings)) } else { Ok(body) }
}
