"""Whole studies on a tiny model: one through Snakemake, and awkward ones in this process."""

import numpy as np
import pandas as pd
import pytest
import studies
import tiny

from beliefprobe.core.errors import InputError
from beliefprobe.engine.job import load_spec, run_job
from beliefprobe.engine.machine import find_machine
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.geometry.figures import draw
from beliefprobe.experiments.geometry.plan import EXPERIMENT
from beliefprobe.experiments.geometry.report import findings
from beliefprobe.experiments.geometry.samples import load_samples
from beliefprobe.experiments.geometry.traces import Traces
from beliefprobe.report.jobs.tables import read_tables
from beliefprobe.study import start
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study

GIVEN = studies.CONFIG["datasets"]["claims"]
WINDOW = 5
TABLE_NAMES = [table.name for table in EXPERIMENT.tables]
AWKWARD = studies.CONFIG | {
    "datasets": {
        "sums": studies.CONFIG["datasets"]["sums"],
        "gaps": GIVEN | {"path": "gaps.csv"},
        "few": GIVEN | {"limit": 8},
        "pool": {"combine": ["gaps", "few"]},
        "bare": {"path": "bare.csv", "columns": {"prompt": "answer", "correct": "is_true"}},
    },
    "layers": [-1, 1],
    "probes": ["centroid"],
    "experiments": ["geometry"],
    "geometry": {"traced": 60, "window": WINDOW},
}


def plan(**changes):
    return plan_study(read_study(AWKWARD | changes), find_machine(1, {}))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The plan, with all its jobs done up to the tables."""

    folder, claims = studies.Study.create(tmp_path_factory.mktemp("study")).folder, studies.claims()
    claims.to_csv(folder / "bare.csv", index=False)
    claims.assign(answer=claims.answer.mask(claims.index % 9 == 0, "")).to_csv(folder / "gaps.csv")
    with pytest.MonkeyPatch.context() as patch, studies.preflight_in_this_process():
        patch.chdir(folder)
        start.prepare(study := plan())
        for marker, task in study.plan.tasks.items():
            if task.rule not in ("figures", "report"):
                assert not run_job(
                    study.plan.work, task.stage, task.part, 1, marker, folder / "log"
                )
        yield study.plan


@pytest.fixture(scope="module")
def tables(awkward):
    stages = [task.stage for task in awkward.tasks.values() if task.rule == "tables"]
    stages.append(awkward.published["tables/claims.csv"][0].rpartition("/")[0])
    return read_tables(Artifact(stage, work=awkward.work) for stage in stages)


def trace_stage(plan, dataset):
    ending = f"tiny/{dataset}.done"
    tasks = (task for marker, task in plan.tasks.items() if marker.endswith(ending))
    return next(task.stage for task in tasks if task.rule == "trace")


def test_snakemake_makes_the_tables_the_figures_and_the_findings(tmp_path):
    changes = {"datasets": {"claims": GIVEN}, "layers": [2], "experiments": ["geometry"]}
    study = studies.Study.create(tmp_path, **changes)
    study.run()
    without = [name for name in TABLE_NAMES if "ok" not in set(study.table(name).status)]
    assert without == ["formation"]
    assert study.table("dimension_sweep").value_low[4] > 0.5
    for name in ("dimension_sweep", "curvature", "cka", "embedding", "trajectory", "participation"):
        assert (study.results / "figures" / f"{name}.pdf").stat().st_size > 1000
    assert "Is the PLS subspace curved?" in (study.results / "report.html").read_text()


def test_traces_are_the_models_states_at_those_tokens(awkward):
    stage = trace_stage(awkward, "sums")
    sample = load_spec(awkward.work, stage).sample
    data, traces = load_samples(sample).curated, Traces.load(awkward.work / stage)
    examples, model = pd.read_parquet(sample.examples / "examples.parquet"), tiny.reference("model")
    texts = list(examples.iloc[data.rows[traces.places]].itertuples())
    assert 20 <= len(texts) <= 60
    assert np.mean([text.label for text in texts]) == 0.5

    def states(tokens):
        found = tiny.reference_states(model, tokens)[data.usual_layer + 1]
        return np.vstack([found, np.full((WINDOW, tiny.WIDTH), np.nan)])

    def same(first, second):
        return np.allclose(first, second, atol=1e-3, equal_nan=True)

    for row, text in enumerate(texts[:6]):
        begins, prompt = text.prompt_length, text.token_ids[: text.prompt_length]
        expected = states(text.token_ids[: begins + text.response_length])
        assert same(traces.prompt[row], expected[begins - WINDOW : begins])
        assert same(traces.response[row], expected[begins : begins + WINDOW])
        for sampled in traces.sampled[row]:
            assert any(same(sampled, state) for state in expected[begins:])
        copies = (
            other.token_ids[other.prompt_length :][: other.response_length]
            for other in texts
            if other.fold == text.fold and other.prompt != text.prompt
        )
        assert any(
            same(traces.copied[row], states([*prompt, *copy])[begins : begins + WINDOW])
            for copy in copies
        )


def test_what_cannot_be_measured_has_a_row_that_says_why(tables):
    def statuses(name, dataset):
        return set(tables[name].status[tables[name].dataset == dataset])

    for name in TABLE_NAMES:
        assert all(status.startswith("too few examples") for status in statuses(name, "few"))
        assert all(statuses(name, dataset) for dataset in AWKWARD["datasets"])
    assert statuses("switch", "bare") == {"there are no responses"}
    assert "ok" in statuses("formation", "bare") & statuses("formation", "sums")
    assert statuses("switch", "pool") == statuses("switch", "gaps") == {"ok"}
    # Every prompt ends in the template's token, so its embedding is always the same.
    embedded = tables["intrinsic_dimension"].query("dataset == 'sums' and layer == -1")
    assert embedded.status.item().startswith("too few distinct states")


def test_figures_and_findings_cope_with_missing_parts(tables):
    some = {name: table[table.dataset.isin(["sums", "few"])] for name, table in tables.items()}
    assert {"formation", "trajectory", "cka"} <= {drawing.name for drawing in draw(some)}
    for dataset in AWKWARD["datasets"]:
        rows = {name: table[table.dataset == dataset] for name, table in tables.items()}
        answers = " ".join(finding.text for finding in findings(rows, ["centroid"]))
        assert "nan" not in answers
        assert answers.startswith("there is no figure") == (dataset == "few")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layer": 2}, r"geometry\.layer: layer 2 .* not stored"),
        ({"traced": 3}, r"geometry\.traced"),
        ({"windows": 8}, "Did you mean 'window'"),
    ],
)
def test_a_bad_setting_is_named(awkward, settings, message):
    with pytest.raises(InputError, match=message):
        plan(geometry=settings)
