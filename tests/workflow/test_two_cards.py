"""A study with every experiment, under a real Slurm without a network, on stand-in cards."""

import json
import shutil
from fnmatch import fnmatch

import numpy as np
import pandas as pd
import pytest
import rule_graph
import scored_data
import standin_gpus
import zarr
from studies import CONFIG, Study

from beliefprobe.engine.receipts import result_files
from beliefprobe.pipeline.specs import ModelSpec
from beliefprobe.study.config import KNOWN

COMMIT = "0123456789abcdef" * 2 + "01234567"
EVERY_EXPERIMENT = {
    "models": {"tiny": {"source": "lab/tiny", "dtype": "float32"}},
    "datasets": {
        "sums": CONFIG["datasets"]["sums"] | {"max_new_tokens": 40},
        "claims": CONFIG["datasets"]["claims"],
        "tone": {
            "path": "tone.csv",
            "columns": {"prompt": "text", "score": "tone", "group": "site"},
        },
    },
    "shards": 1,
    "layers": [1, 2],
    "probes": {
        "logistic": {"C": 1, "positions": "primary"},
        "mlp": {"units": 8, "rate": 0.01, "epochs": 2, "layers": [2], "gpu": True},
    },
    "experiments": [experiment.name for experiment in KNOWN if not experiment.always],
    "steering": {
        "problems": 12,
        "directions": ["logistic"],
        "controls": 1,
        "alphas": [5],
        "flip": ["last_prompt"],
    },
    "erasure": {"datasets": ["sums"], "problems": 12, "controls": 1, "planted": 1},
    "geometry": {"traced": 40},
    "transfer": {"given": {"sums": "claims"}},
    "baselines": {
        "datasets": ["sums"],
        "rows": 60,
        "reread": 60,
        "sampled": 30,
        "samples": 2,
        "labels": [25],
        "draws": 2,
    },
    "finetune": {"epochs": 1, "layer": 2, "learning_rate": 0.003},
    "components": {"high": 30, "shuffles": 99, "controls": 2},
}
# Figures are drawn from the tables alone, and would take a fifth of the time.
TARGETS = [
    f"results/tables/{name}.csv"
    for name in {"claims", *(table.name for known in KNOWN for table in known.tables)}
] + [
    f"results/tiny/{dataset}/{file}"
    for dataset in EVERY_EXPERIMENT["datasets"]
    for file in ("examples.parquet", "activations.zarr/zarr.json")
]
# Rounding may swap two rows whose scores nearly tie, which moves an AUC a little.
TOLERANCE = 0.02
# These turn any rounding error into another result: the layouts, the outlier factor of rows with
# nearly equal states, and a linear classifier of sources once their means are removed.
CHAOTIC = {
    "embedding": "method in ['t-SNE', 'UMAP']",
    "neighbours": "method in ['t-SNE', 'UMAP']",
    "baselines": "method == 'outlier_factor'",
    "claims": "claim in ['A5.clusters', 'B2.unsupervised']",
    "source_decodability": "reader == 'linear' and removal == 'after'",
}
# The tiny model's 115 kB of weights fit in three quarters of the first, and not of the second.
GPU_MEMORY_GB = {1: "0.0002", 2: "0.0001"}


def downloaded(folder):
    """Makes the study, with its model in the hub's cache as a download leaves it."""
    study = Study.create(folder, **EVERY_EXPERIMENT)
    scored_data.texts().to_csv(folder / "tone.csv", index=False)
    repository = folder / "hub" / "models--lab--tiny"
    shutil.move(folder / "model", repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    return study, {"HF_HUB_CACHE": str(folder / "hub")}


@pytest.fixture(scope="session")
def on_the_cpu(once):
    def run(folder):
        study, cache = downloaded(folder)
        return study.run(*TARGETS, environment=cache | {"HF_HUB_OFFLINE": "1"})

    return once("every_experiment", run)


def steady_part(study, name):
    table = study.table(name)
    if name == "cluster_map":
        return table.drop(columns=["x", "y"])
    return table.query(f"not ({CHAOTIC[name]})") if name in CHAOTIC else table


def assert_same_results(study, reference):
    for dataset in EVERY_EXPERIMENT["datasets"]:
        found, wanted = (run.results / "tiny" / dataset for run in (study, reference))
        tokens = [pd.read_parquet(path / "examples.parquet").token_ids for path in (found, wanted)]
        pd.testing.assert_series_equal(*tokens)
        states = [zarr.open(path / "activations.zarr")["prompt_mean"] for path in (found, wanted)]
        np.testing.assert_allclose(states[0][:], states[1][:], atol=1e-3)
    assert study.tables().keys() == reference.tables().keys()
    for name in (file.removesuffix(".csv") for file in study.tables()):
        found, wanted = steady_part(study, name), steady_part(reference, name)
        pd.testing.assert_frame_equal(found, wanted, rtol=TOLERANCE, atol=TOLERANCE, obj=name)


def model_specs(base):
    for spec in base.__subclasses__():
        yield from [spec] if "rule" in vars(spec) else model_specs(spec)


def test_each_rule_makes_the_files_that_it_says(on_the_cpu):
    rules = [
        rule for file in rule_graph.FILES if file.exists() for rule in rule_graph.read_rules(file)
    ]
    assert len(rules) > 35
    for rule in rules:
        for stage in (on_the_cpu.results / ".work").glob(f"{rule.name}/*"):
            for name in {file.split("/")[0] for file in result_files(stage)}:
                assert any(fnmatch(name, made.rstrip("/")) for made in rule.makes), (
                    rule.name,
                    name,
                )


@pytest.mark.parametrize("cards", [1, 2])
def test_one_card_and_two_cards_give_the_cpus_tables(cards, cluster, on_the_cpu, tmp_path):
    study, cache = downloaded(tmp_path / "study")
    cluster.write_profile(study.folder, {"gpu_memory_gb": GPU_MEMORY_GB[cards]}, retries=0, cores=1)
    environment = cache | standin_gpus.environment()
    study.run(
        *TARGETS, "--profile", "profiles/slurm", before=cluster.inside, environment=environment
    )

    jobs = json.loads((study.results / "provenance.json").read_text())["jobs"]
    on_the_model = [job for job in jobs if "path" in job]
    assert {job["rule"] for job in on_the_model} == {spec.rule for spec in model_specs(ModelSpec)}
    for job in on_the_model:
        assert (job["path"], job["devices"]) == ("fast", [f"cuda:{n}" for n in range(cards)]), job
    assert "the model itself on cuda" in study.logs("generate")
    assert_same_results(study, on_the_cpu)
