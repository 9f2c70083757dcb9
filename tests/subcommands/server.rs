//! A `kid-infer serve` of one's own on loopback, and a plain HTTP/1.1 client for it. The benchmark uses these too.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// How long anything may take before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Server {
    pub process: Child,
    pub address: SocketAddr,
}

impl Server {
    pub fn start(args: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kid-infer"));
        let mut process = command.args(["serve", "--port", "0"]).args(args).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("listening on http://").unwrap_or_else(|| panic!("{line}"));
        Self { process, address: address.parse().unwrap() }
    }

    pub fn connect(&self) -> Client {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Client(BufReader::new(stream))
    }

    /// The value of a series of `/metrics`, named with its labels; 0 if it is not listed.
    pub fn metric(&self, series: &str) -> f64 {
        let (_, text) = self.connect().request("GET /metrics", "");
        let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.map_or(0.0, |value| value.parse().unwrap())
    }

    #[track_caller]
    pub fn wait_for(&self, series: &str, value: f64) {
        wait_until(&format!("{series} is {value}"), || self.metric(series) == value);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

pub struct Client(BufReader<TcpStream>);

impl Client {
    pub fn parse(&mut self, body: &str) -> (u16, String) {
        self.request("POST /v1/parse", body)
    }

    pub fn request(&mut self, route: &str, body: impl AsRef<[u8]>) -> (u16, String) {
        self.send_request(route, body);
        self.receive()
    }

    pub fn send_request(&mut self, route: &str, body: impl AsRef<[u8]>) {
        let body = body.as_ref();
        let head = format!("{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n", body.len());
        self.send([head.as_bytes(), body].concat());
    }

    /// Tells the server that no more is coming, and goes on listening.
    pub fn half_close(&self) {
        self.0.get_ref().shutdown(Shutdown::Write).unwrap();
    }

    /// Waits until something has arrived, and leaves it for `receive`.
    pub fn wait_for_a_byte(&mut self) {
        assert!(!self.0.fill_buf().unwrap().is_empty());
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    /// The next response's status and body.
    pub fn receive(&mut self) -> (u16, String) {
        let head: Vec<String> =
            self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body).unwrap();
        (head[0].strip_prefix("HTTP/1.1 ").unwrap()[..3].parse().unwrap(), String::from_utf8(body).unwrap())
    }
}
