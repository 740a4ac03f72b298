import http.server
import threading

import huggingface_hub
import pytest
from studies import CONFIG, Study, claims

from beliefprobe.core.errors import InputError
from beliefprobe.engine.machine import Machine
from beliefprobe.lm import source
from beliefprobe.lm.describe import describe
from beliefprobe.study.config import read_study
from beliefprobe.study.plan import plan_study
from beliefprobe.study.start import lock, prepare

CLAIMS = CONFIG["datasets"]["claims"]


def claims_with(**changes):
    return {"datasets": {"claims": CLAIMS | changes}}


MISTAKES = [
    ({"layer": [1]}, "unknown key 'layer'. Did you mean 'layers'"),
    ({"models": {"m": {"source": "model", "dtpe": "float32"}}}, "models.m: unknown key 'dtpe'"),
    ({"models": {"m": {}}}, "`models.m.source` is required"),
    ({"models": {"a/b": {"source": "model"}}}, "'a/b' names a folder"),
    ({"models": {"m": {"source": "./nowhere"}}}, "neither a local folder nor a hub model"),
    ({"models": {"m": {"source": "config"}}}, "has no config.json"),
    ({"layers": [0, 3]}, "layers: layer 3 is out of range.*0 to 2"),
    ({"layers": "last"}, "layers: 'last' is not usable"),
    ({"probes": ["logistc"]}, "Did you mean 'logistic'"),
    ({"probes": {"logistic": {"c": [1]}}}, "unknown key 'c'. Did you mean 'C'"),
    ({"probes": {"logistic": {"C": [-1]}}}, "logistic.C: -1 should be a positive number"),
    ({"probes": {"svc": {"layers": [9]}}}, "probes.svc.layers: layer 9 is out of range"),
    ({"probes": {"svc": {"positions": "promt_end"}}}, "Did you mean 'prompt_end'"),
    ({"probes": {"p": {"class": "mine.py:Min"}}}, "defines no 'Min'. Did you mean 'Mine'"),
    ({"probes": {"p": {"class": "mine.py:Mine", "grid": {"rank": 2}}}}, "cannot be built.*rank"),
    ({"experiments": ["telepathy"]}, "unknown experiment 'telepathy'"),
    (claims_with(path="claim.csv"), "datasets.claims.path: claim.csv: No such file"),
    (claims_with(columns=CLAIMS["columns"] | {"prompt": "query"}), "claims.csv.*'query'"),
    (claims_with(system="x" * 500), r"claims.csv, row 2 has 5\d\d tokens.*holds 512.*too_long"),
    (claims_with(system="x" * 500, too_long="skip"), "every row is longer"),
    (
        {"datasets": {"pool": {"combine": ["claim", "x"]}, "claims": CLAIMS}},
        "Did you mean 'claims'",
    ),
    ({"datasets": {"s": {"synthetic": "sums", "samples": 2}}}, "models.tiny a `sampling`"),
]


@pytest.mark.parametrize(("changes", "message"), MISTAKES, ids=[m[:30] for _, m in MISTAKES])
def test_a_mistake_is_named_before_any_job(changes, message, here):
    with pytest.raises(InputError, match=message):
        prepare(plan_study(read_study(CONFIG | changes), Machine()))


def test_values_that_arrive_as_text_keep_their_meaning():
    model = {"source": "m", "chat_template_kwargs": {"enable_thinking": "False"}}
    changes = {"models": {"m": model}, "layers": ["0"], "probes": {"svc": {"C": "1e-3"}}}
    study = read_study(CONFIG | changes)
    assert study.models["m"].chat_template_kwargs == {"enable_thinking": False}
    assert (study.layers, study.probes["svc"].grid) == ([0], {"C": [0.001]})


@pytest.mark.parametrize(
    ("code", "message"), [("GatedRepo", "is gated.*hf auth login"), ("RepoNotFound", "spelling")]
)
def test_a_gated_or_unknown_model(code, message, tmp_path, monkeypatch):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(401)
            self.send_header("X-Error-Code", code)
            self.end_headers()

    server = http.server.HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    download = huggingface_hub.hf_hub_download
    local = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path}
    monkeypatch.setattr(source.hub, "hf_hub_download", lambda *a, **k: download(*a, **k, **local))
    with pytest.raises(InputError, match=message):
        describe("someone/model", None)
    server.shutdown()


def test_two_runs_never_share_a_results_folder(tmp_path):
    lock(tmp_path / ".work")
    with pytest.raises(InputError, match="Another run"):
        lock(tmp_path / ".work")


@pytest.mark.parametrize("fault", ["key", "column", "length"])
def test_snakemake_prints_one_message_and_no_traceback(fault, tmp_path):
    study = Study.create(tmp_path, **({"sead": 1} if fault == "key" else claims_with()))
    table = claims()
    table.loc[7, "answer"] = "x" * 600
    table.rename(columns={"answer": "reply"} if fault == "column" else {}).to_csv(
        tmp_path / "claims.csv", index=False
    )
    output = study.run(succeeds=False)
    assert output.count("Error") == 1
    assert {"key": "'seed'", "column": "'answer'", "length": "row 9"}[fault] in output
    assert "Traceback" not in output
    assert 'File "' not in output
    assert not (study.results / "logs").exists()
