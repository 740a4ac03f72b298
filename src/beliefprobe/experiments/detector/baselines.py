"""Paired differences between a detector and other methods that read the same text."""

import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.engine.job import Job
from beliefprobe.experiments.detector.fit_detector import POSITIONS
from beliefprobe.pipeline.controls import COLUMNS_READ, control_probes
from beliefprobe.pipeline.subsets import read_examples
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.multiple import holm


def compare(job: Job, examples: pd.DataFrame, split: CVSplit) -> pd.DataFrame:
    rivals = {"pls_centroid": examples.pls_centroid.to_numpy()}
    if "controls" in job.inputs:
        controls = pd.read_parquet(job.inputs["controls"] / "scores.parquet")
        present = [name for name in CONTROLS if f"all/{name}" in controls]
        rivals |= {name: controls[f"all/{name}"].to_numpy() for name in present}
        for probe, folder in job.inputs["probes"].items():
            rivals[probe] = pd.read_parquet(folder / "scores.parquet")["all"].to_numpy()
    else:
        texts = read_examples(job.inputs["examples"], *COLUMNS_READ)
        for name, control in control_probes(texts, POSITIONS[job.settings["when"]][0]).items():
            rivals[name] = validate(*control, split).scores
    own = split.auc(examples.p_held_out.to_numpy())
    table = pd.DataFrame(
        {
            "against": name,
            "rival_auc": rival.value,
            **own.minus(rival)._asdict(),
            "p_value": own.p_value_against(rival),
        }
        for name, rival in zip(rivals, map(split.auc, rivals.values()), strict=True)
    )
    return table.rename(columns={"value": "auc_difference"}).assign(p_holm=holm(table.p_value))
