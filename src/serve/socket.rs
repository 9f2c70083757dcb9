//! A connection's socket, which can tell a client that has gone from one that has only finished sending.
//!
//! Both look the same to a reader: the stream ends. Only writing tells them apart, since a closed socket answers with
//! a reset. Every response begins with the same few bytes, so one of those is sent early, and left out later.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until};

/// How every response begins, whatever its status and its version.
const RESPONSE_START: &[u8] = b"HTTP/1.";
/// How often the socket of a waiting client is checked.
const CHECK_INTERVAL: Duration = Duration::from_millis(25);

/// Shared between hyper, which reads and writes through a reference, and the request that is being answered.
pub(super) struct Socket(Mutex<SocketState>);

struct SocketState {
    stream: TcpStream,
    /// How many bytes of the next response have been sent already.
    sent_early: usize,
    /// Whether hyper has written all that it has. Until then, an early byte would land inside an earlier response.
    flushed: bool,
    /// When the client last sent or took a byte, or was waiting for the server.
    last_active: Instant,
}

impl Socket {
    pub(super) fn new(stream: TcpStream) -> Self {
        // Without it, answers are only slower.
        let _ = stream.set_nodelay(true);
        Self(Mutex::new(SocketState { stream, sent_early: 0, flushed: true, last_active: Instant::now() }))
    }

    /// Returns when the client has gone. Await it only while the client waits for a response, for at most `timeout`.
    pub(super) async fn client_gone(&self, timeout: Duration) {
        // A client that has half-closed may go later, so the early bytes are spread over the whole wait.
        let (mut next_probe, probe_interval) = (Instant::now(), timeout / RESPONSE_START.len() as u32);
        loop {
            sleep(CHECK_INTERVAL).await;
            let (mut state, now) = (self.lock(), Instant::now());
            state.last_active = now;
            if !matches!(state.stream.take_error(), Ok(None)) {
                return;
            }
            if now >= next_probe && state.has_finished_sending() {
                next_probe = now + probe_interval;
                if state.send_early_byte().is_err_and(|error| error.kind() != io::ErrorKind::WouldBlock) {
                    return;
                }
            }
        }
    }

    /// Returns when the server has been waiting on the client for `limit`, counted from this call at the earliest.
    pub(super) async fn client_stalled(&self, limit: Duration) {
        let mut since = Instant::now();
        loop {
            sleep_until(since + limit).await;
            let last_active = self.lock().last_active;
            if last_active <= since {
                return;
            }
            since = last_active;
        }
    }

    fn lock(&self) -> MutexGuard<'_, SocketState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SocketState {
    /// It reads nothing, so a further request on the connection stays for hyper.
    fn has_finished_sending(&self) -> bool {
        let readiness = pin!(self.stream.ready(Interest::READABLE)).poll(&mut Context::from_waker(Waker::noop()));
        matches!(readiness, Poll::Ready(Ok(readiness)) if readiness.is_read_closed())
    }

    fn send_early_byte(&mut self) -> io::Result<()> {
        if self.flushed
            && let Some(&byte) = RESPONSE_START.get(self.sent_early)
        {
            self.sent_early += self.stream.try_write(&[byte])?;
        }
        Ok(())
    }
}

impl AsyncRead for &Socket {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let mut state = self.lock();
        let read = ready!(Pin::new(&mut state.stream).poll_read(context, buffer));
        state.last_active = Instant::now();
        Poll::Ready(read)
    }
}

impl AsyncWrite for &Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.lock();
        state.flushed = false;
        if state.sent_early > 0 {
            let skipped = state.sent_early.min(slices.iter().map(|slice| slice.len()).sum());
            state.sent_early -= skipped;
            return Poll::Ready(Ok(skipped));
        }
        let written = ready!(Pin::new(&mut state.stream).poll_write_vectored(context, slices));
        state.last_active = Instant::now();
        Poll::Ready(written)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut state = self.lock();
        state.flushed = true;
        Pin::new(&mut state.stream).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.lock().stream).poll_shutdown(context)
    }
}
