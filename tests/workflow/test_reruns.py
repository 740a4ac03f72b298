"""The table of what each change reruns; docs/reruns.md states it."""

import copy
import shutil

import pytest
import tiny
from studies import CONFIG, PROBE, claims

from beliefprobe.config.study import read_study
from beliefprobe.plan import keys
from beliefprobe.plan.machine import Machine
from beliefprobe.plan.study import plan_study

BASE = CONFIG | {"probes": CONFIG["probes"] | {"mine": {"class": "mine.py:Mine"}}}
PAGE = {"tables/probing", "claims/all", "figures/all", "report/all"}


def probing(dataset, probes=("logistic", "mine"), model="tiny"):
    own = {f"{rule}/{model}/{dataset}/{probe}" for rule in ("probe", "select") for probe in probes}
    return own | {f"compare/{model}/{dataset}"} | PAGE


def after(*rules, dataset, model="tiny"):
    own = {f"{rule}/{model}/{dataset}" for rule in (*rules, "controls")}
    return own | probing(dataset, model=model)


def everything(dataset, model="tiny"):
    answering = ("generate", "tokens", "grade") if dataset == "sums" else ()
    return after(*answering, "examples", "extract", "store", dataset=dataset, model=model)


def setting(*path, to):
    def change(config, folder):
        for key in path[:-1]:
            config = config[key]
        config[path[-1]] = to

    return change


def file(name, content):
    return lambda config, folder: (folder / name).write_text(content)


def library(name, old, new):
    def change(config, folder):
        path = folder / "library" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return change


def second_model(config, folder):
    config["models"]["other"] = {"source": str(tiny.save("gpt2", folder / "other"))}


CHANGES = {
    "a probe's setting": (
        setting("probes", "logistic", "C", to=[3]),
        probing("claims", ["logistic"]) | probing("sums", ["logistic"]),
    ),
    "a new probe": (
        setting("probes", "pls", to=None),
        probing("claims", ["pls"]) | probing("sums", ["pls"]),
    ),
    "a user's probe file": (
        file("mine.py", PROBE + "\n\nLIMIT = 2\n"),
        probing("claims", ["mine"]) | probing("sums", ["mine"]),
    ),
    "a new model": (second_model, everything("claims", "other") | everything("sums", "other")),
    "a new data set": (
        setting("datasets", "few", to=CONFIG["datasets"]["claims"] | {"limit": 40}),
        everything("few"),
    ),
    "a template": (setting("datasets", "sums", "template", to="{prompt}"), everything("sums")),
    "a data file's text": (
        file("claims.csv", claims().to_csv(index=False).replace("odd", "even")),
        everything("claims"),
    ),
    "a data file's labels": (
        file("claims.csv", claims().assign(is_true=lambda t: 1 - t.is_true).to_csv(index=False)),
        after("examples", dataset="claims"),
    ),
    "a model folder's weights": (
        lambda config, folder: tiny.save("llama", folder / "model", seed=1),
        everything("claims") | everything("sums"),
    ),
    "a grader": (
        setting("datasets", "sums", "grader", to="number"),
        after("grade", "examples", dataset="sums"),
    ),
    "a user's grader file": (
        file("grader.py", "def grade(response, reference):\n    return True\n"),
        after("grade", "examples", dataset="sums"),
    ),
    "more layers": (
        setting("layers", to="all"),
        after("extract", "store", dataset="claims") | after("extract", "store", dataset="sums"),
    ),
    "the library's decoding": (library("lm/decode.py", "0.75", "0.5"), everything("sums")),
    "the library's capture": (
        library("lm/capture.py", '"mean"', '"sum"'),
        after("extract", "store", dataset="claims") | after("extract", "store", dataset="sums"),
    ),
    "a probe that is not used": (library("probes/svc.py", "-60", "-50"), set()),
    "a library comment": (library("lm/tree.py", '"""Packs texts', '# So.\n"""Packs text'), set()),
    "a comment in a user's probe": (file("mine.py", "# Mine.\n" + PROBE), set()),
    "a touched model": (lambda config, folder: (folder / "model/config.json").touch(), set()),
    "the number of shards": (setting("shards", to=3), set()),
}


def planned_work(config, machine):
    """Each stage that a job fills, and what to call it."""
    tasks = plan_study(read_study(config), machine).plan.tasks
    return {
        task.stage: f"{task.rule}/"
        + marker.partition("/jobs/")[2].removesuffix(".done").removesuffix(f"/{task.part}")
        for marker, task in tasks.items()
    }


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_only_what_depends_on_it(name, here, monkeypatch):
    change, wanted = CHANGES[name]
    config, machine = copy.deepcopy(BASE), Machine()
    before = planned_work(config, machine)
    if "library" in change.__qualname__:
        shutil.copytree(keys.PACKAGE, here.folder / "library")
        monkeypatch.setattr(keys, "PACKAGE", here.folder / "library")
        monkeypatch.setattr(keys, "_module", keys.cache(keys._module.__wrapped__))
    change(config, here.folder)
    found = {job for stage, job in planned_work(config, machine).items() if stage not in before}
    assert found == wanted


def test_the_machine_changes_no_key(here):
    cluster = Machine(cores=8, gpus=3, gpu_memory_gb=48, gpu_type="a6000")
    assert planned_work(BASE, cluster) == planned_work(BASE, Machine())
