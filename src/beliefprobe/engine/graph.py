"""The plan of a study: keyed stages, the jobs that fill them, and what is published."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from beliefprobe.core.atomic import read_json, read_json_if_whole, write_json
from beliefprobe.engine.keys import code_digest, digest
from beliefprobe.engine.user_code import GRADING_LIBRARIES, UserCode, package_versions

WORK = ".work"


@dataclass(frozen=True)
class Resources:
    threads: int = 1
    mem_mb: int = 2000
    minutes: int = 10
    gpus: int = 0
    own_process: bool = False


@dataclass(frozen=True)
class Task:
    """One Snakemake job. Its only declared output is a marker; results lie in its stage's folder.

    So Snakemake, which deletes a failed job's or group's outputs, never deletes finished work.
    """

    rule: str
    stage: str
    part: str
    after: list[str]
    needs: Resources


@dataclass(frozen=True)
class Artifact:
    """A stage's folder, and the markers that say when it is complete."""

    stage: str
    markers: tuple[str, ...] = ()


@dataclass
class Plan:
    results: str
    specs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By stage, which is `<name>/<key>` and its folder under the work folder."""
    tasks: dict[str, Task] = field(default_factory=dict)
    """By marker."""
    published: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    """For each path under `results`, its source and the markers that it waits for."""
    targets: dict[str, list[str]] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    """Folders that the study uses but no job fills."""
    machine: dict[str, Any] = field(default_factory=dict)
    study: str = ""
    """The key of the study's name, once a run has started."""
    sheets_read: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each published sheet whose typed labels the run has put in a safe place."""

    @property
    def work(self) -> Path:
        return Path(self.results) / WORK

    def stage(
        self,
        name: str,
        module: str,
        settings: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        also: Iterable[str | None] = (),
        scripts: Iterable[str | None] = (),
    ) -> str:
        """Adds a stage that `module.run` fills.

        `also` are modules that it loads by name, and `scripts` are users' `file.py:name` or
        `package.module:name`.
        """
        modules = [f"beliefprobe.{module}", *filter(None, also)]
        user_code = UserCode.of(filter(None, scripts))
        libraries = {name for module in modules for name in GRADING_LIBRARIES.get(module, [])}
        spec = {
            "modules": modules,
            "imported": sorted(user_code.modules),
            "code": code_digest([*modules, *user_code.modules]),
            "scripts": user_code.files,
            "packages": package_versions(user_code.packages | libraries),
            "settings": dict(settings or {}),
            "inputs": _folders(inputs or {}),
        }
        stage = f"{name}/{digest(spec)}"
        self.specs[stage] = spec
        return stage

    def step(
        self,
        rule: str,
        names: Sequence[str],
        settings: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        needs: Resources | None = None,
        parts: Iterable[str] | None = None,
        module: str | None = None,
        **code: Any,
    ) -> Artifact:
        """Adds a stage named after its rule, with a job for each of its `parts` or one for all."""
        stage = self.stage(rule, module or _shared_module(rule), settings, inputs, **code)
        waits = [marker for product in _products(inputs or {}) for marker in product.markers]
        markers = []
        for part in parts or [""]:
            markers.append(marker(rule, stage.partition("/")[2], *names, part))
            self.tasks[markers[-1]] = Task(rule, stage, part, waits, needs or Resources())
        return Artifact(stage, tuple(markers))

    def publish(self, path: str, product: Artifact, name: str, *targets: str) -> None:
        self.published[path] = (f"{product.stage}/{name}", list(product.markers))
        for target in targets or ("all",):
            self.targets.setdefault(target, []).append(path)

    def withdraw(self, path: str) -> None:
        self.targets = {
            name: [p for p in paths if p != path] for name, paths in self.targets.items()
        }

    def save(self) -> Path:
        """Writes all that jobs read in place of the config, which may be edited meanwhile."""
        for stage, spec in self.specs.items():
            if read_json_if_whole(path := self.work / stage / "spec.json") is None:
                write_json(path, spec)
        tasks = {
            name: vars(task) | {"needs": vars(task.needs)} for name, task in self.tasks.items()
        }
        content = vars(self) | {"specs": {}, "tasks": tasks}
        path = self.work / "plan" / digest(content) / "plan.json"
        write_json(path, content)
        return path

    @classmethod
    def load(cls, path: Path) -> "Plan":
        content = read_json(path)
        tasks = {
            name: Task(**task | {"needs": Resources(**task["needs"])})
            for name, task in content["tasks"].items()
        }
        return cls(**content | {"tasks": tasks})


def marker(rule: str, key: str, *names: str) -> str:
    return "/".join([rule, key, "jobs", *filter(None, names)]) + ".done"


def _folders(inputs: Any) -> Any:
    if isinstance(inputs, Mapping):
        return {name: _folders(each) for name, each in inputs.items() if each is not None}
    return inputs.stage if isinstance(inputs, Artifact) else [_folders(each) for each in inputs]


def _products(inputs: Any) -> list[Artifact]:
    if isinstance(inputs, Artifact):
        return [inputs]
    members = inputs.values() if isinstance(inputs, Mapping) else inputs
    return [product for each in members if each is not None for product in _products(each)]


def _shared_module(rule: str) -> str:
    package = "report.jobs" if rule in ("tables", "claims", "figures", "report") else "pipeline"
    return f"{package}.{rule}"
