"""Parses a column of a Spark DataFrame, through Arrow batches, with one model in each Python worker."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import types as sql
from pyspark.sql.pandas.types import to_arrow_type

from kid._parser import Parser

__all__ = ["SCHEMA", "with_frames"]


def _struct(**fields: sql.DataType) -> sql.StructType:
    return sql.StructType([sql.StructField(name, kind) for name, kind in fields.items()])


_TEXT, _INDEX, _SCORE = sql.StringType(), sql.IntegerType(), sql.DoubleType()
_TARGET = _struct(tokens=sql.ArrayType(_INDEX), start=_INDEX, end=_INDEX, text=_TEXT)
_ELEMENT = _struct(
    name=_TEXT,
    core=sql.BooleanType(),
    score=_SCORE,
    span=sql.ArrayType(_INDEX),
    head=_INDEX,
    start=_INDEX,
    end=_INDEX,
    text=_TEXT,
)
_FRAME = _struct(name=_TEXT, lu=_TEXT, score=_SCORE, target=_TARGET, elements=sql.ArrayType(_ELEMENT))
_SENTENCE = _struct(
    sentence=_INDEX, offset=_INDEX, text=_TEXT, tokens=sql.ArrayType(_TEXT), frames=sql.ArrayType(_FRAME)
)

SCHEMA = _struct(sentences=sql.ArrayType(_SENTENCE), error=_TEXT)
"""The type of the added column. Of its two fields, one is null."""


def with_frames(
    table: DataFrame,
    column: str = "text",
    output: str = "parse",
    *,
    weights: str | None = None,
    device: str = "auto",
    precision: str = "auto",
    threads: int | None = None,
    frames: str | None = None,
    bert: str | None = None,
    only: str | Iterable[str] | None = None,
    min_score: float | None = None,
) -> DataFrame:
    """Adds the column `output`, of type `SCHEMA`, with the parse of `column`: text, or an array of tokens.

    A null or bad row gets an `error`, and the job goes on. The options are `kid.Parser`'s, and the model is opened only
    on the workers, so paths are theirs. By default a task uses the cores and the GPU that Spark has given it.
    """
    if output.lower() in map(str.lower, table.columns):
        raise ValueError(f"the table already has a column {output!r}; choose another `output`")
    source = table[f"`{column.replace('`', '``')}`" if column in table.columns else column]
    kind = table.select(source).schema[0].dataType
    is_tokens = isinstance(kind, sql.ArrayType)
    if not isinstance(kind.elementType if isinstance(kind, sql.ArrayType) else kind, sql.StringType | sql.NullType):
        raise TypeError(f"the column {column!r} must be string or array<string>, not {kind.simpleString()}")

    names = only if only is None or isinstance(only, str) else tuple(only)
    paths = {"weights": weights, "frames": frames, "bert": bert}
    options = {**paths, "precision": precision, "only": names, "min_score": min_score}
    # A Spark string may be invalid UTF-8, which would fail its whole batch. As bytes, it fails only its row.
    staged = table.withColumn(output, source.cast("array<binary>" if is_tokens else "binary"))
    # mapInArrow cannot take a name that has a dot or occurs twice, so the columns go through it under numbers.
    staged = staged.toDF(*(f"c{number}" for number in range(len(staged.columns))))
    schema = sql.StructType([*staged.schema.fields[:-1], sql.StructField(staged.columns[-1], SCHEMA)])
    parsed = staged.mapInArrow(lambda batches: _parse_batches(batches, device, threads, options), schema)
    return parsed.toDF(*table.columns, output)


def _parse_batches(
    batches: Iterable[pa.RecordBatch], device: str, threads: int | None, options: dict[str, Any]
) -> Iterator[pa.RecordBatch]:
    """Runs on a worker, and replaces each batch's last column with its parse."""
    task = TaskContext.get()
    assert task is not None
    if device in ("auto", "cuda") and (gpus := task.resources().get("gpu")):
        device = f"cuda:{gpus.addresses[0]}"
    parser = _worker_parser(device=device, threads=task.cpus() if threads is None else threads, **options)
    kind = to_arrow_type(SCHEMA)
    for batch in batches:
        *kept, source = batch.columns
        parsed = pa.array(_parse_cells(parser, source.to_pylist()), type=kind)
        yield pa.RecordBatch.from_arrays([*kept, parsed], names=batch.schema.names)


@functools.lru_cache(maxsize=4)
def _worker_parser(**options: Any) -> Parser:
    """Spark keeps a Python worker for task after task, and the worker keeps its model."""
    return Parser(**options)


def _parse_cells(parser: Parser, cells: list[Any]) -> list[dict[str, Any]]:
    records = [_record(cell) for cell in cells]
    results = parser.parse_many((each for each in records if not isinstance(each, ValueError)), return_errors=True)
    answers = (record if isinstance(record, ValueError) else next(results) for record in records)
    return [
        {"error": str(answer)} if isinstance(answer, ValueError) else {"sentences": [each.to_dict() for each in answer]}
        for answer in answers
    ]


def _record(cell: bytes | list[bytes | None] | None) -> dict[str, Any] | ValueError:
    try:
        if cell is None:
            return ValueError("the value is null")
        if isinstance(cell, bytes):
            return {"text": cell.decode()}
        return {"tokens": [None if token is None else token.decode() for token in cell]}
    except UnicodeDecodeError as error:
        return ValueError(f"the value is not valid UTF-8 at byte {error.start}")
