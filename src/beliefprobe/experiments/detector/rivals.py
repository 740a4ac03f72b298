"""Paired differences between a detector and other methods that read the same text."""

import pandas as pd

from beliefprobe.experiments.detector.fit import POSITIONS
from beliefprobe.experiments.text_rivals import word_scores
from beliefprobe.probes.design import Design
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
        end = POSITIONS[job.settings["when"]][0]
        rivals["bag_of_words"] = word_scores([(examples, end)], design)
    own = design.auc(examples.p_held_out.to_numpy())
    table = pd.DataFrame(
        {"against": name, "rival_auc": rival.value, **vars(own.minus(rival))}
        for name, rival in zip(rivals, map(design.auc, rivals.values()), strict=True)
    )
    return table.rename(columns={"value": "auc_difference"}).assign(p_holm=holm(table.p_value))
