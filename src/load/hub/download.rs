//! Downloads one pinned file from the Hub into the cache.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::config::RedirectAuthHeaders;
use ureq::http::header::RETRY_AFTER;
use ureq::http::{Response, StatusCode, Uri};
use ureq::tls::{Certificate, TlsConfig};
use ureq::{Agent, Body, ResponseExt};

use super::cache::Cache;
use super::pin::{Commit, Mismatch, Pin};
use super::{NAME_A_FOLDER, environment};
use crate::{Download, Error, Progress, Result};

/// How many times a download that breaks off is resumed, as long as each attempt brings something.
const RESUMPTIONS: usize = 5;
/// How many times a request is repeated when the server asks for that.
const RETRIES: u32 = 5;
/// The longest wait for a server's rate limit, or for another process's download, which may have been suspended.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const WAITING_STEP: Duration = Duration::from_millis(100);

/// Why a download failed, and what to do about it.
#[derive(Debug, thiserror::Error)]
enum DownloadError {
    #[error("{0}; check the network, the proxy variables and HF_ENDPOINT")]
    Network(String),
    #[error("nothing came in time; try again, raise HF_HUB_DOWNLOAD_TIMEOUT")]
    Stalled,
    #[error("the connection broke off; try again")]
    Cut,
    #[error("no secure connection could be made ({0}); name the certificates to trust in SSL_CERT_FILE")]
    Untrusted(String),
    #[error("the server answered {0}; {hint}", hint = hint(*.0))]
    Refused(StatusCode),
    #[error("what came {0}, and was dropped; try again, check HF_ENDPOINT")]
    Wrong(Mismatch),
    #[error("the cache {0} cannot be written: {1}; make room, set HF_HOME to another folder")]
    Disk(String, io::Error),
    #[error("it was stopped; try again")]
    Stopped,
}

fn hint(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => "check or unset HF_TOKEN",
        408 | 429 | 500.. => "try again later",
        _ => "check HF_ENDPOINT",
    }
}

impl From<ureq::Error> for DownloadError {
    fn from(error: ureq::Error) -> Self {
        use io::ErrorKind::{ConnectionAborted, ConnectionReset, UnexpectedEof};
        let is_tls = |error: &io::Error| error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>());
        match error {
            ureq::Error::Timeout(_) => Self::Stalled,
            ureq::Error::Rustls(cause) => Self::Untrusted(cause.to_string()),
            ureq::Error::Io(cause) if is_tls(&cause) => Self::Untrusted(cause.to_string()),
            ureq::Error::Io(cause) if matches!(cause.kind(), ConnectionAborted | ConnectionReset | UnexpectedEof) => {
                Self::Cut
            }
            ureq::Error::Io(cause) => Self::Network(cause.to_string()),
            other => Self::Network(other.to_string()),
        }
    }
}

/// Downloads a file, checks it, keeps it, and gives it open.
pub fn into_cache(cache: &Cache, commit: &Commit, pin: &Pin, progress: Option<&Progress>) -> Result<File> {
    let hub = Hub::new(commit, pin)?;
    Transfer { hub: &hub, cache, pin, progress }.run().map_err(|failure| {
        let (name, repository, host) = (pin.name, &commit.repository, hub.address.host().unwrap_or_default());
        Error::Model(format!("cannot download {name} of {repository} from {host}: {failure}, or {NAME_A_FOLDER}"))
    })
}

struct Transfer<'a> {
    hub: &'a Hub,
    cache: &'a Cache,
    pin: &'a Pin,
    progress: Option<&'a Progress>,
}

impl Transfer<'_> {
    fn run(&self) -> Result<File, DownloadError> {
        let mut file = self.cache.temporary_file().map_err(|error| self.disk(error))?;
        let (lock, started) = (self.cache.lock(), Instant::now());
        while !lock.try_acquire() && started.elapsed() < LONGEST_WAIT {
            self.report(0)?;
            std::thread::sleep(WAITING_STEP);
        }
        if let Ok(cached) = self.cache.open(self.pin) {
            return self.report(self.pin.bytes).map(|()| cached);
        }

        self.report(0)?;
        self.receive_all(&mut file)?;
        self.pin.check(&file).map_err(DownloadError::Wrong)?;
        self.cache.persist(&file, self.pin).map_err(|error| self.disk(error))?;
        file.rewind().map_err(|error| self.disk(error))?;
        Ok(file)
    }

    fn receive_all(&self, file: &mut File) -> Result<(), DownloadError> {
        let (mut received, mut resumptions) = (0, 0..RESUMPTIONS);
        loop {
            let before = received;
            match self.receive(file, &mut received) {
                Err(DownloadError::Cut | DownloadError::Stalled)
                    if received != before && resumptions.next().is_some() => {}
                outcome => return outcome,
            }
        }
    }

    /// Asks for all after the bytes `received`, and appends it. It never takes more than the pinned size.
    fn receive(&self, file: &mut File, received: &mut u64) -> Result<(), DownloadError> {
        let mut response = self.get_with_retries(*received)?;
        match response.status() {
            // The whole file comes, also from a mirror that ignores `Range`.
            StatusCode::OK => {
                file.rewind().map_err(|error| self.disk(error))?;
                *received = 0;
            }
            StatusCode::PARTIAL_CONTENT => {}
            status => return Err(DownloadError::Refused(status)),
        }
        let wanted = self.pin.bytes;
        let promised = response.body().content_length().map(|length| received.saturating_add(length));
        if let Some(found) = promised.filter(|&found| found != wanted) {
            return Err(DownloadError::Wrong(Mismatch::Size { found, wanted }));
        }
        let (mut body, mut buffer) = (response.body_mut().as_reader().take(wanted - *received), vec![0; 1 << 17]);
        while *received < wanted {
            let length = body.read(&mut buffer).map_err(ureq::Error::from)?;
            if length == 0 {
                return Err(DownloadError::Cut);
            }
            file.write_all(&buffer[..length]).map_err(|error| self.disk(error))?;
            *received += length as u64;
            self.report(*received)?;
        }
        Ok(())
    }

    /// Repeats a request that gets 408 or 429, as `huggingface_hub` does: after the seconds of `Retry-After`, or else
    /// after 1, 2, 4, 8 and 8 seconds. The caller's progress function can stop the wait.
    fn get_with_retries(&self, from: u64) -> Result<Response<Body>, DownloadError> {
        for retry in 0..RETRIES {
            let response = self.hub.get(from)?;
            let asked = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            let wait = Duration::from_secs(asked.unwrap_or(1 << retry.min(3)));
            let is_busy = matches!(response.status(), StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
            if !is_busy || wait > LONGEST_WAIT {
                return Ok(response);
            }
            let started = Instant::now();
            while started.elapsed() < wait {
                self.report(from)?;
                std::thread::sleep(WAITING_STEP);
            }
        }
        Ok(self.hub.get(from)?)
    }

    fn report(&self, bytes: u64) -> Result<(), DownloadError> {
        let download = Download { file: self.pin.name, bytes, total: self.pin.bytes };
        let stop = self.progress.is_some_and(|progress| progress.report(&download).is_break());
        if stop { Err(DownloadError::Stopped) } else { Ok(()) }
    }

    fn disk(&self, error: io::Error) -> DownloadError {
        DownloadError::Disk(self.cache.root.display().to_string(), error)
    }
}

/// One file's address on the Hub, and the way there. The host is the user's choice alone.
struct Hub {
    agent: Agent,
    address: Uri,
    token: Option<String>,
}

impl Hub {
    fn new(Commit { repository, revision }: &Commit, pin: &Pin) -> Result<Self> {
        const TIMEOUT_SECONDS: u32 = 10;
        let endpoint = environment::text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let endpoint = endpoint.trim_end_matches('/');
        let has_host = endpoint.parse().is_ok_and(|uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let address = format!("{endpoint}/{repository}/resolve/{revision}/{}", pin.name);
        let address = address.parse::<Uri>().ok().filter(|_| has_host);
        let address =
            address.ok_or_else(|| Error::Options("HF_ENDPOINT must be like https://huggingface.co".into()))?;

        let seconds = environment::text("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        let seconds = seconds.filter(|&seconds| seconds > 0).unwrap_or(TIMEOUT_SECONDS);
        let timeout = Some(Duration::from_secs(seconds.into()));
        let certificates = rustls_native_certs::load_native_certs().certs;
        // The provider with post-quantum key exchange takes far longer to build, and the file is public and pinned.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(certificates.iter().map(|der| Certificate::from_der(der).to_owned()).into())
            .unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .user_agent(concat!("kid-infer/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build())
            .https_only(address.scheme_str() == Some("https"))
            .redirect_auth_headers(RedirectAuthHeaders::Never)
            .http_status_as_error(false)
            .timeout_connect(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout);
        let token = environment::text("HF_TOKEN").filter(|_| !environment::is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"));
        if token.as_ref().is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::Options("HF_TOKEN has characters that no token has; correct it or unset it".into()));
        }
        Ok(Self { agent: config.build().new_agent(), address, token })
    }

    /// No redirect carries the token. One that stays on the endpoint may need it, and is then asked again.
    fn get(&self, from: u64) -> Result<Response<Body>, ureq::Error> {
        let response = self.request(&self.address, from)?;
        let (asked, reached) = (&self.address, response.get_uri());
        let same_server = (reached.scheme(), reached.authority()) == (asked.scheme(), asked.authority());
        if self.token.is_some() && response.status().is_client_error() && same_server && reached != asked {
            return self.request(reached, from);
        }
        Ok(response)
    }

    fn request(&self, address: &Uri, from: u64) -> Result<Response<Body>, ureq::Error> {
        let mut request = self.agent.get(address);
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if from > 0 {
            request = request.header("Range", format!("bytes={from}-"));
        }
        request.call()
    }
}
