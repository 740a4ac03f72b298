"""Tells apart the studies that share a results folder, and records the stored work of each."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from beliefprobe.core.atomic import read_json_if_whole, write_json
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.keys import digest

STUDIES = "studies"


@dataclass(frozen=True)
class StudyName:
    """A study's config files and `--config` values."""

    files: list[str]
    """Relative to the results folder, so that moving or copying both changes nothing."""
    overrides: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: Plan, files: Sequence[Path], overrides: Mapping[str, Any]) -> "StudyName":
        """Names the study that these files and values configure."""
        results = Path(plan.results).resolve()
        relative = [os.path.relpath(Path(file).resolve(), results) for file in files]
        return cls(relative, json.loads(json.dumps(dict(overrides), default=str)))

    @property
    def key(self) -> str:
        return digest(asdict(self))

    def paths(self, plan: Plan) -> list[Path]:
        """Returns where its config files are now."""
        return [(Path(plan.results).resolve() / file).resolve() for file in self.files]

    def describe(self, plan: Plan) -> str:
        """Returns its name as it is typed on a command line."""
        values = [f"--config {key}={value}" for key, value in self.overrides.items()]
        return " ".join([*map(os.path.relpath, self.paths(plan)), *values])


def record_use(plan: Plan, name: StudyName, saved_plan: Path) -> None:
    """Notes which stored work this study uses, so that `prune` keeps it."""
    places = [[str(path), os.path.relpath(path)] for path in name.paths(plan)]
    uses = [*plan.specs, *plan.kept, str(saved_plan.parent.relative_to(plan.work))]
    record = asdict(name) | {"places": places, "uses": uses}
    write_json(plan.work / STUDIES / f"{name.key}.json", record)


def other_studies(plan: Plan, name: StudyName) -> dict[Path, tuple[StudyName, list[str]]]:
    """Returns, by its record, each other study and the folders that its last run used.

    One is left out only if its config file is seen to be deleted, not merely out of sight.
    """
    found = {}
    for path in sorted((plan.work / STUDIES).glob("[!.]*.json")):
        if record := read_json_if_whole(path):
            other = StudyName(record["files"], record.get("overrides", {}))
            files = other.paths(plan)
            is_this = (files, other.overrides) == (name.paths(plan), name.overrides)
            places = record.get("places") or [[]] * len(files)
            if not is_this and not any(map(_is_deleted, files, places)):
                found[path] = other, record["uses"]
    return found


def _is_deleted(file: Path, other_places: list[str]) -> bool:
    """The study's folder or the results may have moved, so the file is sought relative to each."""
    return file.parent.is_dir() and not any(map(os.path.exists, [str(file), *other_places]))
