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

from beliefprobe.core import plugins
from beliefprobe.core.atomic import link, read_json, read_json_if_whole, write_json, writing
from beliefprobe.core.errors import InputError
from beliefprobe.engine import receipts
from beliefprobe.engine.graph import STAGE_FILE, StageRecord
from beliefprobe.engine.keys import code_digest, digest
from beliefprobe.engine.spec import Spec
from beliefprobe.engine.tables import Table
from beliefprobe.engine.user_code import changed_files, package_versions

if TYPE_CHECKING:
    import pandas as pd

Item = TypeVar("Item")
SECONDS_BETWEEN_LOGGED_UPDATES = 15


@dataclass(frozen=True)
class Job:
    """One running job: its folder, its part of the stage, its threads and its log."""

    work: Path
    stage: str
    part: str = ""
    threads: int = 1
    label: str = ""
    log: TextIO | None = None
    busy: list[float] = field(default_factory=list)
    """Seconds in each loop that showed progress: the work itself, without imports and loading."""
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.work / self.stage

    def save(self, name: str, frame: "pd.DataFrame") -> None:
        """Saves a data frame for later jobs, as `<name>.parquet`."""
        with writing(self.folder / f"{name}.parquet") as draft:
            frame.to_parquet(draft, index=False)

    def save_table(self, table: Table, piece: "pd.DataFrame") -> None:
        """Saves this job's rows of a result table, after checking their columns."""
        self.save(table.name, table.checked(piece))

    def note(self, message: str) -> None:
        """Writes a line to the job's log."""
        if self.log:
            print(f"{time.strftime('%H:%M:%S')} {message}", file=self.log, flush=True)

    def record(self, **facts: Any) -> None:
        """Keeps small facts about how the job ran, as JSON values, for `provenance.json`."""
        self.facts.update(facts)
        self.note(", ".join(f"{name}: {value}" for name, value in facts.items()))

    def say(self, message: str) -> None:
        """Writes a line to the job's log and to the terminal."""
        self.note(message)
        sys.stderr.write(f"[{self.label}] {message}\n")

    def progress(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        """Yields the items, and shows how many of `total` are done."""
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
        """Writes the receipt that says that the job is done, and from which inputs."""
        receipts.write_receipt(
            self.folder,
            self.part,
            busy_seconds=sum(self.busy),
            began=began,
            ended=time.time(),
            facts=self.facts,
            made_from=origin_of(self.work, read_record(self.work, self.stage)["inputs"]),
        )


def read_record(work: Path, stage: str) -> StageRecord:
    """Reads what the plan saved of a stage."""
    return read_json(work / stage / STAGE_FILE)


def load_spec(work: Path, stage: str) -> Any:
    """Reads a stage's spec, with its inputs placed in the work folder."""
    record = read_record(work, stage)
    spec_class = plugins.load(record["spec_class"])
    return spec_class.model_validate(record["fields"], context={"work": work})


def is_finished(work: Path, stage: str, part: str = "") -> bool:
    """Whether the job has a receipt."""
    return _receipt(work, stage, part).exists()


def is_up_to_date(work: Path, stage: str, part: str) -> bool:
    """Whether the job is finished, from its inputs as they are now."""
    receipt = read_json_if_whole(_receipt(work, stage, part)) or {}
    return receipt.get("made_from") == origin_of(work, read_record(work, stage)["inputs"])


def origin_of(work: Path, inputs: list[str]) -> str:
    """Digests the content of a stage's inputs, which a forced or repeated job may have changed."""
    # A folder of rows is named by its content already.
    stages = sorted(stage for stage in inputs if not stage.startswith("rows/"))
    return digest([receipts.content_digest(work / stage) for stage in stages])


def outcome(work: Path, stage: str, part: str) -> dict[str, Any]:
    """Returns the job's status, and the facts that it recorded."""
    if receipt := read_json_if_whole(_receipt(work, stage, part)):
        return {"status": "finished"} | receipt.get("facts", {})
    return read_json_if_whole(_failure(work, stage, part)) or {"status": "unfinished"}


def busy_seconds(work: Path, stage: str, part: str) -> float:
    """Returns how long a finished job spent on its work, without imports and loading."""
    return read_json(_receipt(work, stage, part))["busy_seconds"]


def log_history(work: Path, stage: str, part: str) -> Path:
    """Returns the log of all attempts, since Snakemake deletes its own before each."""
    return work / stage / "logs" / f"{part or 'whole'}.log"


def check_job(work: Path, stage: str, label: str) -> None:
    """Calls the `check` of a stage's module, which refuses what its job would fail on."""
    spec = load_spec(work, stage)
    importlib.import_module(spec.module()).check(Job(work, stage, label=label), spec)


def run_job(work: Path, stage: str, part: str, threads: int, label: str, log: Path) -> int:
    """Runs one job with its log, and returns its exit status."""
    history = log_history(work, stage, part)
    history.parent.mkdir(exist_ok=True)
    with history.open("a", encoding="utf-8") as file:
        link(history, log)
        job, record = Job(work, stage, part, threads, label, file), read_record(work, stage)
        try:
            job.note(f"Started with {sys.executable}, into {job.folder}")
            _failure(work, stage, part).unlink(missing_ok=True)
            _check_code(record)
            receipts.begin(job.folder, origin_of(work, record["inputs"]))
            spec = load_spec(work, stage)
            module = importlib.import_module(spec.module())
            began = time.time()
            module.run(job, spec)
            _check_tables(job, spec)
            _check_code(record)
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


def _receipt(work: Path, stage: str, part: str) -> Path:
    return receipts.receipt_path(work / stage, part)


def _failure(work: Path, stage: str, part: str) -> Path:
    return log_history(work, stage, part).with_suffix(".json")


def _check_tables(job: Job, spec: Spec) -> None:
    for table in spec.tables():
        if not (job.folder / f"{table.name}.parquet").exists():
            raise ValueError(f"The job did not save its piece of the table '{table.name}'.")


def _check_code(record: StageRecord) -> None:
    """A result must come from the code that its key names."""
    for name, version in package_versions(record["packages"]).items():
        if version != (planned := record["packages"][name]):
            raise InputError(
                f"{name} changed during the run, from {planned} to {version}. Start the run again. "
                "With `--sdm conda`, it must have the same version in both environments."
            )
    changed = changed_files(record["scripts"])
    if code_digest(record["modules"]) != record["code"]:
        changed.append("beliefprobe")
    if changed:
        raise InputError(f"{changed[0]} changed during the run. Start the run again.")
