"""Compares a plan's stored work with its receipts, and discards what cannot be used."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from beliefprobe.core.atomic import remove_folder
from beliefprobe.engine import receipts
from beliefprobe.engine.graph import Plan, Task
from beliefprobe.engine.job import origin_of


@dataclass
class Audit:
    """What a run has to do. Taking it changes nothing on disk."""

    plan: Plan
    stale: set[str] = field(default_factory=set)
    """Stages to be made again from nothing."""
    damaged: dict[str, list[Path]] = field(default_factory=dict)
    """By stage, the files to delete so that its jobs make them again."""
    unsettled: set[str] = field(default_factory=set)
    """Stages that have work left, or whose inputs do."""
    due: set[str] = field(default_factory=set)
    """The markers of the jobs to schedule. One whose inputs come out as before ends at once."""

    @classmethod
    def of(cls, plan: Plan, forced: Iterable[str] = ()) -> "Audit":
        """Takes the audit. `forced` are the stages to compute again, whatever is stored."""
        audit, forced = cls(plan), set(forced)
        tasks: dict[str, dict[str, Task]] = defaultdict(dict)
        for marker, task in plan.tasks.items():
            tasks[task.stage][marker] = task
        # A stage is planned after its inputs.
        for stage, record in plan.stages.items():
            waits = stage in forced or not audit.unsettled.isdisjoint(record["inputs"])
            finished = audit._inspect(stage, tasks[stage], waits)
            parts = {task.part for task in tasks[stage].values()} or {""}
            left = parts if waits else parts - finished
            audit.due |= {marker for marker, task in tasks[stage].items() if task.part in left}
            if left:
                audit.unsettled.add(stage)
        return audit

    def _inspect(self, stage: str, tasks: dict[str, Task], waits: bool) -> set[str]:
        """Notes what is wrong with a stage, and returns the parts that are finished and whole."""
        work = self.plan.work
        folder = work / stage
        found = receipts.read_receipts(folder)
        origin = None if waits else origin_of(work, self.plan.stages[stage]["inputs"])
        if origin and receipts.is_made_from_other(folder, origin, found):
            self.stale.add(stage)
            return set()
        files = receipts.damaged_files(folder, found)
        whole = {path for path, receipt in found.items() if files.isdisjoint(receipt["files"])}
        void = set(found) - whole
        paths = {task.part: receipts.receipt_path(folder, task.part) for task in tasks.values()}
        paths = paths or {"": receipts.receipt_path(folder)}
        if lost := {path for path in paths.values() if path not in found and path.exists()}:
            # Nothing vouches for the files that only an unreadable receipt listed.
            files |= set(receipts.result_files(folder)) - receipts.signed_files(found).keys()
        if void or lost:
            self.damaged[stage] = [*(folder / name for name in files), *void, *lost]
        elif receipts.finished_shards(path.name for path in whole):
            return set(paths)
        return {part for part, path in paths.items() if path in whole}

    def discard(self, stages: Iterable[str]) -> None:
        """Deletes what is stale or damaged in these stages."""
        for stage in stages:
            folder = self.plan.work / stage
            if stage in self.stale:
                remove_folder(folder)
            elif stage in self.damaged:
                for path in self.damaged[stage]:
                    path.unlink(missing_ok=True)


def with_dependents(plan: Plan, stages: set[str]) -> set[str]:
    """Returns these stages and all that read them, directly or not."""
    found = set(stages)
    for stage, record in plan.stages.items():
        if not found.isdisjoint(record["inputs"]):
            found.add(stage)
    return found
