import pytest
import transformers as hf
import yaml
from studies import REPOSITORY, Study, claims, job_counts

from beliefprobe.study.config import read_study

PAPERS = REPOSITORY / "config/papers"
DEPTHS = {"gemma3_4b": 34, "llama3_8b": 32, "mistral_24b": 40}


@pytest.mark.parametrize("file", sorted(PAPERS.glob("*.yaml")), ids=lambda file: file.name)
def test_each_config_is_valid(file):
    assert read_study(yaml.safe_load(file.read_text())).models


def dry_run(name, folder):
    """With a config.json alone for each model, and local rows in place of the hub's."""
    config = yaml.safe_load((PAPERS / f"{name}.yaml").read_text())
    for model, settings in config["models"].items():
        hf.LlamaConfig(num_hidden_layers=DEPTHS.get(model, 28)).save_pretrained(folder / model)
        settings["source"] = model
    claims().assign(tone=range(120), source=list("abc") * 40).to_csv(folder / "rows.csv")
    for dataset, settings in read_study(config).datasets.items():
        own = {"prompt": "question", "response": "answer", "correct": "is_true"}
        if "score" in settings.roles:
            own = {"prompt": "question", "score": "tone", "group": "source"}
        if settings.generates:
            config["datasets"][dataset] = {"synthetic": "sums", "limit": 500}
        elif not settings.combine:
            config["datasets"][dataset] = {"path": "rows.csv", "columns": own}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return job_counts(Study(folder).run("--dry-run", "--configfile", "study.yaml"))


def test_the_first_papers_grid_lists_every_job_in_few_submissions(tmp_path):
    jobs = dry_run("competence", tmp_path)
    assert jobs["probe"] == sum(DEPTHS.values()) * 7 * 4
    assert jobs["select"] <= 100


@pytest.mark.parametrize("name", ["manifold", "assertiveness"])
def test_the_other_papers_dry_run(name, tmp_path):
    assert dry_run(name, tmp_path)["report"] == 1
