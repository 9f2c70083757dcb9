import json
import os
import shutil
import sys
from types import SimpleNamespace

import pytest
from pyspark.sql import SparkSession

import kid.spark
from kid.spark import SCHEMA, events_table, with_frames

CLAIM = "Police said that the soldier who fired did not attack the town on Sunday."


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "3",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session


def parses(table, output="parse"):
    return [row[output].asDict(recursive=True) for row in sorted(table.collect())]


def test_rows_get_the_command_lines_answer(spark, command_line, tmp_path):
    texts = [f"Zoë 😀 received {n} books. She sold them." for n in range(8)] + ["", CLAIM]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    wanted = [{"sentences": [], "error": None} for _ in texts]
    for line in command_line(tmp_path / "rows.jsonl"):
        wanted[line.pop("id") - 1]["sentences"].append(line)

    table = spark.createDataFrame([(n, text, {"k": n}) for n, text in enumerate(texts)], ["id", "the.text", "more"])
    parsed = with_frames(table, "the.text", device="cpu")
    assert parsed.schema["parse"].dataType == SCHEMA
    assert parses(parsed) == wanted
    assert parsed.drop("parse").collect() == table.collect()


def test_the_events_table_is_the_command_lines(spark, assert_events, tmp_path):
    texts = [CLAIM, None, "Zoë 😀 left. She may sell her car.", "", "He received it."]
    rows = [(f"r{number}", text, number) for number, text in enumerate(texts)]
    names = ["key", "body", "the.year"]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows))
    options = {"device": "cpu", "lexicon": "framenet", "events": True, "min_element_score": 0.6}
    table = events_table(spark.createDataFrame(rows, names), "body", id_column="key", keep="the.year", **options)
    flags = ["--column", "body", "--id-column", "key", "--keep", "the.year"]
    flags += ["--lexicon", "framenet", "--events", "--min-element-score", "0.6"]
    assert_events(table.columns, table.collect(), tmp_path / "rows.jsonl", *flags)


def test_a_bad_row_fails_the_events_table_unless_it_is_to_be_skipped(spark):
    table = spark.createDataFrame([(["a", ""],), (["He", "received", "it"],)], "text array<string>").coalesce(1)
    with pytest.raises(Exception, match="token 1 is empty"):
        events_table(table, device="cpu").collect()
    row = events_table(table, skip_bad=True, device="cpu").first()
    assert (row.id, row.frame) == (None, "Receiving")


def test_a_null_or_garbled_row_gets_an_error_and_the_job_goes_on(spark):
    table = spark.createDataFrame([(0, None), (1, b"caf\xe9"), (2, b"He left.")], "id int, raw binary").coalesce(1)
    parsed = with_frames(table.selectExpr("id", "cast(raw as string) as text"), device="cpu")
    null, garbled, good = parses(parsed.drop("text"))
    assert null == {"sentences": None, "error": "the value is null"}
    assert "UTF-8 at byte 3" in garbled["error"]
    assert good["error"] is None and good["sentences"][0]["text"] == "He left."


def test_a_column_of_tokens_is_kept_as_it_is(spark):
    rows = [(0, ["a", ""]), (1, ["a", None]), (2, ["New York", "won"])]
    table = spark.createDataFrame(rows, "id int, words array<string>")
    empty, null, good = parses(with_frames(table, "words", "out", device="cpu"), "out")
    assert "token 1 is empty" in empty["error"] and "list of strings" in null["error"]
    assert good["sentences"][0]["tokens"] == ["New York", "won"]


def test_a_worker_opens_the_model_once_for_all_its_tasks(spark, files, tmp_path):
    # Once every worker has the model, its file is not needed.
    weights = shutil.copy(files.small_model, tmp_path)
    table = spark.range(32, numPartitions=16).selectExpr("id", "'He left.' as text")
    parsed = with_frames(table, weights=weights, device="cpu")
    first = parses(parsed)
    os.remove(weights)
    assert parses(parsed.select("*")) == first


def test_a_task_uses_the_gpu_and_the_cores_that_it_was_given(monkeypatch):
    task = SimpleNamespace(resources=lambda: {"gpu": SimpleNamespace(addresses=["3"])}, cpus=lambda: 4)
    monkeypatch.setattr(kid.spark.TaskContext, "get", lambda: task)
    assert kid.spark._for_this_task({}) == {"device": "cuda:3", "threads": 4}
    assert kid.spark._for_this_task({"device": "cpu", "threads": 2}) == {"device": "cpu", "threads": 2}


def test_a_wrong_column_or_option_is_refused_on_the_driver(spark):
    with pytest.raises(TypeError, match="bigint"):
        with_frames(spark.range(1), "id")
    with pytest.raises(ValueError, match="already has"):
        with_frames(spark.range(1).selectExpr("'a' as text"), output="Text")
    with pytest.raises(ValueError, match="'Time' of its own"):
        events_table(spark.range(1).selectExpr("'a' as text", "1 as Time"), keep=["Time"])
    with pytest.raises(TypeError, match="lexikon"):
        with_frames(spark.range(1).selectExpr("'a' as text"), lexikon="framenet")


def test_the_example_in_the_docs_runs(spark, examples, capsys):
    exec(examples("spark.md"), {})
    printed = capsys.readouterr().out
    assert "Receiving" in printed and "the value is null" in printed
