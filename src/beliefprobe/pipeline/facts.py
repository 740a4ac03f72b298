"""What planning must know of each model and data set; looked up once, then read from disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.config.model import ModelSettings
from beliefprobe.config.study import BaseStudy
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
    """The size of a data set, and where its rows are kept."""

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
    """What is known of a study's models and data sets, by name."""

    models: dict[str, ModelFacts]
    datasets: dict[str, DataFacts]
    folders: list[str]
    typed_labels: dict[str, dict[str, int]]
    """For a data set, the labels typed into `to_label.csv`, by the key of their row."""

    def folders_in_use(self) -> list[str]:
        """Returns the folders under the work folder that these facts stand on."""
        models = [f"model/{model.identity}" for model in self.models.values()]
        rows = [folder for data in self.datasets.values() for folder in (data.texts, data.table)]
        return [*self.folders, *models, *rows]


def resolve(study: BaseStudy, work: Path) -> Facts:
    """Returns the facts, and first looks up in another process those that are not on disk."""
    plain = {name: data for name, data in study.datasets.items() if not data.combine}
    datasets = {name: _ask_data(name, data, study.seed) for name, data in plain.items()}
    models = {name: _ask_model(name, model, study.results) for name, model in study.models.items()}
    steps = [*datasets.values(), *models.values()]

    def answer(step: PreflightStep) -> Path:
        return work / step[1]["folder"] / "facts.json"

    def known(step: PreflightStep) -> bool:
        facts = read_json_if_whole(answer(step))
        return bool(facts) and all(
            is_intact(work / facts[key]) for key in ("texts", "table") if key in facts
        )

    run_preflight(work, [step for step in steps if not known(step)])
    data = {name: DataFacts(**read_json(answer(step))) for name, step in datasets.items()}
    tables = {name: work / data[name].table / "rows.parquet" for name in data}
    return Facts(
        {name: ModelFacts(**read_json(answer(step))) for name, step in models.items()},
        data,
        [step[1]["folder"] for step in steps],
        typed_labels(study, tables),
    )


def _ask_data(name: str, settings: DatasetSettings, seed: int) -> PreflightStep:
    module = "beliefprobe.pipeline.rows"
    try:
        files = {str(path): file_digest(path.expanduser()) for path in settings.files}
    except InputError as error:
        raise InputError(f"datasets.{name}.path: {error}") from None
    key = digest([settings.row_settings(), files, seed, code_digest([module])])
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
    fingerprint, base = folder.is_dir() and folder_fingerprint(folder), base_of(folder)
    return [fingerprint, _fingerprints(Path(base.source))] if base else fingerprint
