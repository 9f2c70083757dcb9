//! `kid-infer serve` on loopback, with one parser thread: what HTTP adds to the library's latency, what a large request
//! does to small ones, how much it can take, what it does at twice that, and what unread answers cost. It takes about
//! half a minute, and fails if any answer is wrong or a large request holds up small ones.
//!
//!     cargo bench --bench serve

#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../tests/subcommands/server.rs"]
mod server;

use std::time::{Duration, Instant};

use kid::formats::write::{RecordInfo, Writer};
use kid::{Device, Model, ModelOptions, Options, Parser};
use serde_json::json;
use server::Server;

const TEXTS: [&str; 6] = [
    "He received the book as a gift from his uncle.",
    "The council approved a plan to rebuild the bridge, which collapsed during last winter's floods.",
    "After the meeting ended, several investors said that they expected prices to fall again before the summer.",
    "She left.",
    "Police arrested two men who had tried to sell the stolen paintings to a dealer in the old town for a million euros.",
    "The company hired forty engineers last year, and it now hopes to open a second factory near the coast.",
];
const QUEUE: usize = 32;
const LATENCY_ROUNDS: usize = 150;
const LARGE_BYTES: usize = 1_000_000;
/// Beside a large request, small ones' p99 must stay under so many times their p50 on an idle server.
const MOST_SLOWDOWN: f64 = 50.0;

/// A request's body, and the answer that the library says it must get.
struct Case {
    body: String,
    answer: String,
}

impl Case {
    fn new(parser: &mut Parser, text: &str) -> Self {
        let (mut line, id) = (Vec::new(), serde_json::value::to_raw_value(&1).unwrap());
        let record = RecordInfo { id: Some(&id), ..RecordInfo::default() };
        Writer::default().record(&mut line, &record, &parser.parse(text).unwrap());
        let answer = format!("{{\"sentences\":[{}]}}\n", String::from_utf8(line).unwrap().trim_end());
        Self { body: json!({"text": text}).to_string(), answer }
    }
}

/// What came of some load.
#[derive(Default)]
struct Counts {
    /// The latency of each right answer, in milliseconds.
    answered: Vec<f64>,
    shed: usize,
    wrong: usize,
}

fn main() {
    let model = Model::bundled_with(ModelOptions { device: Device::Cpu, ..ModelOptions::default() }).unwrap();
    let mut parser = model.parser(Options::default()).unwrap();
    let cases = TEXTS.map(|text| Case::new(&mut parser, text));
    let server = Server::start(&["--device", "cpu", "--threads", "1", "--max-queue", &QUEUE.to_string()]);
    println!("{}, {}; one thread, a queue of {QUEUE}\n", model.info().hardware, model.info().precision);

    let idle_p50 = latency(&server, &mut parser, &cases);
    beside_a_large_request(&server, &cases, idle_p50);

    println!(
        "\n{:<22}{:>10}{:>12}{:>8}{:>7}{:>9}{:>9}{:>9}",
        "", "offered/s", "answered/s", "503/s", "wrong", "p50 ms", "p99 ms", "RSS MiB"
    );
    let capacity = load(&server, &cases, "capacity", QUEUE / 2, None);
    for label in ["twice that, 0 to 4 s", "4 to 8 s", "8 to 12 s"] {
        load(&server, &cases, label, 4 * QUEUE, Some(2.0 * capacity));
    }
    drop(server);
    unread_answers();
}

/// The two take turns, so that both meet the same noise. Gives the p50 over HTTP.
fn latency(server: &Server, parser: &mut Parser, cases: &[Case]) -> f64 {
    let mut client = server.connect();
    let (mut library, mut http, mut added) = (Vec::new(), Vec::new(), Vec::new());
    for (text, case) in TEXTS.iter().zip(cases).cycle().take(LATENCY_ROUNDS * cases.len()) {
        let (_, alone) = timed(|| parser.parse(text).unwrap());
        let (answer, served) = timed(|| client.parse(&case.body));
        assert_eq!(answer.1, case.answer);
        library.push(alone);
        http.push(served);
        added.push(served - alone);
    }
    println!("{:<22}{:>9}{:>9}", "one at a time", "p50 ms", "p99 ms");
    for (label, times) in [("library", &mut library), ("HTTP", &mut http), ("difference, paired", &mut added)] {
        println!("{label:<22}{:>9.3}{:>9.3}", percentile(times, 50), percentile(times, 99));
    }
    percentile(&mut http, 50)
}

/// One sentence at a time, while the server's only thread has a large request: one text, and then many records.
fn beside_a_large_request(server: &Server, cases: &[Case], idle_p50: f64) {
    const SMALL_REQUESTS: usize = 200;
    let (paragraph, records) = (TEXTS.join(" ") + " ", json!(TEXTS.map(|text| json!({"text": text}))));
    let text = json!({"text": paragraph.repeat(LARGE_BYTES / paragraph.len())});
    let count = LARGE_BYTES / records.to_string().len() * TEXTS.len();
    let records = records.as_array().unwrap().iter().cycle().take(count).cloned().collect();

    for (label, large) in [("beside 1 MB of text", text), ("beside 1 MB of records", records)] {
        let (mut large_client, mut client) = (server.connect(), server.connect());
        large_client.send_request("POST /v1/parse", large.to_string());
        server.wait_for("kid_threads_busy", 1.0);
        let time = |case: &Case| {
            let (answer, time) = timed(|| client.parse(&case.body));
            assert_eq!(answer.1, case.answer);
            time
        };
        let mut times: Vec<_> = cases.iter().cycle().take(SMALL_REQUESTS).map(time).collect();
        assert_eq!(server.metric("kid_threads_busy"), 1.0, "the large request ended before the small ones");
        drop(large_client);
        let ((), to_stop) = timed(|| server.wait_for("kid_threads_busy", 0.0));

        let (p50, p99) = (percentile(&mut times, 50), percentile(&mut times, 99));
        let slowdown = p99 / idle_p50;
        println!(
            "{label:<22}{p50:>9.3}{p99:>9.3}   {slowdown:.1} times the idle p50; dropped, it stops in {to_stop:.0} ms"
        );
        assert!(slowdown < MOST_SLOWDOWN, "a large request holds up small ones");
    }
}

/// Each `1` is a bad record, whose error is thirty times as long. The server is new, so it has no freed memory to reuse.
fn unread_answers() {
    let server = Server::start(&["--device", "cpu", "--threads", "1"]);
    let (before, body) = (resident_mib(&server), json!(vec![1; LARGE_BYTES / 2]).to_string());
    let mut clients: Vec<_> = (0..8).map(|_| server.connect()).collect();
    clients.iter_mut().for_each(|client| client.send_request("POST /v1/parse", &body));
    clients.iter_mut().for_each(server::Client::wait_for_a_byte);
    let more = resident_mib(&server).zip(before).map_or(f64::NAN, |(after, before)| after - before);
    println!("\n{} clients that send 1 MB of [1,1,...] and do not read: {more:.0} MiB more", clients.len());
    assert!(clients.iter_mut().all(|client| client.receive().0 == 200));
}

/// Prints a row for four seconds of load, and gives the answers a second. Without a rate, no client ever pauses.
fn load(server: &Server, cases: &[Case], label: &str, clients: usize, rate: Option<f64>) -> f64 {
    const LENGTH: Duration = Duration::from_secs(4);
    let connections: Vec<_> = (0..clients).map(|_| server.connect()).collect();
    let start = Instant::now();
    let drive = |(first, mut client): (usize, server::Client)| {
        let mut counts = Counts::default();
        for (round, number) in (first..).step_by(clients).enumerate() {
            let due = rate.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(number as f64 / rate));
            if due.max(start.elapsed()) >= LENGTH {
                break;
            }
            std::thread::sleep(due.saturating_sub(start.elapsed()));
            let case = &cases[(first + round) % cases.len()];
            match timed(|| client.parse(&case.body)) {
                ((200, answer), time) if answer == case.answer => counts.answered.push(time),
                ((503, _), _) => counts.shed += 1,
                _ => counts.wrong += 1,
            }
        }
        counts
    };
    let all: Vec<Counts> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            connections.into_iter().enumerate().map(|each| scope.spawn(move || drive(each))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let seconds = start.elapsed().as_secs_f64();
    let mut times: Vec<f64> = all.iter().flat_map(|counts| counts.answered.iter().copied()).collect();
    let (shed, wrong) = all.iter().fold((0, 0), |(shed, wrong), counts| (shed + counts.shed, wrong + counts.wrong));
    let [offered, answered, shed] = [times.len() + shed + wrong, times.len(), shed].map(|count| count as f64 / seconds);
    let (p50, p99, memory) =
        (percentile(&mut times, 50), percentile(&mut times, 99), resident_mib(server).unwrap_or(f64::NAN));
    println!("{label:<22}{offered:>10.0}{answered:>12.0}{shed:>8.0}{wrong:>7}{p50:>9.1}{p99:>9.1}{memory:>9.1}");
    assert_eq!(wrong, 0, "some answers were wrong");
    answered
}

/// What `work` gives, and its time in milliseconds.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

fn percentile(times: &mut [f64], percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() * percent / 100]
}

/// On Linux only.
fn resident_mib(server: &Server) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().strip_suffix(" kB")?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
