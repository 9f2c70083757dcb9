//! `serve`, on loopback.

use serde_json::{Value, json};

use crate::server::{Client, Server};
use crate::{assert_refused, program};

const RECORD: &str = r#"{"text": "She sold the car."}"#;

fn start(args: &[&str]) -> Server {
    Server::start(&[&["--device", "cpu"], args].concat())
}

fn value(body: &str) -> Value {
    serde_json::from_str(body).unwrap()
}

#[track_caller]
fn assert_error((status, body): (u16, String), expected: u16, cause: &str) {
    assert!(status == expected && value(&body)["error"].as_str().unwrap().contains(cause), "{status} {body}");
}

/// A request that the server has taken in, and whose body, `RECORD`, it is waiting for.
fn begin(server: &Server) -> Client {
    let mut client = server.connect();
    let length = RECORD.len();
    client.send(format!(
        "POST /v1/parse HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: {length}\r\n\r\n"
    ));
    assert_eq!(client.receive().0, 100);
    client
}

#[test]
fn answers_are_the_command_lines_with_errors_in_place() {
    let records = [
        r#"{"id": "é", "text": "Zoë bought a café.\nThen she left."}"#,
        r#"{"text": 5}"#,
        r#"{"tokens": ["She", "gave", "up"], "targets": [{"tokens": [1, 2]}]}"#,
        r#"{"tokens": ["a"], "targets": [{"tokens": [0], "frame": "No_such"}]}"#,
        r#"{"text": ""}"#,
        r#"{"text": "They ran."}"#,
    ];
    let run = program(&["--input-format", "jsonl", "--syntax", "--device", "cpu"])
        .write_stdin(records.join("\n"))
        .assert()
        .code(1);
    let lines: Vec<Value> = str::from_utf8(&run.get_output().stdout).unwrap().lines().map(value).collect();
    assert_eq!(lines.len(), 7);

    let server = start(&["--syntax"]);
    let mut client = server.connect();
    assert_eq!(value(&client.parse(&format!("[{}]", records.join(",\n"))).1), json!({"sentences": lines}));
    assert_eq!(value(&client.parse(records[0]).1), json!({"sentences": lines[..2]}));
    assert_eq!(client.parse(" [ ] "), (200, "{\"sentences\":[]}\n".into()));
}

#[test]
fn concurrent_requests_each_get_their_own_answer() {
    let server = start(&["--threads", "2"]);
    let bodies: Vec<_> =
        (0..16).map(|n| format!(r#"[{n}, {{"text": "{}He paid {n} euros."}}]"#, "Go. ".repeat(n % 3))).collect();
    let alone: Vec<_> = bodies.iter().map(|body| server.connect().parse(body)).collect();
    std::thread::scope(|scope| {
        for (body, expected) in bodies.iter().zip(&alone) {
            let mut client = server.connect();
            scope.spawn(move || (0..4).for_each(|_| assert_eq!(client.parse(body), (200, expected.1.clone()))));
        }
    });
}

#[test]
fn it_binds_loopback_and_has_a_health_check_and_a_page() {
    let server = start(&[]);
    assert!(server.address.ip().is_loopback());
    let mut client = server.connect();
    assert_eq!(value(&client.request("GET /healthz", "").1)["info"]["device"], "cpu");
    assert!(client.request("GET /", "").1.contains("<textarea"));
    let drawing = client.request("POST /", r#"{"text": "1 < 2"}"#).1;
    assert!(drawing.contains("1 &lt; 2"), "{drawing}");
    assert_refused(&["serve", "--port", &server.address.port().to_string()], "choose another --host or --port");
}

#[test]
fn errors_are_json() {
    let server = start(&[]);
    for body in ["", "She sold the car.", "[{}", "{} {}"] {
        assert_error(server.connect().parse(body), 400, "not JSON");
    }
    assert_error(server.connect().request("GET /v1/parse", ""), 405, "POST");
    assert_error(server.connect().request("GET /v2", ""), 404, "/v1/parse");
}

#[test]
fn a_large_body_gets_413_however_it_is_sent() {
    let server = start(&["--max-body", "100"]);
    assert_eq!(server.connect().parse(&format!("{RECORD:100}")).0, 200);
    assert_error(server.connect().parse(&format!("{RECORD:101}")), 413, "100 bytes");
    assert_error(server.connect().parse(&" ".repeat(16 << 20)), 413, "100 bytes");
    let mut client = server.connect();
    let chunks = format!("40\r\n{RECORD:64}\r\n").repeat(2);
    client.send(format!("POST /v1/parse HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}0\r\n\r\n"));
    assert_error(client.receive(), 413, "100 bytes");
}

#[test]
fn a_full_queue_gets_503_until_there_is_room() {
    let server = start(&["--max-queue", "1"]);
    let (mut first, mut second) = (begin(&server), server.connect());
    assert_error(second.parse(RECORD), 503, "queue");
    assert_eq!(second.request("GET /healthz", "").0, 200);
    first.send(RECORD);
    assert_eq!(first.receive().0, 200);
    assert_eq!(second.parse(RECORD).0, 200);
}

#[test]
fn a_body_that_stalls_and_a_parse_that_is_too_long_get_408() {
    let server = start(&["--timeout", "0.05"]);
    assert_error(begin(&server).receive(), 408, "50ms");
    let long = json!({"text": "She sold the old car to a friend. ".repeat(25_000)});
    assert_error(server.connect().parse(&long.to_string()), 408, "50ms");
}

#[cfg(unix)]
#[test]
fn sigterm_finishes_the_requests_in_flight() {
    let mut server = start(&[]);
    let (_idle, mut client) = (server.connect(), begin(&server));
    assert_cmd::Command::new("sh").args(["-c", &format!("kill -TERM {}", server.process.id())]).assert().success();
    while std::net::TcpStream::connect(server.address).is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    client.send(RECORD);
    assert_eq!(value(&client.receive().1)["sentences"][0]["text"], "She sold the car.");
    assert!(server.process.wait().unwrap().success());
}
