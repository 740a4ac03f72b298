"""The table of what each change reruns; docs/reruns.md states it."""

import copy
import shutil

import pytest
import tiny
from studies import CONFIG, GRADER, PROBE, claims

from beliefprobe.config.grader import GraderSettings
from beliefprobe.engine import keys, user_code
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.job import run_job
from beliefprobe.engine.machine import Machine
from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline.specs import GradeSpec
from beliefprobe.report.jobs.specs import TablesSpec
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study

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


def version(name):
    return library(name, "RESULTS_VERSION = ", "RESULTS_VERSION = 1000")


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
    "the version of generation": (version("pipeline/generate.py"), everything("sums")),
    "the version of extraction": (
        version("pipeline/extract.py"),
        after("extract", "store", dataset="claims") | after("extract", "store", dataset="sums"),
    ),
    "the library's logistic probe": (
        library("probes/logistic.py", "\ndef ", "\nLIMIT = 2\n\n\ndef "),
        probing("claims", ["logistic"])
        | probing("sums", ["logistic"])
        | {"controls/tiny/claims", "controls/tiny/sums"},
    ),
    "a column's meaning": (library("pipeline/tables.py", "The number of rows", "Its rows"), set()),
    "a probe that is not used": (library("probes/svc.py", "-60", "-50"), set()),
    "a library comment": (library("core/store.py", '"""Zarr act', '# So.\n"""Act'), set()),
    "a library message": (library("core/store.py", "is missing or cut short", "is gone"), set()),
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


def use_a_copy_of_the_library(study, monkeypatch):
    copied = study.folder / "library"
    shutil.copytree(keys.PACKAGE, copied, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(keys, "PACKAGE", copied)
    return copied


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_only_what_depends_on_it(name, here, monkeypatch):
    change, wanted = CHANGES[name]
    config, machine = copy.deepcopy(BASE), Machine()
    before = planned_work(config, machine)
    if "library" in change.__qualname__:
        use_a_copy_of_the_library(here, monkeypatch)
    change(config, here.folder)
    found = {job for stage, job in planned_work(config, machine).items() if stage not in before}
    assert found == wanted


def test_the_machine_changes_no_key(here):
    cluster = Machine(cores=8, gpus=3, gpu_memory_gb=48, gpu_type="a6000")
    assert planned_work(BASE, cluster) == planned_work(BASE, Machine())


def test_rewriting_the_code_that_runs_models_discards_nothing(here, monkeypatch):
    tone = {"path": "claims.csv", "columns": {"prompt": "question", "score": "is_true"}}
    config = BASE | {"datasets": BASE["datasets"] | {"tone": tone}, "experiments": None}
    before = planned_work(config, Machine())
    assert {"steer", "lora", "trace"} <= {stage.split("/")[0] for stage in before}
    copied = use_a_copy_of_the_library(here, monkeypatch)
    stages = [copied / "pipeline" / f"{name}.py" for name in ("prompts", "generate", "extract")]
    for path in [*copied.glob("lm/**/*.py"), *stages]:
        path.write_text(path.read_text() + "\nMESSAGE = 'reworded'\n")
    assert planned_work(config, Machine()) == before


def test_the_row_logic_of_the_settings_is_in_the_key_of_the_rows(here, monkeypatch):
    before = plan_study(read_study(BASE), Machine()).plan
    use_a_copy_of_the_library(here, monkeypatch)
    library("config/dataset.py", '"{prompt}"', '"{prompt} "')(BASE, here.folder)
    after = plan_study(read_study(BASE), Machine()).plan
    # Both sets are read again. Their rows come out the same, so the model's work stays.
    assert [folder.split("/")[0] for folder in set(after.kept) - set(before.kept)] == [
        "resolve"
    ] * 2
    assert {stage for stage in before.specs if stage.startswith("extract")} <= after.specs.keys()


def key_of(code):
    """Of a grading job. A probe's `package.module:Class` enters its key in the same way."""
    rows, grader = Artifact("rows/any"), GraderSettings.model_construct(name=code)
    spec = GradeSpec.model_construct(grader=grader, table=rows, tokens=rows)
    return Plan("results").add(spec, ["model", "data"]).stage


@pytest.mark.parametrize(
    ("statement", "path"),
    [
        ("import helper", "own/helper.py"),
        ("def late():\n    from helper import LIMIT", "own/helper.py"),
        ("import middle", "own/helper.py"),
        ("from tools.inner import LIMIT", "tools/inner.py"),
        ("from tools import inner", "tools/deeper.py"),
        ("import importlib\nimportlib.import_module('helper')", "own/helper.py"),
        ("import sys\nsys.path.insert(0, 'a/b')\nimport far", "a/b/far.py"),
        ("sys.path.append(str(Path(__file__).parents[1] / 'a' / 'b'))\nimport far", "a/b/far.py"),
    ],
)
def test_a_key_follows_what_a_users_file_imports(statement, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = dict.fromkeys(["own/helper.py", "own/unused.py", "tools/deeper.py", "a/b/far.py"], "")
    files |= {"own/middle.py": "import helper", "tools/inner.py": "from . import deeper"}
    for name, content in (files | {"own/grader.py": f"{statement}\n{GRADER}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    before = key_of("own/grader.py:grade")
    (tmp_path / "own/unused.py").write_text("LIMIT = 2")
    assert key_of("own/grader.py:grade") == before
    (tmp_path / path).write_text("LIMIT = 2")
    assert key_of("own/grader.py:grade") != before


def test_a_key_follows_a_probe_in_a_users_package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_probes").mkdir()
    (tmp_path / "my_probes/ridge.py").write_text(PROBE)
    before = key_of("my_probes.ridge:Mine")
    (tmp_path / "my_probes/ridge.py").write_text(PROBE + "    alpha = 2\n")
    assert key_of("my_probes.ridge:Mine") != before


@pytest.mark.parametrize(
    ("grader", "package"),
    [
        ("mine.py:Mine", "scikit-learn"),
        ("sklearn.svm:LinearSVC", "scikit-learn"),
        ("math", "math-verify"),
        ("math", "sympy"),
    ],
)
def test_a_key_follows_the_version_of_a_library(grader, package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PROBE)
    before, installed = key_of(grader), user_code.version
    assert installed(package)
    monkeypatch.setattr(
        user_code, "version", lambda name: "0.0" if name == package else installed(name)
    )
    assert key_of(grader) != before


@pytest.mark.parametrize("edited", ["library/report/jobs/tables.py", "helper.py"])
def test_a_job_refuses_code_that_was_edited_after_planning(edited, here, monkeypatch, capsys):
    use_a_copy_of_the_library(here, monkeypatch)
    (here.folder / "helper.py").write_text("")
    (here.folder / "grader.py").write_text("import helper")
    monkeypatch.setattr(TablesSpec, "user_code", lambda spec: ["grader.py:f"])
    plan = Plan("results")
    stage = plan.add(TablesSpec(columns={}, pieces={}), ["none"]).stage
    plan.save()
    assert run_job(plan.work, stage, "", 1, "tables", here.folder / "log") == 0
    with (here.folder / edited).open("a") as file:
        file.write("\nLIMIT = 2\n")
    assert run_job(plan.work, stage, "", 1, "tables", here.folder / "log") == 1
    assert "changed during the run" in capsys.readouterr().err
