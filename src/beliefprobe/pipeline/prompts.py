"""Tokenises a data set before any job runs, so that a text that is too long costs no model time."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from beliefprobe.core.atomic import write_json
from beliefprobe.core.errors import InputError
from beliefprobe.engine.job import Job, load_spec
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.pipeline.layouts import as_table, write_layouts
from beliefprobe.pipeline.specs import PromptsSpec
from beliefprobe.pipeline.weights import model_folder

RESULTS_VERSION = 1
ROWS_AT_ONCE = 1024
# One token to write, and the end-of-sequence token after it.
ROOM_TO_ANSWER = 2
_tokenizer = cache(load_tokenizer)


def prepare(work: Path, stage: str, table: str, names: list[str]) -> None:
    """Fills the stage. `table` is the folder of the whole rows, which say where each came from."""
    job = Job(work, stage, label=" ".join(["tokenise", *names]))
    origins = pq.read_table(work / table / "rows.parquet", columns=["origin"])["origin"].to_pylist()
    too_long: dict[int, int] = {}
    try:
        pieces = list(_encode(job, load_spec(work, stage), origins, too_long))
        if len(too_long) == len(origins):
            raise InputError("every row is longer than the model's context.")
    except InputError as error:
        raise InputError(f"Model '{names[0]}', data set '{names[1]}': {error}") from error
    write_json(job.folder / "skipped.json", list(too_long.items()))
    write_layouts(job.folder, pieces)
    job.finish()


def _encode(
    job: Job, spec: PromptsSpec, origins: list[str], too_long: dict[int, int]
) -> Iterator[pa.Table]:
    tokenizer = _tokenizer(model_folder(job.work, spec.model_identity))
    encoder, context = Encoder(tokenizer, spec.template_kwargs), spec.context
    batches = pq.ParquetFile(spec.texts / "rows.parquet").iter_batches(ROWS_AT_ONCE)
    texts = (text for batch in batches for text in batch.to_pylist())
    records = []
    for row, text in enumerate(job.progress(texts, len(origins))):
        given = (text["prompt"], json.loads(text["messages"]), text["text"], text["response"])
        try:
            layout = encoder.encode(*given, spec.with_eos, json.loads(text["fields"]))
        except InputError as error:
            raise InputError(f"{origins[row]}: {error}") from error
        length = len(layout.token_ids)
        if context and length + ROOM_TO_ANSWER * spec.generates > context:
            if spec.too_long == "error":
                room = " with its answer" if spec.generates else ""
                raise InputError(
                    f"{origins[row]} has {length} tokens, and the model's context holds {context}"
                    f"{room}. Shorten it, or set `too_long: skip` to leave out such rows."
                )
            too_long[row] = length
            continue
        for sample in range(spec.samples):
            records.append(vars(layout) | {"row": row, "sample": sample, "cut_off": False})
        if len(records) >= ROWS_AT_ONCE:
            yield as_table(records)
            records = []
    yield as_table(records)
