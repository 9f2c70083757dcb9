//! `serve`, on loopback.

use std::collections::BTreeSet;
use std::io::Read;

use serde_json::{Value, json};

use crate::server::{Client, Server, wait_until};
use crate::{assert_refused, program};

const RECORD: &str = r#"{"text": "She sold the car."}"#;
const PARSE: &str = "POST /v1/parse";
const REPORT: &str = "Police said that the man did not sell the old car in Oslo. She left. A surge of buyers came.";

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

/// A server with one thread, which is busy with a request that would take it many minutes, and that request's client.
fn busy_server(body: &Value) -> (Server, Client) {
    let server = start(&["--threads", "1", "--max-body", "30000000", "--timeout", "86400"]);
    server.wait_for("kid_threads_busy", 0.0);
    let mut client = server.connect();
    client.send_request(PARSE, body.to_string());
    server.wait_for("kid_threads_busy", 1.0);
    (server, client)
}

fn long_text(sentences: usize) -> Value {
    json!({"text": "She sold the old car to a friend who wanted to drive home. ".repeat(sentences)})
}

fn many_long_texts() -> Value {
    json!(vec![long_text(10_000); 40])
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut compressed = Vec::new();
    flate2::read::GzEncoder::new(bytes.as_ref(), flate2::Compression::fast()).read_to_end(&mut compressed).unwrap();
    compressed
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
fn pythons_non_finite_numbers_are_null_as_in_a_file() {
    let server = start(&[]);
    let wanted = server.connect().parse(r#"{"text": "NaN fell."}"#);
    assert_eq!(wanted.0, 200);
    for body in [r#"{"id": NaN, "text": "NaN fell."}"#, r#"[{"text": "NaN fell.", "range": [-Infinity, Infinity]}]"#] {
        assert_eq!(server.connect().parse(body), wanted);
    }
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
    assert_error(server.connect().parse(&long_text(15_000).to_string()), 408, "50ms");
}

#[test]
fn a_query_does_what_the_options_do_for_that_request_alone() {
    let server = start(&["--threads", "1", "--events", "--only", "Commerce_sell"]);
    let record = json!({"text": REPORT}).to_string();
    let cases = [
        ("only=Departing,Transfer+", "--events --only Departing,Transfer+"),
        ("only=&events=false&lexicon=framenet&syntax=true", "--lexicon framenet --syntax"),
        ("only=&min_score=0.9&min_element_score=0.2", "--events --min-score 0.9 --min-element-score 0.2"),
        ("min_element_score=1", "--events --only Commerce_sell --min-element-score 1"),
        ("", "--events --only Commerce_sell"),
    ];
    let answers = cases.map(|(query, options)| {
        let mut command = program(&["--input-format", "jsonl", "--device", "cpu"]);
        let run = command.args(options.split(' ')).write_stdin(record.as_str()).assert().success();
        let lines: Vec<Value> = str::from_utf8(&run.get_output().stdout).unwrap().lines().map(value).collect();
        let (_, answer) = server.connect().request(&format!("{PARSE}?{query}"), &record);
        assert_eq!(value(&answer), json!({"sentences": lines}), "{query}");
        answer
    });
    assert_eq!(BTreeSet::from(answers).len(), cases.len());
}

#[test]
fn a_bad_value_gets_400_and_an_unknown_parameter_a_warning() {
    let server = start(&[]);
    let ask = |query: &str| server.connect().request(&format!("{PARSE}?{query}"), RECORD);
    for (query, cause) in [
        ("only=Kiling", "Killing"),
        ("events=maybe", "events must be true or false"),
        ("lexicon=", "extended or framenet"),
        ("min_score=NaN", "min_score must be a number from 0 to 1"),
        ("min_element_score=1.5", "min_element_score must be"),
        ("syntax=1&syntax=0", "more than once"),
    ] {
        assert_error(ask(query), 400, cause);
    }
    let mut expected = value(&ask("").1);
    expected["warnings"] = json!([
        r#"unknown parameter "key" was ignored"#,
        r#"unknown parameter "min-score" was ignored; did you mean "min_score"?"#
    ]);
    assert_eq!(value(&ask("key=secret&min-score=1&key=other").1), expected);
    assert_refused(&["serve", "--port", "0", "--only", "Kiling"], "Killing");
}

#[test]
fn gzip_is_read_within_the_same_limit() {
    let server = start(&["--max-body", "1000"]);
    let send = |body: &[u8]| server.connect().request(PARSE, body);
    let plain = send(RECORD.as_bytes());
    assert_eq!(send(&gzip(format!("{RECORD:1000}"))), plain);
    assert_eq!(send(&[gzip(&RECORD[..9]), gzip(&RECORD[9..])].concat()), plain);
    assert_error(send(&gzip(format!("{RECORD:1001}"))), 413, "1000 bytes");
    let whole = gzip(RECORD);
    assert_error(send(&whole[..whole.len() - 4]), 400, "gzip is damaged");
}

#[test]
fn the_metrics_count_requests_by_route_and_status() {
    let server = start(&["--threads", "2"]);
    server.connect().parse(r#"[{"text": "Go. Now!"}, 5]"#);
    server.connect().parse("{");
    server.connect().request("GET /no/such", "");
    for (series, count) in [
        (r#"kid_requests_total{route="/v1/parse",status="200"}"#, 1.0),
        (r#"kid_requests_total{route="/v1/parse",status="400"}"#, 1.0),
        (r#"kid_requests_total{route="other",status="404"}"#, 1.0),
        ("kid_request_duration_seconds_count", 1.0),
        ("kid_sentences_total", 2.0),
        ("kid_bad_records_total", 1.0),
        ("kid_requests_in_flight", 0.0),
        ("kid_threads", 2.0),
    ] {
        assert_eq!(server.metric(series), count, "{series}");
    }
}

#[test]
fn the_openapi_document_has_the_real_routes_and_fields() {
    let server = start(&[]);
    let get = |path: &str| server.connect().request(&format!("GET {path}"), "");
    let api = value(&get("/openapi.json").1);
    assert_eq!(api["info"]["version"], env!("CARGO_PKG_VERSION"));
    for (path, methods) in api["paths"].as_object().unwrap() {
        assert_eq!(get(path).0, if methods.get("get").is_some() { 200 } else { 405 }, "{path}");
    }
    for parameter in api["paths"]["/v1/parse"]["post"]["parameters"].as_array().unwrap() {
        let route = format!("{PARSE}?{}=wrong", parameter["name"].as_str().unwrap());
        assert_error(server.connect().request(&route, RECORD), 400, "wrong");
    }

    let answer =
        value(&server.connect().request("POST /v1/parse?syntax&x", json!([{"text": REPORT}, 5]).to_string()).1);
    let (sentences, health) = (answer["sentences"].as_array().unwrap(), value(&get("/healthz").1));
    let frames = sentences[0]["frames"].as_array().unwrap();
    let frame = frames.iter().find(|frame| frame["name"] == "Commerce_sell").unwrap();
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>();
    for (schema, real) in [
        ("Answer", &answer),
        ("Sentence", &sentences[0]),
        ("BadRecord", sentences.last().unwrap()),
        ("Frame", frame),
        ("Reported", &frame["reported"]),
        ("Speaker", &frame["reported"]["speaker"]),
        ("Target", &frame["target"]),
        ("Element", &frame["elements"][0]),
        ("Health", &health),
        ("Info", &health["info"]),
    ] {
        assert_eq!(keys(&api["components"]["schemas"][schema]["properties"]), keys(real), "{schema}");
    }
}

#[test]
fn an_unread_answer_keeps_its_place_and_little_memory() {
    const RECORDS: usize = 400_000;
    let server = start(&["--max-queue", "1"]);
    let mut client = server.connect();
    client.send_request(PARSE, json!(vec![1; RECORDS]).to_string());
    client.wait_for_a_byte();
    assert_error(server.connect().parse(RECORD), 503, "queue");
    let held = server.metric("kid_answer_bytes");

    let error = r#""error":"expected a JSON object; found 1""#;
    let errors: Vec<_> = (1..=RECORDS).map(|id| format!(r#"{{"id":{id},{error}}}"#)).collect();
    let expected = format!("{{\"sentences\":[{}]}}\n", errors.join(","));
    assert!(held > 0.0 && held < expected.len() as f64 / 8.0, "{held}");
    assert!(client.receive() == (200, expected));
    assert_eq!((server.metric("kid_answer_bytes"), client.parse(RECORD).0), (0.0, 200));
}

#[test]
fn smaller_requests_pass_a_large_one_which_stops_when_its_client_goes() {
    let smaller = [long_text(1), long_text(40)].map(|body| body.to_string());
    for large in [long_text(100_000), many_long_texts()] {
        let (server, client) = busy_server(&large);
        let beside = smaller.each_ref().map(|body| server.connect().parse(body));
        assert_eq!(server.metric("kid_requests_in_flight"), 1.0);
        drop(client);
        server.wait_for(r#"kid_requests_total{route="/v1/parse",status="499"}"#, 1.0);
        server.wait_for("kid_threads_busy", 0.0);
        assert_eq!(beside, smaller.each_ref().map(|body| (200, server.connect().parse(body).1)));
    }
}

#[test]
fn a_large_request_gets_the_same_answer_when_small_ones_never_pause() {
    let (server, large) = (start(&["--threads", "1"]), long_text(600).to_string());
    let (alone, small) = (server.connect().parse(&large), server.connect().parse(RECORD));
    std::thread::scope(|scope| {
        let interrupted = scope.spawn(|| server.connect().parse(&large));
        let mut client = server.connect();
        while !interrupted.is_finished() {
            assert_eq!(client.parse(RECORD), small);
        }
        assert!(alone.0 == 200 && interrupted.join().unwrap() == alone);
    });
}

#[test]
fn a_client_that_half_closes_gets_its_answers() {
    let (server, large) = busy_server(&many_long_texts());
    // The second request is as large as the one in the server, so it waits behind that.
    let padded = RECORD.to_owned() + &" ".repeat(40_000);
    let mut client = server.connect();
    [RECORD, &padded, RECORD].iter().for_each(|body| client.send_request(PARSE, body));
    client.half_close();
    let first = client.receive();
    client.wait_for_a_byte();
    drop(large);
    assert_eq!(first.0, 200);
    assert_eq!([client.receive(), client.receive()], [first.clone(), first]);
}

#[cfg(unix)]
fn terminate(server: &Server) {
    assert_cmd::Command::new("sh").args(["-c", &format!("kill -TERM {}", server.process.id())]).assert().success();
}

#[cfg(unix)]
fn begin_to_stop(server: &Server) {
    terminate(server);
    wait_until("it stops listening", || std::net::TcpStream::connect(server.address).is_err());
}

#[cfg(unix)]
fn assert_exits(mut server: Server) {
    wait_until("it exits", || server.process.try_wait().unwrap().is_some());
    assert!(server.process.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn sigterm_finishes_the_requests_in_flight() {
    let server = start(&[]);
    let (_idle, mut client) = (server.connect(), begin(&server));
    begin_to_stop(&server);
    client.send(RECORD);
    assert_eq!(value(&client.receive().1)["sentences"][0]["text"], "She sold the car.");
    assert_exits(server);
}

#[cfg(unix)]
#[test]
fn sigterm_does_not_wait_for_clients_that_have_gone_or_stalled() {
    let (server, gone) = busy_server(&many_long_texts());
    let _stalled = begin(&server);
    drop(gone);
    terminate(&server);
    assert_exits(server);
}

#[cfg(unix)]
#[test]
fn a_second_sigterm_stops_a_parse() {
    let (server, _client) = busy_server(&many_long_texts());
    begin_to_stop(&server);
    terminate(&server);
    assert_exits(server);
}
