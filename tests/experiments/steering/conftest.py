import pytest
import tiny
from safetensors.torch import save_file
from studies import CONFIG, Study

from beliefprobe.engine.machine import Machine
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study

GRADER = "def grade(response, _):\n    return response[:1] == 'q' or len(response) % 3 == 0\n"
BASE = CONFIG | {
    "datasets": {"sums": CONFIG["datasets"]["sums"] | {"max_new_tokens": 40}},
    "probes": {"centroid": {"k": 2, "positions": "primary"}},
    "experiments": ["steering"],
    "erasure": {"problems": 12, "controls": 1, "planted": 1},
    "steering": {
        "vectors": {"tiny": {"path": "push.safetensors", "layer": tiny.LAYERS - 1}},
        "alphas": [-30, 30],
        "tokens": "last_prompt",
    },
}


@pytest.fixture(scope="session")
def steered(tmp_path_factory):
    """A finished study whose vector makes the answer start with q, which its grader accepts."""
    study = Study.create(tmp_path_factory.mktemp("steered"), **BASE)
    (study.folder / "grader.py").write_text(GRADER)
    head = tiny.reference(study.folder / "model").lm_head.weight.detach()
    push = head[tiny.tokenizer().convert_tokens_to_ids("q")].clone()
    save_file({"push": push}, study.folder / "push.safetensors")
    study.run()
    return study


@pytest.fixture
def replan(steered, monkeypatch):
    """A function from changes of that study's config to their plan."""
    monkeypatch.chdir(steered.folder)
    return lambda **changes: plan_study(read_study(BASE | changes), Machine()).plan
