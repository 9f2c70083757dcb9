"""The release's routes, fields and statuses."""

import json

import pytest

FLAGS = "--syntax --only Getting+ --min-score 0.1 --device cpu --threads 1 --max-body 1000 --max-queue 4 --timeout 120"


@pytest.fixture(scope="module")
def ask(serve):
    with serve(*FLAGS.split()) as ask:
        yield ask


def test_one_record_keeps_its_fields(ask, assert_fields):
    status, answer = ask("POST", "/v1/parse", '{"text": "He received the book."}')
    assert status == 200 and answer["sentences"][0]["frames"][0]["name"] == "Receiving"
    assert_fields("/v1/parse", answer)


def test_a_bad_record_of_an_array_has_an_error_in_its_place(ask):
    given = {"id": "a", "tokens": ["She", "got", "it"], "targets": [{"tokens": [1], "frame": "Getting"}]}
    status, answer = ask("POST", "/v1/parse", json.dumps([given, {"text": 5}]))
    good, bad = answer["sentences"]
    assert (status, good["id"], good["frames"][0]["name"], bad["id"]) == (200, "a", "Getting", 2) and bad["error"]


def test_the_health_check_and_the_page_are_there(ask, assert_fields):
    status, health = ask("GET", "/healthz")
    assert (status, health["status"]) == (200, "ok")
    assert_fields("/healthz", health)
    status, page = ask("GET", "/")
    assert status == 200 and "<html" in page


@pytest.mark.parametrize(
    ("method", "route", "body", "wanted"),
    [
        ("POST", "/v1/parse", "{", 400),
        ("GET", "/nowhere", None, 404),
        ("GET", "/v1/parse", None, 405),
        ("POST", "/v1/parse", " " * 1001, 413),
    ],
)
def test_an_error_keeps_its_status(ask, method, route, body, wanted):
    status, answer = ask(method, route, body)
    assert status == wanted and isinstance(answer["error"], str)
