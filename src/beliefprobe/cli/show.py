"""Prints what the model read of one example, token by token."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from beliefprobe.core.errors import InputError, suggest
from beliefprobe.core.positions import POSITIONS
from beliefprobe.engine.job import is_finished
from beliefprobe.lm.tokens import load_tokenizer
from beliefprobe.pipeline.layouts import FILE, layout_of
from beliefprobe.pipeline.planner import ModelRun
from beliefprobe.pipeline.weights import model_folder
from beliefprobe.study.plan import PlannedStudy
from beliefprobe.study.start import prepare


def print_example(
    study: PlannedStudy, model: str | None, dataset: str | None, row: str | None
) -> None:
    """Prints one row's tokens, with the positions that are read."""
    names = [
        _choose("model", model, study.planner.study.models),
        _choose("data set", dataset, study.planner.study.datasets),
    ]
    model_run = next(run for run in study.model_runs if run.names == names)
    examples = _examples(study, model_run)
    example: Any = examples.set_index("id").loc[row := _choose("row", row, examples.id)]
    layout = layout_of(example)
    tokenizer = load_tokenizer(model_folder(study.plan.work, model_run.loading.identity))
    spans = {name: POSITIONS[name](layout) for name in model_run.positions}
    label = "none" if pd.isna(example.label) else "correct" if example.label else "wrong"
    print(f"{' on '.join(names)}, row {row!r}, label {label}, primary position {model_run.primary}")
    for index, token in enumerate(layout.token_ids):
        marks = [
            name if stop - start == 1 else f"{name} {'starts' if index == start else 'ends'}"
            for name, (start, stop) in spans.items()
            if start < stop and index in (start, stop - 1)
        ]
        arrow = f"<- {', '.join(marks)}" if marks else ""
        print(f"{index:5} {token:7}  {tokenizer.decode([token])!r:20} {arrow}".rstrip())


def _examples(study: PlannedStudy, model_run: ModelRun) -> pd.DataFrame:
    """The finished table, or before a run the prompts alone."""
    work = study.plan.work
    if is_finished(work, model_run.examples.stage):
        return pd.read_parquet(model_run.examples / "examples.parquet")
    if not (model_run.prompts and model_run.table):
        raise InputError("Before a run, name one of the data sets that this one combines.")
    prepare(study)
    texts = pd.read_parquet(model_run.prompts / FILE).drop_duplicates("row")
    rows = pd.read_parquet(model_run.table / "rows.parquet", columns=["id", "label"])
    return texts.join(rows, on="row")


def _choose(kind: str, name: str | None, known: Iterable[str]) -> str:
    names = list(known)
    if name is not None and name not in names:
        hint = suggest(name, names) if len(names) <= 20 else f"The first is '{names[0]}'."
        raise InputError(f"There is no {kind} '{name}'. {hint}")
    return names[0] if name is None else name
