//! BERT's files: from a folder, from the cache, and from a mock of the Hub, in good times and bad.
#![cfg(all(feature = "download", unix))]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use safetensors::SafeTensors;
use serde_json::Value;

use super::Folder;
use super::hub::{Hub, Reply, Request};

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/v1-bert.safetensors");
const BERT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/tiny-bert");
const CACHE: &str = ".cache/huggingface/hub";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const FILES: [&str; 2] = ["model.safetensors", "vocab.txt"];
const PARSE: [&str; 4] = ["--device", "reference", "--text", "He got the book."];

static ANSWER: LazyLock<String> =
    LazyLock::new(|| super::output(&[&PARSE[..], &["--weights", MODEL, "--bert", BERT]].concat()));

fn file(path: &str) -> Vec<u8> {
    fs::read(Path::new(BERT).join(path.rsplit('/').next().unwrap())).unwrap()
}

fn serve_file(request: &Request) -> Reply {
    Reply::File(file(&request.path))
}

/// A user with an empty home, and the tiny model, whose BERT is on `hub`.
struct User {
    home: Folder,
    models: Folder,
    hub: Hub,
}

impl User {
    fn new(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let user = Self { home: Folder::new(), models: Folder::new(), hub: Hub::start(answer) };
        user.get_model("someone/tiny", COMMIT);
        user
    }

    fn get_model(&self, repository: &str, revision: &str) {
        let bytes = fs::read(MODEL).unwrap();
        let mut metadata = SafeTensors::read_metadata(&bytes).unwrap().1.metadata().clone().unwrap();
        let mut bert: Value = serde_json::from_str(&metadata["bert"]).unwrap();
        (bert["repository"], bert["revision"]) = (repository.into(), revision.into());
        metadata.insert("bert".into(), bert.to_string());
        let tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
        fs::write(self.models.path("model"), safetensors::serialize(tensors, Some(metadata)).unwrap()).unwrap();
    }

    /// The program, started by `shell` as `"$@"`.
    fn through(&self, shell: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", shell, "sh", env!("CARGO_BIN_EXE_kid-infer"), "--weights", &self.models.path("model")]);
        command.args(PARSE).env_clear().env("HOME", self.home.path("")).env("HF_ENDPOINT", &self.hub.address);
        command
    }

    fn run(&self) -> Command {
        self.through("exec \"$@\"")
    }

    fn snapshot(&self, cache: &str) -> PathBuf {
        self.home.path(&format!("{cache}/models--someone--tiny/snapshots/{COMMIT}")).into()
    }

    /// Every file and folder in the home folder, but for the cache's own folder and those above it.
    fn files_at_home(&self) -> Vec<PathBuf> {
        let (mut found, mut folders) = (Vec::new(), vec![PathBuf::from(self.home.path(""))]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                folders.extend(path.is_dir().then(|| path.clone()));
                found.extend((!Path::new(&self.home.path(CACHE)).starts_with(&path)).then_some(path));
            }
        }
        found
    }
}

/// Asserts the right answer, and gives what was said on the way.
#[track_caller]
fn parses(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), *ANSWER, "{said}");
    said
}

#[track_caller]
fn fails(command: &mut Command, phrases: &[&str]) {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && phrases.iter().all(|phrase| said.contains(phrase)), "{said}");
}

#[test]
fn the_first_run_fills_the_cache_in_its_usual_layout_and_later_ones_ask_nothing() {
    let user = User::new(serve_file);
    assert!(parses(&mut user.run()).contains("downloading BERT's model.safetensors"));
    assert_eq!(parses(&mut user.run()), "");
    parses(user.run().env("HF_HUB_OFFLINE", "1"));
    let asked: Vec<_> = user.hub.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(asked, FILES.map(|name| format!("/someone/tiny/resolve/{COMMIT}/{name}")));
    for name in FILES {
        let path = user.snapshot(CACHE).join(name);
        assert!(fs::read_link(&path).unwrap().starts_with("../../blobs") && fs::read(path).unwrap() == file(name));
    }
    assert_eq!(user.files_at_home().len(), 4 + 2 * FILES.len(), "four folders, and a blob and a link for each file");
}

#[test]
fn the_variables_choose_the_cache_and_silence_the_progress() {
    let user = User::new(serve_file);
    let mut command = user.run();
    command.env("HF_HUB_DISABLE_PROGRESS_BARS", "True").env("HF_HUB_CACHE", "").env("HF_HUB_OFFLINE", "0");
    for (name, value, cache) in
        [("XDG_CACHE_HOME", "~/a", "a/huggingface/hub"), ("HF_HOME", "~/b", "b/hub"), ("HF_HUB_CACHE", "~/c", "c")]
    {
        assert_eq!(parses(command.env(name, value)), "");
        assert!(user.snapshot(cache).join("vocab.txt").exists(), "{name}");
    }
}

#[test]
fn variables_within_the_caches_path_are_expanded_if_they_are_set() {
    let user = User::new(serve_file);
    for (name, value, cache) in [
        ("HF_HOME", "$HOME/${TEAM}s", "reds/hub"),
        ("HF_HOME", "~/$TEAM/$UNSET", "red/$UNSET/hub"),
        ("HF_HUB_CACHE", "${HOME}/5$", "5$"),
    ] {
        parses(user.run().env("TEAM", "red").env(name, value));
        assert!(user.snapshot(cache).join("vocab.txt").exists(), "{value}");
    }
}

#[test]
fn another_commits_blobs_are_found_by_their_sha256_or_under_a_git_hash() {
    let user = User::new(serve_file);
    parses(&mut user.run());
    let blob = user.snapshot(CACHE).join("vocab.txt").canonicalize().unwrap();
    let (wrong, right) = (blob.with_file_name("0".repeat(40)), blob.with_file_name("f".repeat(40)));
    fs::write(wrong, file("vocab.txt").to_ascii_uppercase()).unwrap();
    fs::rename(blob, &right).unwrap();
    user.get_model("someone/tiny", &"a".repeat(40));
    parses(user.run().env("HF_HUB_OFFLINE", "1"));
    fs::remove_file(right).unwrap();
    fails(user.run().env("HF_HUB_OFFLINE", "1"), &["vocab.txt of someone/tiny", "is not in the cache"]);
}

#[test]
fn a_named_folder_is_checked_and_is_the_only_source() {
    let (user, folder) = (User::new(serve_file), Folder::new());
    parses(user.run().env("KID_BERT", BERT));
    parses(user.run().env("KID_BERT", folder.path("")).args(["--bert", BERT]));
    let from_folder = |phrase| fails(user.run().args(["--bert", &folder.path("")]), &[phrase, "someone/tiny"]);
    from_folder("model.safetensors does not exist");
    fs::write(folder.path(FILES[0]), file(FILES[0])).unwrap();
    folder.write("vocab.txt", "[UNK]\n");
    from_folder("vocab.txt has 6 bytes");
    fs::write(folder.path("vocab.txt"), file("vocab.txt").to_ascii_uppercase()).unwrap();
    from_folder("vocab.txt has the SHA-256");
    fails(user.through("exec \"$1\" --text a --weights \"$M\"").env("M", MODEL), &["cannot be downloaded", "--bert"]);
    assert!(user.hub.requests().is_empty() && user.files_at_home().is_empty());
}

#[test]
fn a_corrupt_cached_file_is_named_offline_and_replaced_online() {
    let user = User::new(serve_file);
    fails(user.run().env("HF_HUB_OFFLINE", "yes"), &["is not in the cache", "HF_HUB_OFFLINE", "--bert"]);
    assert!(user.hub.requests().is_empty() && user.files_at_home().is_empty());
    parses(&mut user.run());
    let path = user.snapshot(CACHE).join("vocab.txt");
    fs::write(&path, file("vocab.txt").to_ascii_uppercase()).unwrap();
    fails(user.run().env("HF_HUB_OFFLINE", "1"), &[&format!("{} has the SHA-256", path.display())]);
    parses(&mut user.run());
    assert_eq!((fs::read(path).unwrap(), user.hub.requests().len()), (file("vocab.txt"), 3));
}

#[test]
fn a_failed_download_says_what_to_do_and_leaves_nothing() {
    type Fault = fn(Vec<u8>) -> Reply;
    let faults: [(Fault, &str); 9] = [
        (|_| Reply::Status(404), "404 Not Found; check HF_ENDPOINT"),
        (|_| Reply::Status(401), "HF_TOKEN"),
        (|_| Reply::RateLimited("86400"), "429 Too Many Requests; try again later"),
        (|_| Reply::Status(503), "try again later"),
        (|_| Reply::File(b"<html>Please log in</html>".into()), "has 26 bytes"),
        (|file| Reply::File(file.into_iter().rev().collect()), "has the SHA-256"),
        (|file| Reply::Cut(file, 100), "broke off"),
        (|file| Reply::Stall(file, 0), "HF_HUB_DOWNLOAD_TIMEOUT"),
        (|_| Reply::Redirect("/again".into()), "redirects"),
    ];
    for (fault, phrase) in faults {
        let user = User::new(move |_| fault(file(FILES[0])));
        let seconds = if phrase.contains("TIMEOUT") { "1" } else { "" };
        fails(user.run().env("HF_HUB_DOWNLOAD_TIMEOUT", seconds), &["cannot download", phrase, "--bert"]);
        assert_eq!(user.files_at_home(), [] as [PathBuf; 0], "{phrase}");
    }
}

#[test]
fn a_cache_that_takes_nothing_is_named() {
    let user = User::new(serve_file);
    // A limit on the size of files fails a write as a full disk does.
    fails(&mut user.through("trap '' XFSZ; ulimit -f 1; exec \"$@\""), &["cannot be written", "make room"]);
    assert!(user.files_at_home().is_empty());
    fails(user.run().env("HF_HOME", user.models.path("model")), &["model/hub cannot be written", "HF_HOME"]);
}

#[test]
fn a_download_that_breaks_off_goes_on_from_there() {
    let piece = file(FILES[0]).len() / 3 + 1;
    let user = User::new(move |request| Reply::Cut(file(&request.path), piece));
    parses(&mut user.run());
    assert_eq!(user.hub.requests()[..3].iter().map(|request| request.from).collect::<Vec<_>>(), [0, piece, 2 * piece]);
}

#[test]
fn a_download_starts_again_when_a_mirror_ignores_the_range() {
    let user = User::new(|request| match request.from {
        0 => Reply::Cut(file(&request.path), 100),
        _ => Reply::Whole(file(&request.path)),
    });
    parses(&mut user.run());
    assert_eq!(user.hub.requests().iter().map(|request| request.from).collect::<Vec<_>>(), [0, 100, 0, 100]);
}

#[test]
fn a_rate_limit_is_waited_out() {
    // A date is not read, and counts as no header, for which the first wait is a second.
    for (header, seconds) in [("2", 2), ("Wed, 21 Oct 2015 07:28:00 GMT", 1)] {
        let (count, (asked, times)) = (AtomicUsize::new(0), mpsc::channel());
        let user = User::new(move |request| {
            asked.send(Instant::now()).unwrap();
            if count.fetch_add(1, Ordering::Relaxed) == 0 { Reply::RateLimited(header) } else { serve_file(request) }
        });
        parses(&mut user.run());
        let times: Vec<_> = times.try_iter().collect();
        assert!(times.len() == 3 && times[1] - times[0] >= Duration::from_secs(seconds), "{header}: {times:?}");
    }
}

#[test]
fn a_rate_limit_that_never_ends_is_given_up_after_five_retries() {
    let user = User::new(|_| Reply::RateLimited("0"));
    fails(&mut user.run(), &["429", "try again later"]);
    assert_eq!(user.hub.requests().len(), 6);
}

#[test]
fn a_killed_download_leaves_nothing_and_the_next_one_works() {
    let (resumed, has_resumed) = mpsc::channel();
    // The second request shows that the first part has been written.
    let user = User::new(move |request| match (request.from, &request.authorization) {
        (_, Some(_)) => serve_file(request),
        (0, _) => Reply::Cut(file(&request.path), 1000),
        _ => resumed.send(()).map(|()| Reply::Stall(file(&request.path), 1000)).unwrap(),
    });
    let mut child = user.run().stderr(Stdio::null()).spawn().unwrap();
    has_resumed.recv_timeout(Duration::from_secs(60)).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(user.files_at_home().is_empty());
    parses(user.run().env("HF_TOKEN", "any"));
}

#[test]
fn processes_that_start_together_download_once() {
    let user = User::new(|request| {
        std::thread::sleep(Duration::from_millis(300));
        serve_file(request)
    });
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| parses(&mut user.run())))));
    assert_eq!(user.hub.requests().len(), FILES.len());
}

#[test]
fn the_token_goes_to_the_endpoint_alone() {
    let elsewhere = Hub::start(serve_file);
    let address = elsewhere.address.clone();
    let user =
        User::new(move |request| match (request.authorization.as_deref(), request.path.strip_prefix("/moved")) {
            (Some("Bearer secret"), None) => Reply::Redirect(format!("/moved{}", request.path)),
            (Some("Bearer secret"), Some(path)) => Reply::Redirect(format!("{address}{path}")),
            _ => Reply::Status(401),
        });
    fails(user.run().env("HF_TOKEN", "secret").env("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"), &["401"]);
    fails(user.run().env("HF_TOKEN", "sec\nret"), &["HF_TOKEN has characters"]);
    parses(user.run().env("HF_TOKEN", "secret\n"));
    assert_eq!(elsewhere.requests().into_iter().map(|request| request.authorization).collect::<Vec<_>>(), [None, None]);
}

#[test]
fn a_proxy_reaches_an_endpoint_that_is_out_of_reach() {
    // This port is ours, and nothing listens on it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let user = User::new(serve_file);
    let mut command = user.run();
    command.env("HF_ENDPOINT", format!("http://{}/", closed.local_addr().unwrap()));
    command.env("http_proxy", &user.hub.address);
    fails(command.env("no_proxy", "127.0.0.1"), &["from 127.0.0.1", "check the network"]);
    parses(command.env_remove("no_proxy"));
}

#[test]
fn a_model_file_chooses_neither_a_path_nor_a_host() {
    let user = User::new(serve_file);
    for repository in ["", "..", "../up", "a/..", "/root", "a/b/c", "a\\b", "@a/b", "a:1/b", "a/b?c", "a/%2e", "a--b"] {
        user.get_model(repository, COMMIT);
        fails(&mut user.run(), &["not a plain owner/name"]);
    }
    for revision in ["main", "", &format!("../{}", &COMMIT[3..])] {
        user.get_model("someone/tiny", revision);
        fails(&mut user.run(), &["not a commit's"]);
    }
    assert!(user.hub.requests().is_empty() && user.files_at_home().is_empty());
}
