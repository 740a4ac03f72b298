"""The plan of a study: keyed stages, the jobs that fill them, and what is published."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from beliefprobe.core.atomic import read_json, read_json_if_whole, write_json
from beliefprobe.engine.keys import code_digest, digest
from beliefprobe.engine.spec import Artifact, Spec
from beliefprobe.engine.user_code import GRADING_LIBRARIES, UserCode, package_versions

WORK, STAGE_FILE = ".work", "spec.json"


@dataclass(frozen=True)
class Resources:
    """What one job asks of the machine."""

    threads: int = 1
    mem_mb: int = 2000
    minutes: int = 10
    gpus: int = 0
    own_process: bool = False

    def plus(self, mem_mb: float = 0, minutes: int = 0) -> "Resources":
        """Returns these with more memory and time."""
        return replace(self, mem_mb=self.mem_mb + int(mem_mb), minutes=self.minutes + minutes)


@dataclass(frozen=True)
class Task:
    """One Snakemake job. Its only declared output is a marker; results lie in its stage's folder.

    So Snakemake, which deletes a failed job's or group's outputs, never deletes finished work.
    """

    rule: str
    stage: str
    part: str
    after: dict[str, list[str]]
    """For each input of its spec, the markers that it waits for."""
    resources: Resources


class StageRecord(TypedDict):
    """What is saved in a stage's folder, for its jobs and for later runs."""

    rule: str
    fields: dict[str, Any]
    """The spec's, as JSON."""
    inputs: list[str]
    code: str
    scripts: dict[str, str]
    packages: dict[str, str | None]
    # These two only say where the code is, so moving a module does not change the key.
    spec_class: NotRequired[str]
    modules: NotRequired[list[str]]


@dataclass
class Plan:
    """Every job of a study. Jobs load a saved copy of it, which has no `specs` or `stages`."""

    results: str
    specs: dict[str, Spec] = field(default_factory=dict)
    """By stage, each after its inputs."""
    stages: dict[str, StageRecord] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    """By marker."""
    published: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    """For each path under `results`, its source and the markers that it waits for."""
    precious: list[str] = field(default_factory=list)
    """Published folders that users deploy, so that a run never deletes an earlier one."""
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

    def add(
        self,
        spec: Spec,
        names: Sequence[str],
        resources: Resources | None = None,
        parts: Iterable[str] = ("",),
    ) -> Artifact:
        """Adds a stage, with a job for each of its `parts`, and returns what it will make.

        `names` and then the part are the values of the rule's wildcards. An equal spec is the same
        stage, so whoever needs a stage may add it.
        """
        stage = self._add_stage(spec)
        after = {
            name: [marker for artifact in artifacts for marker in artifact.markers]
            for name, artifacts in spec.inputs().items()
        }
        tasks = {
            marker(stage, *names, part): Task(
                spec.rule, stage, part, after, resources or Resources()
            )
            for part in parts
        }
        self.tasks |= tasks
        return Artifact(stage, tuple(tasks), self.work)

    def publish(
        self, path: str, artifact: Artifact, name: str, target: str = "all", precious: bool = False
    ) -> None:
        """Has the artifact's file `name` copied to `path` under `results`, as part of `target`.

        A `precious` file stands for its whole folder, as do `zarr.json` and `index.json`.
        """
        self.precious += [path] * precious
        self.published[path] = (f"{artifact.stage}/{name}", list(artifact.markers))
        self.targets.setdefault(target, []).append(path)

    def withdraw(self, path: str) -> None:
        """Takes a path out of all targets."""
        for paths in self.targets.values():
            paths[:] = [other for other in paths if other != path]

    def save(self) -> Path:
        """Writes all that jobs read in place of the config, which may be edited meanwhile."""
        for stage, record in self.stages.items():
            if read_json_if_whole(path := self.work / stage / STAGE_FILE) != record:
                write_json(path, record)
        tasks = {
            name: vars(task) | {"resources": vars(task.resources)}
            for name, task in self.tasks.items()
        }
        content = vars(self) | {"specs": {}, "stages": {}, "tasks": tasks}
        path = self.work / "plan" / digest(content) / "plan.json"
        write_json(path, content)
        return path

    @classmethod
    def load(cls, path: Path) -> "Plan":
        """Reads what `save` wrote."""
        content = read_json(path)
        tasks = {
            name: Task(**task | {"resources": Resources(**task["resources"])})
            for name, task in content["tasks"].items()
        }
        return cls(**content | {"tasks": tasks})

    def _add_stage(self, spec: Spec) -> str:
        user_code = UserCode.of(spec.user_code())
        modules = [spec.module(), *spec.loaded_modules(), *sorted(user_code.modules)]
        libraries = {name for module in modules for name in GRADING_LIBRARIES.get(module, [])}
        record = StageRecord(
            rule=spec.rule,
            fields=spec.model_dump(mode="json"),
            inputs=[artifact.stage for group in spec.inputs().values() for artifact in group],
            code=code_digest(modules),
            scripts=user_code.files,
            packages=package_versions(user_code.packages | libraries),
        )
        stage = f"{spec.rule}/{digest(record | {'inputs': sorted(record['inputs'])})}"
        record["spec_class"] = f"{type(spec).__module__}:{type(spec).__name__}"
        record["modules"] = modules
        self.specs[stage], self.stages[stage] = spec, record
        return stage


def marker(stage: str, *names: str) -> str:
    """Returns the path, under the work folder, of the file that says that a job is done."""
    return "/".join([stage, "jobs", *filter(None, names)]) + ".done"
