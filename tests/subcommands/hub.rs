//! A stand-in for the Hugging Face Hub, on this machine.
#![cfg(all(feature = "download", unix))]

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    pub authorization: Option<String>,
    /// The first byte that is wanted.
    pub from: usize,
}

pub enum Reply {
    /// A file, from the byte that was asked for.
    File(Vec<u8>),
    /// So many bytes of it, after which the connection closes.
    Cut(Vec<u8>, usize),
    /// So many bytes of it, and then silence.
    Stall(Vec<u8>, usize),
    /// A file from its start, whatever was asked for.
    Whole(Vec<u8>),
    /// A 429, with this `Retry-After`.
    RateLimited(&'static str),
    Redirect(String),
    Status(u16),
}

pub struct Hub {
    pub address: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Hub {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Self { address: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, answer) = (hub.requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, answer) = (requests.clone(), answer.clone());
                std::thread::spawn(move || {
                    let request = read(&stream);
                    requests.lock().unwrap().push(request.clone());
                    // The program may have gone by now.
                    let _ = write(&stream, request.from, answer(&request));
                });
            }
        });
        hub
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// It also plays a proxy, whose every tunnel leads to itself.
fn read(mut stream: &TcpStream) -> Request {
    let lines: Vec<_> =
        BufReader::new(stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    if lines[0].starts_with("CONNECT ") {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        return read(stream);
    }
    let header = |name: &str| {
        let mut headers = lines.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    Request {
        path: lines[0].split(' ').nth(1).unwrap().into(),
        authorization: header("authorization"),
        from: header("range").map_or(0, |range| range.trim_matches(|c: char| !c.is_numeric()).parse().unwrap()),
    }
}

fn write(mut stream: &TcpStream, from: usize, reply: Reply) -> std::io::Result<()> {
    let head = |status: u16, length: usize, more: &str| {
        format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {length}\r\n{more}\r\n").into_bytes()
    };
    let part = |file: &[u8], most: usize| {
        let mut bytes = head(if from == 0 { 200 } else { 206 }, file.len() - from, "");
        bytes.extend(file[from..].iter().take(most));
        bytes
    };
    stream.write_all(&match &reply {
        Reply::File(file) => part(file, usize::MAX),
        Reply::Cut(file, most) | Reply::Stall(file, most) => part(file, *most),
        Reply::Whole(file) => [head(200, file.len(), ""), file.clone()].concat(),
        Reply::RateLimited(wait) => head(429, 0, &format!("Retry-After: {wait}\r\n")),
        Reply::Redirect(place) => head(307, 0, &format!("Location: {place}\r\n")),
        Reply::Status(status) => head(*status, 0, ""),
    })?;
    if matches!(reply, Reply::Stall(..)) {
        std::io::copy(&mut stream, &mut std::io::sink())?;
    }
    Ok(())
}
