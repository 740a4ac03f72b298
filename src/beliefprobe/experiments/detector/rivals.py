"""Paired differences between a detector and other methods that read the same text."""

import numpy as np
import pandas as pd

from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import validate
from beliefprobe.probes.words import bag_of_words
from beliefprobe.stages.controls import texts_read
from beliefprobe.stages.job import Job
from beliefprobe.stats.multiple import holm


def compare(job: Job, examples: pd.DataFrame, design: Design) -> pd.DataFrame:
    rivals = {"pls_centroid": examples.pls_centroid.to_numpy()}
    if "controls" in job.inputs:
        controls = pd.read_parquet(job.inputs["controls"] / "scores.parquet")
        rivals |= {name: controls[f"all/{name}"].to_numpy() for name in ("length", "bag_of_words")}
        for probe, folder in job.inputs["probes"].items():
            rivals[probe] = pd.read_parquet(folder / "scores.parquet")["all"].to_numpy()
    else:
        position = {"before": "prompt_end", "after": "response_end"}[job.settings["when"]]
        words, grid = bag_of_words(texts_read(examples, position))
        rivals["bag_of_words"] = validate(words, grid, np.arange(len(examples)), design).scores
    own = design.auc(examples.p_held_out.to_numpy())
    table = pd.DataFrame(
        {"against": name, "rival_auc": rival.value, **vars(own.minus(rival))}
        for name, rival in zip(rivals, map(design.auc, rivals.values()), strict=True)
    )
    return table.rename(columns={"value": "auc_difference"}).assign(p_holm=holm(table.p_value))
