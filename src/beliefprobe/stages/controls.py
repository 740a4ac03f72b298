"""What every probe stands beside: length, a bag of words, and shuffled labels."""

import numpy as np
import pandas as pd

from beliefprobe.probes import logistic
from beliefprobe.probes.base import settings_of
from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import select, validate
from beliefprobe.probes.words import bag_of_words
from beliefprobe.stages.job import Job
from beliefprobe.stages.subsets import designs, lengths_read, measure, read_examples
from beliefprobe.store import NAME, Store

SHUFFLED_GRID = settings_of({"C": [0.001, 0.1, 10.0]})


def run(job: Job) -> None:
    primary = job.settings["primary"]
    examples = read_examples(job.inputs["examples"], "prompt", "response", "prompt_length")
    lengths = np.log1p(examples[lengths_read(primary)].to_numpy(float))
    words, word_grid = bag_of_words(texts_read(examples, primary))
    summary, scores = [], {}
    for subset, design in designs(examples, primary).items():
        methods = {"length": design, "bag_of_words": design}
        methods["shuffled"] = design.shuffled(job.settings["seed"])
        for method, own in methods.items():
            if own.status != "ok":
                found = None
            elif method == "length":
                found = validate(logistic.score, [{"C": 1.0}], lengths, own).scores
            elif method == "bag_of_words":
                found = validate(words, word_grid, np.arange(len(examples)), own).scores
            else:
                found = _select_over_layers(job, own)
            summary.append({"subset": subset, "method": method} | measure(own, found))
            if found is not None and method != "shuffled":
                scores[f"{subset}/{method}"] = found
    job.save("summary", pd.DataFrame(summary))
    job.save("scores", pd.DataFrame(scores))


def texts_read(examples: pd.DataFrame, primary: str) -> dict[str, list[str]]:
    if primary != "response_end":
        return {"prompt": examples.prompt.tolist()}
    both = examples.prompt + "\n" + examples.response
    return {"response": examples.response.tolist(), "both": both.tolist()}


def _select_over_layers(job: Job, design: Design) -> np.ndarray:
    """The logistic probe's whole procedure, so that a leak in the selection would show."""
    store = Store(job.inputs["store"] / NAME)
    layers = (store.read(job.settings["primary"], layer) for layer in job.settings["layers"])
    fits = [validate(logistic.score, SHUFFLED_GRID, np.nan_to_num(x), design) for x in layers]
    return select(fits, design).scores
