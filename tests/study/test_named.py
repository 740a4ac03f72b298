"""What a config asks for by name is planned, or refused."""

import pytest
from studies import CONFIG, Study, claims

from beliefprobe.core.errors import InputError
from beliefprobe.engine.machine import Machine
from beliefprobe.study.config import KNOWN, read_study
from beliefprobe.study.plan import plan_study

CLAIMS, SUMS = CONFIG["datasets"]["claims"], CONFIG["datasets"]["sums"]
GIVEN = {"claims": CLAIMS}
SCORED = {"tone": {"path": "tone.csv", "columns": {"prompt": "question", "score": "tone"}}}
POOLS = {"a": CLAIMS, "b": CLAIMS, "c": CLAIMS}
POOLS |= {"ab": {"combine": ["a", "b"]}, "bc": {"combine": ["b", "c"]}}
VECTORS = {"tiny": {"path": "push.safetensors", "layer": 2}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Study.create(tmp_path_factory.mktemp("named")).folder
    claims().assign(tone=range(120)).to_csv(folder / "tone.csv", index=False)
    return folder


@pytest.fixture
def plan(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda **changes: plan_study(read_study(CONFIG | changes), Machine()).plan


@pytest.mark.parametrize("name", [known.name for known in KNOWN if not known.always])
def test_a_named_experiment_without_data_for_it_is_refused(plan, name):
    datasets = GIVEN if name in ("steering", "transfer", "finetune", "components") else SCORED
    with pytest.raises(InputError, match=f"experiments: '{name}' has nothing to run on. It needs"):
        plan(datasets=datasets, experiments=[name])
    assert "report.html" in plan(datasets=datasets, experiments=None).published


@pytest.mark.parametrize(
    ("datasets", "settings", "message"),
    [
        (SCORED, {"steering": {"datasets": ["tone"]}}, "steering.datasets: 'tone' has scores"),
        (SCORED, {"erasure": {"datasets": ["tone"]}}, "erasure.datasets: 'tone' has scores"),
        (SCORED, {"baselines": {"datasets": ["tones"]}}, "baselines.datasets: unknown data set"),
        (SCORED, {"baselines": {"sae": {"tiny": {"path": "sae"}}}}, "baselines.sae: the check"),
        (GIVEN, {"baselines": {"nli": "model"}}, "baselines.nli: it serves semantic entropy"),
        (GIVEN, {"steering": {"vectors": VECTORS}}, "steering.vectors: there is nothing to steer"),
        (
            {"sums": SUMS, "more": SUMS},
            {"steering": {"datasets": ["sums"], "direction_from": {"more": "sums"}}},
            "steering.direction_from: add 'more' to `steering.datasets`",
        ),
        (
            GIVEN | {"sums": SUMS},
            {"steering": {"vectors": VECTORS, "direction_from": {"sums": "claims"}}},
            "steering.direction_from: every model is steered by its `vectors`",
        ),
        (
            POOLS | {"sums": SUMS},
            {"transfer": {"datasets": ["a", "b", "sums"]}},
            "transfer.datasets: 'sums' has no partner",
        ),
        (POOLS, {"transfer": {"datasets": ["a", "ab"]}}, "transfer.datasets: 'a' has no partner"),
        (SCORED, {"components": {"names": {5: "loud"}}}, "components.names: .* no cluster 5"),
        (GIVEN, {"probes": {"source": {"class": "mine.py:Mine"}}}, "taken by a control"),
    ],
)
def test_a_name_that_would_come_to_nothing_is_refused(plan, datasets, settings, message):
    with pytest.raises(InputError, match=message):
        plan(datasets=datasets, experiments=None, **settings)


def test_sets_that_share_a_member_are_no_pair_for_transfer(plan):
    planned = plan(datasets=POOLS, experiments=["transfer"], transfer={"datasets": list(POOLS)})
    (stage,) = {task.stage for task in planned.tasks.values() if task.rule == "transfer"}
    pairs = {"-".join(pair) for pair in planned.specs[stage].pairs}
    assert pairs == {"a-b", "a-c", "b-c", "a-bc", "c-ab"}


def test_each_non_linear_probe_meets_the_logistic_one_at_their_common_layers(plan):
    probes = {"logistic": {}, "svc": {"layers": [1, 2]}, "mlp": {"layers": [1]}}
    specs = plan(datasets=GIVEN, probes=probes).specs.values()
    (spec,) = (spec for spec in specs if spec.rule == "linearity")
    assert spec.shared_layers == {"svc": [2]}


def test_a_table_that_two_experiments_fill_is_published_with_the_rows_of_both(plan):
    planned = plan(datasets=GIVEN, experiments=["detector"])
    for table in ("summary", "by_source"):
        stage = planned.published[f"tables/{table}.csv"][0].rpartition("/")[0]
        assert list(planned.specs[stage].columns) == [table]
        assert len(planned.specs[stage].pieces[table]) == 2
