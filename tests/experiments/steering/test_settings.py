import numpy as np
import pytest
import tiny
from safetensors.numpy import save_file

from beliefprobe.core.errors import InputError


def vector(**changes):
    return {"vectors": {"tiny": {"path": "push.safetensors", "layer": 2} | changes}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": [1]}, "steering: unknown key 'alpha'. Did you mean 'alphas'"),
        ({"directions": ["svc"]}, "steering.directions: 'svc' is not usable"),
        ({"alphas": [0], "flip": []}, "steering: `alphas` has no strength"),
        ({"datasets": ["sum"]}, "steering.datasets: unknown data set 'sum'. Did you mean 'sums'"),
        ({"direction_from": {"sums": "other"}}, "steering.direction_from.sums: unknown data set"),
        ({"vectors": {"tin": {"path": "x", "layer": 0}}}, "steering.vectors: unknown model 'tin'"),
        (vector(path="missing"), "steering.vectors.tiny.path: .*No such file"),
        (vector(path="grader.py"), "steering.vectors.tiny.path: not a readable safetensors"),
        (vector(layer=7), "steering.vectors.tiny.layer: layer 7 is out of range"),
        (vector(layer=1), "steering.vectors.tiny.layer: add 1 to `layers`"),
        (vector(tensor="pus"), "steering.vectors.tiny.tensor: .*Did you mean 'push'"),
    ],
)
def test_a_mistake_names_its_key(replan, settings, message):
    with pytest.raises(InputError, match=message):
        replan(steering=settings)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones(5), r"shape \(5,\), not \(32,\)"),
        (np.zeros(tiny.WIDTH), "not all zero"),
        (np.full(tiny.WIDTH, np.nan), "must be finite"),
        (np.ones(tiny.WIDTH, int), "Save it as float32"),
    ],
)
def test_an_unusable_vector_is_refused(replan, tmp_path, values, message):
    save_file({"mine": values}, tmp_path / "mine.safetensors")
    with pytest.raises(InputError, match=message):
        replan(steering=vector(path=tmp_path / "mine.safetensors"))


def test_given_answers_are_erased_but_never_steered(replan):
    columns = {"prompt": "question", "response": "answer", "correct": "is_true"}
    datasets = {"claims": {"path": "claims.csv", "columns": columns}}
    plan = replan(datasets=datasets, steering={}, experiments=None)
    rules = {task.rule for task in plan.tasks.values()}
    assert "erase" in rules
    assert "steer" not in rules
    with pytest.raises(InputError, match="'claims' is not a set of problems"):
        replan(datasets=datasets, steering={"datasets": ["claims"]})


def test_another_margin_costs_no_model_time(replan):
    first, second = (replan(steering={"margin": margin}).specs for margin in (0.05, 0.1))
    changed = {stage.partition("/")[0] for stage in second.keys() - first.keys()}
    assert changed == {"effects", "tables", "claims", "figures", "report"}
