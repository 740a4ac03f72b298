"""Joins rows, tokens and grades into the examples table, with folds and the curated subset."""

import json

import numpy as np
import pandas as pd

from beliefprobe.core.atomic import read_json
from beliefprobe.data.curation import curate
from beliefprobe.data.folds import assign_folds
from beliefprobe.data.labels import answer_key
from beliefprobe.engine.job import Job
from beliefprobe.pipeline import tables
from beliefprobe.pipeline.layouts import FILE, INDICES
from beliefprobe.pipeline.specs import ExamplesSpec, JoinSpec, LabelledSpec
from beliefprobe.pipeline.subsets import lengths_read

SHOWN_CHARACTERS = 100
LENGTH_BINS = 30
NO_SOURCE = "(none)"


def run(job: Job, spec: ExamplesSpec) -> None:
    save_labelled(job, spec, *join(job, spec))


def save_labelled(
    job: Job, spec: LabelledSpec, examples: pd.DataFrame, skipped: pd.DataFrame
) -> None:
    """Adds folds and the curated subset, and saves the examples with the tables about them."""
    examples["fold"] = assign_folds(examples.group.tolist(), spec.seed)
    lengths, curation = lengths_read(spec.primary), pd.DataFrame()
    if spec.curate:
        examples["curated"], curation = curate(examples, lengths, spec.seed)
    job.save("examples", examples)
    job.save_table(tables.CURATION, curation)
    job.save_table(tables.SKIPPED, skipped)
    job.save_table(tables.LENGTHS, _length_counts(examples, lengths[-1]))
    overview = _overview(job, examples, skipped) | {"primary": spec.primary}
    job.save_table(tables.DATASETS, pd.DataFrame([overview]))


def join(job: Job, spec: JoinSpec) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the examples, and the rows that were left out as too long."""
    table = pd.read_parquet(spec.table / "rows.parquet")
    texts = pd.read_parquet(spec.tokens / FILE)
    rows = table.iloc[texts.row].reset_index(drop=True)
    generated = texts.answer.notna()
    examples = rows[["id", "prompt", "response", "label", "reference", "topic"]].assign(
        response=texts.answer.where(generated, rows.response).astype("str"),
        generated=generated,
        given_group=rows.group,
        group=rows.linked_group,
        overlapping=rows.overlapping,
        context=rows.context,
        model_input=rows.text.fillna(rows.messages.map(_turns_as_text)).astype("str"),
        key=[
            answer_key(key, answer) if isinstance(answer, str) else key
            for key, answer in zip(rows.key, texts.answer, strict=True)
        ],
        **texts[["row", "sample", "cut_off", "token_ids", *INDICES]],
    )
    if "score" in rows:
        examples.insert(4, "score", rows.score)
    if rows.source.notna().any():
        examples["source"] = rows.source.fillna(NO_SOURCE).astype("str")
    if spec.grades:
        grades = pd.read_parquet(spec.grades / "grades.parquet")
        if_cut_off = 0 if spec.cut_off == "wrong" else pd.NA
        examples["label"] = grades.correct.astype("Int8").mask(texts.cut_off, if_cut_off)
        examples["answer"], examples["reason"] = grades.answer.astype("str"), grades.reason
    if spec.typed_labels:
        # A person's label stands above a grader's, but never replaces one in the data file.
        labels = examples.key.map(spec.typed_labels).astype("Int8").where(rows.label.isna())
        examples["label"] = labels.fillna(examples.label)
        job.say(f"{labels.count()} labels were typed into to_label.csv")
    if texts["sample"].any():
        examples["solve_rate"] = examples.groupby("row").label.transform("mean")
        examples["id"] += "#" + texts["sample"].astype(str)
    too_long = dict(read_json(spec.tokens / "skipped.json"))
    skipped = table.loc[list(too_long), ["id", "origin"]].assign(tokens=list(too_long.values()))
    return examples, skipped


def _turns_as_text(messages: str) -> str:
    return "\n".join(turn["content"] for turn in json.loads(messages))


def _length_counts(examples: pd.DataFrame, length: str) -> pd.DataFrame:
    values = examples[length]
    width = max(1, int(np.ceil((values.max() - values.min() + 1) / LENGTH_BINS)))
    starts = (values - (values - values.min()) % width).rename("tokens_from")
    subsets = {"all": examples.label.notna()}
    if "curated" in examples:
        subsets["curated"] = examples.curated
    counts = {
        name: examples[rows].groupby(["label", starts]).size().rename("rows")
        for name, rows in subsets.items()
    }
    table = pd.concat(counts, names=["subset"]).reset_index()
    return table.assign(tokens_to=table.tokens_from + width - 1, length=length)


def _overview(job: Job, examples: pd.DataFrame, skipped: pd.DataFrame) -> dict[str, object]:
    """Counts, which are printed with an example of each class so that a swapped label shows."""
    overview: dict[str, object] = {"rows": len(examples), "groups": examples.group.nunique()}
    for name, label in (("correct", 1), ("wrong", 0)):
        members = examples[examples.label == label]
        overview[name], shown = len(members), ""
        if len(members):
            first = members.iloc[0]
            response = f" -> {brief(first.response)}" if isinstance(first.response, str) else ""
            shown = brief(first.prompt) + response
        overview[f"{name}_example"] = shown
        job.say(f"{len(members)} {name}" + (f", such as {shown!r}" if shown else ""))
    missing = {
        "unlabelled": int(examples.label.isna().sum()),
        "cut_off": int(examples.cut_off.sum()),
        "skipped": len(skipped),
    }
    if any(missing.values()):
        job.say(", ".join(f"{n} {name.replace('_', ' ')}" for name, n in missing.items() if n))
    overview["overlapping"] = report_overlap(job, examples)
    answers = "own" if examples.generated.all() else "given" if examples.response.any() else "none"
    return overview | missing | {"responses": answers}


def report_overlap(job: Job, examples: pd.DataFrame) -> int:
    """Says how many rows share text with another group, and returns that number."""
    if overlapping := int(examples.overlapping.sum()):
        job.say(
            f"{overlapping} rows share text with another group, as linking them all would leave "
            "too few groups. Estimates hold for rows that overlap as these do, not for new text."
        )
    return overlapping


def brief(text: str, characters: int = SHOWN_CHARACTERS) -> str:
    """Shortens a text to its two ends, on one line."""
    text, half = " ".join(text.split()), characters // 2
    return text if len(text) <= characters else f"{text[:half]} … {text[-half:]}"
