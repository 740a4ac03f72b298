"""The jobs on a data set that is too small for a detector, alone and combined with another."""

import json

import pandas as pd
import studies

from beliefprobe.engine.job import run_job
from beliefprobe.engine.machine import find_machine
from beliefprobe.study import start
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study

FEW = studies.CONFIG["datasets"]["claims"] | {"limit": 4}
CHANGES = {
    "datasets": {"few": FEW, "more": FEW | {"limit": 6}, "pool": {"combine": ["few", "more"]}},
    "layers": [1],
    "probes": ["centroid"],
    "experiments": ["detector"],
}


def test_the_card_and_the_table_say_why_and_every_row_is_flagged(here):
    start.prepare(study := plan_study(read_study(studies.CONFIG | CHANGES), find_machine(1, {})))
    plan = study.plan
    for marker, task in plan.tasks.items():
        if task.rule not in ("figures", "report"):
            assert not run_job(plan.work, task.stage, task.part, 1, marker, here.folder / "log")

    def published(path):
        return plan.work / plan.published[path][0]

    statuses = pd.read_csv(published("tables/detector.csv")).set_index("dataset").status
    for dataset in CHANGES["datasets"]:
        card = json.loads(published(f"tiny/{dataset}/detector/detector.json").read_text())
        assert card["status"].startswith("too few examples")
        assert statuses[dataset] == card["status"]
        scores = pd.read_csv(published(f"tiny/{dataset}/detector_scores.csv"))
        assert scores.flag.all()
        assert scores.p_correct.isna().all()
    assert pd.read_csv(published("tables/reliability.csv")).empty
