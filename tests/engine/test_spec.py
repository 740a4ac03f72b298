from pathlib import Path

import pandas as pd
import pytest
from pydantic import ValidationError

from beliefprobe.engine.graph import Plan
from beliefprobe.engine.job import Job, load_spec, run_job
from beliefprobe.engine.spec import Artifact
from beliefprobe.engine.tables import STATUS, Table
from beliefprobe.pipeline import controls
from beliefprobe.pipeline.specs import CombineExamplesSpec, ControlsSpec

TABLE = Table("gains", "layer", {"layer": "", "gain": "", "note": ""} | STATUS, optional=("note",))
ROWS = Artifact("rows/a", ("rows/a/jobs/a.done",))


def test_a_job_gets_its_spec_back_with_the_inputs_in_its_work_folder(tmp_path):
    spec = CombineExamplesSpec(seed=1, curate=True, primary="prompt_end", members=[("a", ROWS)])
    plan = Plan(str(tmp_path))
    added = plan.add(spec, ["model", "both"])
    plan.save()
    assert plan.tasks[added.markers[0]].after == {"members": list(ROWS.markers)}
    moved = tmp_path.rename(tmp_path.with_name("moved")) / ".work"
    [(name, member)] = load_spec(moved, added.stage).members
    assert (name, member / "file") == ("a", moved / "rows/a/file")


@pytest.mark.parametrize("change", [{"layer": [1]}, {"store": "store/a"}, {"seed": "one"}])
def test_a_misspelt_or_mistyped_field_is_refused(change):
    fields = {"layers": [1], "primary": "prompt_end", "seed": 0, "examples": ROWS, "store": ROWS}
    with pytest.raises(ValidationError):
        ControlsSpec(**fields | change)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"layer": 0, "gain": 1, "gian": 1, "status": "ok"}, r"Undeclared columns: \['gian'\]"),
        ({"layer": 0, "status": "ok"}, r"Missing columns: \['gain'\]"),
    ],
)
def test_a_table_is_checked_when_it_is_written(row, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        Job(tmp_path, "stage").save_table(TABLE, pd.DataFrame([row]))
    assert not (tmp_path / "stage").exists()


def test_rows_without_an_estimate_need_not_have_its_columns(tmp_path):
    Job(tmp_path, "stage").save_table(TABLE, pd.DataFrame([{"status": "too few rows"}]))
    assert len(pd.read_parquet(tmp_path / "stage/gains.parquet")) == 1


def test_a_job_that_forgets_a_table_fails(tmp_path, monkeypatch, capsys):
    spec = ControlsSpec(layers=[1], primary="prompt_end", seed=0, examples=ROWS, store=ROWS)
    plan = Plan(str(tmp_path))
    stage = plan.add(spec, ["model", "data"]).stage
    plan.save()
    monkeypatch.setattr(controls, "run", lambda job, spec: None)
    assert run_job(plan.work, stage, "", 1, "controls", Path(tmp_path, "log")) == 1
    assert "did not save its piece of the table 'summary'" in capsys.readouterr().err
