//! Accepts connections, closes the silent ones, and winds them all down on a signal.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::socket::Socket;
use super::{Server, routes};

/// How many connections may be open beyond the queue's limit. Further ones wait in the system's backlog.
const SPARE_CONNECTIONS: usize = 1024;
/// Beyond a request's time limit, how long a client has to take its answer and send its next headers.
const PATIENCE: Duration = Duration::from_secs(15);
/// After a signal, how long a client may go without sending its request or taking its answer.
const PATIENCE_WHEN_STOPPING: Duration = Duration::from_secs(5);
/// The most that a connection buffers, which also bounds a request's headers.
const BUFFER_BYTES: usize = 64 << 10;

pub(super) async fn serve(
    listener: TcpListener,
    server: &Arc<Server>,
    ready: impl FnOnce(SocketAddr),
) -> io::Result<()> {
    let mut signalled = signals()?;
    ready(listener.local_addr()?);
    let (stop, stopping) = watch::channel(());
    let mut open = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            () = signalled() => break,
            Some(_) = open.join_next() => {}
            accepted = listener.accept(), if open.len() < server.settings.max_queue + SPARE_CONNECTIONS => match accepted {
                Ok((stream, _)) => _ = open.spawn(serve_connection(stream, server.clone(), stopping.clone())),
                // Out of file descriptors, most likely; some will be free soon.
                Err(_) => sleep(Duration::from_millis(20)).await,
            },
        }
    }
    drop((listener, stop));
    // A second signal does not wait for clients.
    tokio::select! {
        () = async { while open.join_next().await.is_some() {} } => {}
        () = signalled() => {}
    }
    // Dropping the connections abandons their requests, which stops the parser threads.
    open.shutdown().await;
    Ok(())
}

async fn serve_connection(stream: TcpStream, server: Arc<Server>, mut stopping: watch::Receiver<()>) {
    let (server, socket, request_began) = (&*server, &Socket::new(stream), Notify::new());
    let service = service_fn(|request| {
        request_began.notify_one();
        async move { Ok::<_, Infallible>(routes::respond(server, socket, request).await) }
    });
    let mut http = http1::Builder::new();
    let mut connection =
        pin!(http.half_close(true).max_buf_size(BUFFER_BYTES).serve_connection(TokioIo::new(socket), service));
    let mut stopped = false;
    loop {
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = request_began.notified() => {}
            _ = stopping.changed(), if !stopped => {
                stopped = true;
                connection.as_mut().graceful_shutdown();
            }
            () = socket.client_stalled(PATIENCE_WHEN_STOPPING), if stopped => return,
            () = sleep(server.settings.timeout + PATIENCE) => return,
        }
    }
}

/// A function that waits for the next request to stop. None is missed from now on.
#[cfg(unix)]
fn signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || _ = interrupt.recv().await)
}
