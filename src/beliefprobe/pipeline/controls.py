"""What every probe stands beside: the controls that need no states, and shuffled labels."""

from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.core.store import NAME, Store
from beliefprobe.engine.job import Job
from beliefprobe.pipeline import tables
from beliefprobe.pipeline.specs import ControlsSpec
from beliefprobe.pipeline.subsets import cv_splits, lengths_read, measure, read_examples
from beliefprobe.probes import class_rate, logistic
from beliefprobe.probes.base import Probe, Setting, settings_of
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import select, validate
from beliefprobe.probes.words import bag_of_words, novel_words

SHUFFLED_GRID = settings_of({"C": [0.001, 0.1, 10.0]})
FEW_FEATURES_GRID: list[Setting] = [{"C": 1.0}]
TEXTS = ("response", "prompt", "model_input")
COLUMNS_READ = (*TEXTS, "prompt_length", "source")


def run(job: Job, spec: ControlsSpec) -> None:
    primary = spec.primary
    examples = read_examples(spec.examples.folder, *COLUMNS_READ)
    controls = control_probes(examples, primary)
    summary, scores = [], {}
    for subset, split in cv_splits(examples, primary).items():
        for method, control in controls.items():
            found = validate(*control, split).scores if split.status == "ok" else None
            summary.append({"subset": subset, "method": method} | measure(split, found))
            if found is not None:
                scores[f"{subset}/{method}"] = found
        shuffled = split.shuffled(spec.seed)
        found = _select_over_layers(spec, shuffled) if shuffled.status == "ok" else None
        summary.append({"subset": subset, "method": "shuffled"} | measure(shuffled, found))
    job.save_table(tables.SUMMARY, pd.DataFrame(summary))
    job.save("scores", pd.DataFrame(scores))


def control_probes(
    examples: pd.DataFrame, position: str
) -> dict[str, tuple[Probe, list[Setting], Any]]:
    """Gives the probe, grid and features of each control that applies at this position."""
    lengths = np.log1p(examples[lengths_read(position)].to_numpy(float))
    controls = {
        "length": (logistic.score, FEW_FEATURES_GRID, lengths),
        "bag_of_words": (*bag_of_words(texts_read(examples, position)), np.arange(len(examples))),
    }
    if position == "response_end":
        novelty = novel_words(examples.model_input.tolist(), examples.response.tolist())
        controls["novel_words"] = (logistic.score, FEW_FEATURES_GRID, novelty)
    if "source" in examples:
        controls["source"] = (class_rate.score, [{}], pd.factorize(examples.source)[0])
    return controls


def texts_read(examples: pd.DataFrame, primary: str) -> dict[str, list[str]]:
    """Gives all that the model had read at this position, the latest part first.

    The prompt also stands by itself, or a long context would drown it.
    """
    names = ["response", "prompt"] if primary == "response_end" else ["prompt"]
    if (examples.model_input != examples.prompt).any():
        names.append("model_input")
    return {name: examples[name].tolist() for name in names}


def _select_over_layers(spec: ControlsSpec, split: CVSplit) -> np.ndarray:
    """The logistic probe's whole procedure, so that a leak in the selection would show."""
    store = Store(spec.store / NAME)
    layers = (store.read(spec.primary, layer) for layer in spec.layers)
    fits = [validate(logistic.score, SHUFFLED_GRID, np.nan_to_num(x), split) for x in layers]
    return select(fits, split).scores
