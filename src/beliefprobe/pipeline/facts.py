"""What planning must know of each model and data set; looked up once, then read from disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.config.model import ModelSettings
from beliefprobe.config.study import Study
from beliefprobe.core.atomic import read_json, read_json_if_whole
from beliefprobe.core.errors import InputError
from beliefprobe.engine.keys import code_digest, digest, file_digest, folder_fingerprint
from beliefprobe.engine.preflight import PreflightStep, run_preflight
from beliefprobe.engine.receipts import is_intact
from beliefprobe.lm.adapter import base_of
from beliefprobe.pipeline.model_facts import ModelFacts
from beliefprobe.pipeline.typed_labels import typed_labels


@dataclass(frozen=True)
class DataFacts:
    rows: int
    groups: int
    characters: int
    texts: str
    """The folder of what the model reads, named by its content: labels are not part of it."""
    table: str
    """The folder of the whole table."""
    files: dict[str, str]
    """The SHA-256 of each."""


@dataclass(frozen=True)
class Facts:
    models: dict[str, ModelFacts]
    datasets: dict[str, DataFacts]
    folders: list[str]
    typed_labels: dict[str, dict[str, int]]
    """For a data set, the labels typed into `to_label.csv`, by the key of their row."""


def resolve(study: Study, work: Path) -> Facts:
    plain = {name: each for name, each in study.datasets.items() if not each.combine}
    datasets = {name: _ask_data(name, each, study.seed) for name, each in plain.items()}
    models = {name: _ask_model(name, each, study.results) for name, each in study.models.items()}
    errands = [*datasets.values(), *models.values()]

    def answer(errand: PreflightStep) -> Path:
        return work / errand[1]["folder"] / "facts.json"

    def known(errand: PreflightStep) -> bool:
        facts = read_json_if_whole(answer(errand))
        return bool(facts) and all(
            is_intact(work / facts[key]) for key in ("texts", "table") if key in facts
        )

    run_preflight(work, [errand for errand in errands if not known(errand)])
    data = {name: DataFacts(**read_json(answer(errand))) for name, errand in datasets.items()}
    tables = {name: work / data[name].table / "rows.parquet" for name in data}
    return Facts(
        {name: ModelFacts(**read_json(answer(errand))) for name, errand in models.items()},
        data,
        [errand[1]["folder"] for errand in errands],
        typed_labels(study, tables),
    )


def _ask_data(name: str, settings: DatasetSettings, seed: int) -> PreflightStep:
    module = "beliefprobe.pipeline.rows"
    try:
        files = {str(path): file_digest(path.expanduser()) for path in settings.files}
    except InputError as error:
        raise InputError(f"datasets.{name}.path: {error}") from None
    key = digest([settings.reading(), files, seed, code_digest([module])])
    arguments: dict[str, Any] = {"name": name, "seed": seed, "files": files}
    given = settings.model_dump(mode="json", exclude_unset=True)
    return f"{module}:resolve", arguments | {"folder": f"resolve/{key}", "settings": given}


def _ask_model(name: str, settings: ModelSettings, results: Path) -> PreflightStep:
    folder = Path(settings.source).expanduser()
    if base_of(folder) and folder.resolve().parent.parent.parent == results.resolve():
        raise InputError(
            f"models.{name}.source: a run replaces or removes what is published in {results}. "
            "Copy the adapter elsewhere, or give this study another `results`."
        )
    source = str(folder) if folder.is_dir() else settings.source
    arguments = {"source": source, "revision": settings.revision}
    # Not keyed by code: an upgrade must not move a hub model to a newer commit.
    key = digest([arguments, _fingerprints(folder)])
    return "beliefprobe.pipeline.weights:resolve", arguments | {"folder": f"resolve/{key}"}


def _fingerprints(folder: Path) -> Any:
    """Of a local model, and of the local models under it if it is an adapter."""
    own, base = folder.is_dir() and folder_fingerprint(folder), base_of(folder)
    return [own, _fingerprints(Path(base.source))] if base else own
