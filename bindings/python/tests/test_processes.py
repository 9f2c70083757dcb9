import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import kid

TEXTS = [f"He received {n} books from a friend. " * 8 for n in range(6)]
# Some minutes of work: the tests that give it end it early, or run into their time limit.
LONG_WORK = """
import kid, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
parser = kid.Parser(device="reference", threads=2)
text = "The council decided to close the library and to move its books to the new school. " * 5000
"""

unix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")


def run_python(script, *before):
    return subprocess.run(
        [*before, sys.executable, "-c", script], stdout=subprocess.PIPE, check=True, timeout=300
    ).stdout


def test_threads_may_share_a_parser(parser):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(parser.parse, TEXTS)) == [parser.parse(text) for text in TEXTS]


@unix
def test_a_long_call_releases_the_gil_and_answers_ctrl_c():
    # The timer's thread can send the signal only if it gets the GIL.
    script = """
threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
try:
    parser.parse(text)
except KeyboardInterrupt:
    print("interrupted;", parser.parse("Go.")[0].text)
"""
    assert run_python(LONG_WORK + script) == b"interrupted; Go.\n"


@unix
def test_the_command_answers_ctrl_c_without_a_traceback(files):
    command = [files.installed_command, "--weights", files.small_model]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(b"Go.\n")
        process.stdin.flush()
        assert b"Go." in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and b"Traceback" not in process.stderr.read()


def test_a_parser_and_its_results_can_be_pickled(files, tmp_path, monkeypatch):
    monkeypatch.chdir(files.small_model.parent)
    parser = kid.Parser(files.small_model.name, device="cpu", precision="f32", only="Receiving")
    monkeypatch.chdir(tmp_path)
    document = parser.parse(TEXTS[0])
    copy, again = (pickle.loads(pickle.dumps(parser)) for _ in range(2))
    assert copy.info == parser.info and copy.parse(TEXTS[0]) == document
    assert copy._engine is again._engine
    assert pickle.loads(pickle.dumps(document))._repr_html_() == document._repr_html_()


def test_unpickling_refuses_files_that_have_changed(files, tmp_path):
    weights, frames = shutil.copy(files.small_model, tmp_path), tmp_path / "frames.json"
    frames.write_text("{}")
    pickled = pickle.dumps(kid.Parser(weights, device="cpu", frames=frames))
    frames.write_text('{"frames": []}')
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled)
    shutil.copy(files.other_model, weights)
    with pytest.raises(ValueError, match="not the model"):
        pickle.loads(pickled)


def test_spawned_workers_give_the_same_answers(parser):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(parser.parse, TEXTS) == [parser.parse(text) for text in TEXTS]


@unix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_cpu_parser_survives_a_fork_even_in_the_middle_of_a_call(parser):
    wanted, done = parser.parse(TEXTS[0]), threading.Event()

    def keep_busy():
        while not done.is_set():
            parser.parse(TEXTS[1])

    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(parser.parse(TEXTS[0]) != wanted))
    child.daemon = True
    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_busy)
        child.start()
        done.set()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in CUDA driver is for Linux")
def test_a_cuda_parser_names_spawn_after_a_fork(files):
    script = """
import kid, os
parser = kid.Parser(device="cuda", threads=1)
wanted = parser.parse("He left.")
if os.fork() == 0:
    for _ in range(2):
        try:
            parser.parse("He left.")
        except RuntimeError as error:
            print(error, flush=True)
    del parser
    os._exit(0)
assert os.wait()[1] == 0 and parser.parse("He left.") == wanted
"""
    assert run_python(script, files.root / "scripts/with-standin-gpu").count(b"spawn") == 2
