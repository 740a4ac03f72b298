import shutil

import numpy as np
import pandas as pd
import pytest
import scored_data
import tiny
import yaml
import zarr
from pages import answered_in
from studies import CONFIG, REPOSITORY, Study, preflight_in_this_process

from beliefprobe.core.errors import InputError
from beliefprobe.engine.machine import Machine
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study

TONE = {"path": "tone.csv", "columns": {"prompt": "text", "score": "tone", "group": "site"}}
BASE = CONFIG | {
    "datasets": {"tone": TONE},
    "layers": "all",
    "experiments": None,
    "finetune": {"epochs": 2, "layer": 1, "learning_rate": 0.003},
    "components": {"high": 30, "shuffles": 99, "controls": 2, "names": {1: "<b>loud"}},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("scored"), **BASE)
    texts = scored_data.texts().replace({"site": {"forum": "=blog", "blog": "=blog"}})
    texts.to_csv(study.folder / "tone.csv", index=False)
    study.run("--cores", "1")
    return study


@pytest.fixture
def replan(study, monkeypatch):
    monkeypatch.chdir(study.folder)
    with preflight_in_this_process():
        yield lambda **changes: plan_study(read_study(BASE | changes), Machine()).plan


def rules(plan):
    return {task.rule for task in plan.tasks.values()}


def test_each_method_has_its_error_on_each_source(study):
    table = study.table("finetune").pivot(index="held_out", columns="method", values="mse")
    assert list(table.index) == ["'=blog", "news"]
    assert (table[["lora", "ridge", "bag_of_words"]].max(axis=1) < 0.7 * table["mean"]).all()
    rows = pd.read_csv(study.results / "tiny/tone/predictions.csv")
    assert rows.lora.notna().all()
    assert rows.score.isna().sum() == 3
    errors = (rows.lora - rows.score).pow(2).groupby(rows.group).mean()
    np.testing.assert_allclose(errors, table.lora, rtol=1e-4)
    assert study.table("learning_curves").epoch.tolist() == [0, 1, 2] * 3


def test_the_store_holds_the_mean_without_the_first_token(study):
    example = pd.read_parquet(study.results / "tiny/tone/examples.parquet").iloc[7]
    assert example.score == scored_data.texts().tone[7]
    expected = tiny.reference_states(tiny.reference(study.folder / "model"), example.token_ids)
    stored = zarr.open(study.results / "tiny/tone/activations.zarr")["text_mean"][:, 7]
    np.testing.assert_allclose(stored, expected[1:, 1:].mean(1), atol=1e-3)


def test_the_report_judges_every_claim_and_keeps_names_as_text(study):
    claims = study.table("claims").set_index("claim").verdict
    assert {name[:2] for name in claims.index} == {"C1", "C2", "C3", "C4", "C5"}
    assert claims["C1.signal"] == "supported"
    removal = study.table("removal")
    assert "<b>loud" in set(removal.removed_name)
    assert (removal.delta != 0).all()
    assert study.table("exemplars").text.str.startswith("'=").all()
    page = (study.results / "report.html").read_text()
    assert "&lt;b&gt;loud" in page
    assert "<b>loud" not in page
    assert answered_in(study) == {
        "C1.signal",
        "C1.lora",
        "C3.borderline",
        "C4.clusters",
        "C5.removal",
    }
    assert page.count("<figure>") == 10


def test_the_published_adapter_is_a_model_that_follows_its_base(study, replan):
    with pytest.raises(InputError, match="Copy the adapter elsewhere"):
        replan(models={"tuned": {"source": "results/tiny/tone/adapter"}})
    shutil.copytree(study.results / "tiny/tone/adapter", study.folder / "adapter")

    def extraction():
        plan = replan(models={"tuned": {"source": "adapter"}})
        return {stage for stage in plan.specs if stage.startswith("extract/")}

    note = study.folder / "model" / "note.txt"
    before = extraction()
    note.write_text("changed")
    after = extraction()
    note.unlink()
    assert len(before | after) == 2


def test_each_kind_of_data_set_gets_only_its_own_jobs(replan):
    assert "probe" not in rules(replan())
    mixed = replan(datasets={"tone": TONE, "claims": CONFIG["datasets"]["claims"]})
    owners = {rule: [m for m, t in mixed.tasks.items() if t.rule == rule] for rule in rules(mixed)}
    assert all("/claims" in marker for marker in owners["probe"] + owners["geometry"])
    assert all("/tone/" in marker for marker in owners["lora"])
    assert rules(replan(experiments=[])).isdisjoint({"ridge", "lora"})
    assert "tuned_states" not in rules(replan(finetune={"epochs": 0}))


def test_renaming_a_cluster_costs_no_model_time(replan):
    renamed = replan(components=BASE["components"] | {"names": {2: "quiet"}})
    changed = {stage.partition("/")[0] for stage in renamed.specs.keys() - replan().specs.keys()}
    assert changed == {"removal_effects", "tables", "claims", "figures", "report"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"finetune": {"layer": 7}}, "finetune.layer: layer 7"),
        ({"finetune": {"layer": "last"}, "layers": [0]}, "finetune.layer: layer 2"),
        ({"components": {"high": 150}}, "components.high: only 150"),
        ({"datasets": {"a": TONE, "b": TONE, "c": {"combine": ["a", "b"]}}}, "'a' has scores"),
    ],
)
def test_a_bad_setting_is_refused_in_planning(replan, changes, message):
    with pytest.raises(InputError, match=message):
        replan(**changes)


@pytest.mark.parametrize("name", ["assertiveness", "assertiveness-cpu"])
def test_the_papers_configs_are_valid(name):
    config = yaml.safe_load((REPOSITORY / "config" / "papers" / f"{name}.yaml").read_text())
    assert read_study(config).datasets["assertiveness"].scored
