"""Records which files in a results folder beliefprobe wrote, and what they then held.

The ledger lies outside the work folder, which is only a cache and may be deleted.
"""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from beliefprobe.core.atomic import read_json_if_whole, write_json
from beliefprobe.core.errors import InputError
from beliefprobe.engine.receipts import Signature, matches

LEDGER, PROVENANCE = ".published", "provenance.json"


@dataclass(frozen=True)
class Entry:
    """What was published at one path, and from which source."""

    files: dict[str, Signature | None] = field(default_factory=dict)
    """By name, from the published path's folder. None if it is not known what was written."""
    source: str = ""
    """The file in the work folder and its stage's content digest; empty once it is outdated."""
    study: str = ""
    """The key of the study that published it."""
    precious: bool = False
    """Whether it stands for a folder that must outlive its study."""


@dataclass(frozen=True)
class Ledger:
    """The entries of one results folder, a file for each published path."""

    results: Path

    def paths(self) -> list[str]:
        """Lists the published paths, relative to the results folder."""
        return sorted(unquote(file.name) for file in (self.results / LEDGER).glob("[!.]*"))

    def read(self, path: str) -> Entry:
        """Returns a path's entry, which is empty if there is none."""
        return Entry(**read_json_if_whole(self._file(path)) or {})

    def write(self, path: str, entry: Entry) -> None:
        """Replaces a path's entry."""
        write_json(self._file(path), asdict(entry), indent=None)

    def forget(self, path: str) -> None:
        """Removes a path's entry."""
        self._file(path).unlink(missing_ok=True)

    def is_intact(self, path: str, entry: Entry) -> bool:
        """Whether each of the entry's files is there as it was written."""
        folder = (self.results / path).parent
        return bool(entry.files) and all(
            signed and matches(folder / name, signed) for name, signed in entry.files.items()
        )

    def claim(self, paths: Iterable[str]) -> None:
        """Refuses to go on if one of these paths holds something that no run put there."""
        taken = {path for path in paths if os.path.lexists(self.results / path)}
        if not self._file(PROVENANCE).exists():
            self._adopt(taken)
        if foreign := sorted(taken - set(self.paths())):
            names = ", ".join(str(self.results / path) for path in foreign)
            raise InputError(
                f"A run would replace {names}, which beliefprobe did not write. "
                "Move what is yours, or set `results` to another folder."
            )

    def _adopt(self, taken: set[str]) -> None:
        """Enters what runs published here without a ledger. It may have been changed since."""
        logs = (self.results / "logs" / rule for rule in ("publish", "present"))
        logged = (log.relative_to(folder) for folder in logs for log in folder.rglob("*.log"))
        paths = {str(log.with_suffix("")) for log in logged}
        paths |= taken if self._has_provenance() else set()
        for path in sorted(paths - set(self.paths()), key=lambda path: path == PROVENANCE):
            if (self.results / path).exists():
                self.write(path, Entry({Path(path).name: None}))

    def _has_provenance(self) -> bool:
        record = read_json_if_whole(self.results / PROVENANCE)
        return isinstance(record, dict) and {"started", "config", "packages"} <= record.keys()

    def _file(self, path: str) -> Path:
        return self.results / LEDGER / quote(path, safe="")
