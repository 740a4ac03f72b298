"""Runs one job from its spec: what it may read and write, its log, and its progress."""

import importlib
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from beliefprobe.core.atomic import link, read_json, read_json_if_whole, write_json, writing
from beliefprobe.core.errors import InputError
from beliefprobe.engine import receipts
from beliefprobe.engine.keys import code_digest, digest
from beliefprobe.engine.user_code import changed_files, package_versions

if TYPE_CHECKING:
    import pandas as pd

Item = TypeVar("Item")
SECONDS_BETWEEN_LOGGED_UPDATES = 15


@dataclass(frozen=True)
class Job:
    work: Path
    stage: str
    spec: dict[str, Any]
    part: str = ""
    threads: int = 1
    label: str = ""
    log: TextIO | None = None
    busy: list[float] = field(default_factory=list)
    """Seconds in each loop that showed progress: the work itself, without imports and loading."""
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, work: Path, stage: str, **details: Any) -> "Job":
        return cls(work, stage, read_json(work / stage / "spec.json"), **details)

    @property
    def folder(self) -> Path:
        return self.work / self.stage

    @property
    def settings(self) -> dict[str, Any]:
        return self.spec["settings"]

    @property
    def inputs(self) -> dict[str, Any]:
        """The upstream stages' folders."""
        return self._located(self.spec["inputs"])

    def save(self, name: str, table: "pd.DataFrame") -> None:
        with writing(self.folder / f"{name}.parquet") as draft:
            table.to_parquet(draft, index=False)

    def note(self, message: str) -> None:
        if self.log:
            print(f"{time.strftime('%H:%M:%S')} {message}", file=self.log, flush=True)

    def record(self, **facts: Any) -> None:
        """Keeps small facts about how the job ran, as JSON values, for `provenance.json`."""
        self.facts.update(facts)
        self.note(", ".join(f"{name}: {value}" for name, value in facts.items()))

    def say(self, message: str) -> None:
        self.note(message)
        sys.stderr.write(f"[{self.label}] {message}\n")

    def progress(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        from tqdm import tqdm

        began = logged = time.monotonic()
        # Without a terminal there is no bar, and updates are printed as lines.
        tell = self.note if sys.stderr.isatty() else self.say
        for done, item in enumerate(tqdm(items, self.label, total, leave=False, disable=None), 1):
            yield item
            if time.monotonic() - logged > SECONDS_BETWEEN_LOGGED_UPDATES:
                logged = time.monotonic()
                tell(f"{done} of {total} after {logged - began:.0f} s")
        self.busy.append(time.monotonic() - began)

    def finish(self, began: float | None = None) -> None:
        receipts.write_receipt(
            self.folder,
            self.part,
            busy_seconds=sum(self.busy),
            began=began,
            ended=time.time(),
            facts=self.facts,
            made_from=origin_of(self.work, self.spec),
        )

    def _located(self, inputs: Any) -> Any:
        if isinstance(inputs, dict):
            return {name: self._located(each) for name, each in inputs.items()}
        return self.work / inputs if isinstance(inputs, str) else list(map(self._located, inputs))


def is_finished(work: Path, stage: str, part: str = "") -> bool:
    return _flag(work, stage, part).exists()


def is_up_to_date(work: Path, stage: str, part: str) -> bool:
    """Whether the job is finished, from its inputs as they are now."""
    receipt = read_json_if_whole(_flag(work, stage, part)) or {}
    return receipt.get("made_from") == origin_of(work, Job.of(work, stage).spec)


def input_stages(spec: dict[str, Any]) -> list[str]:
    def flat(inputs: Any) -> list[str]:
        members = inputs.values() if isinstance(inputs, dict) else inputs
        return [inputs] if isinstance(inputs, str) else [s for m in members for s in flat(m)]

    return flat(spec["inputs"])


def origin_of(work: Path, spec: dict[str, Any]) -> str:
    """Digests the content of a stage's inputs, which a forced or repeated job may have changed."""
    # A folder of rows is named by its content already.
    stages = sorted(stage for stage in input_stages(spec) if not stage.startswith("rows/"))
    return digest([receipts.content_digest(work / stage) for stage in stages])


def outcome(work: Path, stage: str, part: str) -> dict[str, Any]:
    """Returns the job's status, and the facts that it recorded."""
    if receipt := read_json_if_whole(_flag(work, stage, part)):
        return {"status": "finished"} | receipt.get("facts", {})
    return read_json_if_whole(_failure(work, stage, part)) or {"status": "unfinished"}


def busy_seconds(work: Path, stage: str, part: str) -> float:
    return read_json(_flag(work, stage, part))["busy_seconds"]


def log_history(work: Path, stage: str, part: str) -> Path:
    """Snakemake deletes a log before each attempt, and with it the reason for the last failure."""
    return work / stage / "logs" / f"{part or 'whole'}.log"


def run_job(work: Path, stage: str, part: str, threads: int, label: str, log: Path) -> int:
    """The exit status."""
    history = log_history(work, stage, part)
    history.parent.mkdir(exist_ok=True)
    with history.open("a", encoding="utf-8") as file:
        link(history, log)
        job = Job.of(work, stage, part=part, threads=threads, label=label, log=file)
        try:
            job.note(f"Started, into {job.folder}")
            _failure(work, stage, part).unlink(missing_ok=True)
            _check_code(job.spec)
            receipts.begin(job.folder, origin_of(work, job.spec))
            module, *_ = map(importlib.import_module, job.spec["modules"])
            began = time.time()
            module.run(job)
            _check_code(job.spec)
            job.finish(began)
            job.note("Finished")
        except Exception as error:
            expected = isinstance(error, InputError | OSError)
            reason = str(error) if expected else f"{type(error).__name__}: {error} (see {log})"
            sys.stderr.write(f"[{label}] Error: {reason}\n")
            job.note(reason if expected else traceback.format_exc())
            with suppress(OSError):
                failure = {"status": "failed", "error": reason} | job.facts
                write_json(_failure(work, stage, part), failure)
            return 1
    return 0


def _flag(work: Path, stage: str, part: str) -> Path:
    return receipts.receipt_path(work / stage, part)


def _failure(work: Path, stage: str, part: str) -> Path:
    return log_history(work, stage, part).with_suffix(".json")


def _check_code(spec: dict[str, Any]) -> None:
    """A result must come from the code that its key names."""
    versions = package_versions(spec["packages"])
    changed = [name for name, version in versions.items() if version != spec["packages"][name]]
    changed += changed_files(spec["scripts"])
    if code_digest([*spec["modules"], *spec["imported"]]) != spec["code"]:
        changed.append("beliefprobe")
    if changed:
        raise InputError(f"{changed[0]} changed during the run. Start the run again.")
