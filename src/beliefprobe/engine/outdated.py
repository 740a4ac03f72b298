"""Says which published results are outdated while they await their successors."""

import re
from collections.abc import Set
from dataclasses import replace
from pathlib import Path

from beliefprobe.core.atomic import writing
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.ledger import PROVENANCE, Entry, Ledger
from beliefprobe.engine.publish import (
    FOLDER_ANCHORS,
    has_unread_labels,
    is_from_source,
    source_stage,
    withdraw,
)
from beliefprobe.engine.receipts import signature

NOTICE = "OUTDATED.txt"
BANNER = (
    b'<p id="outdated" role="alert" style="background:#fde68a;color:#000;padding:1em">'
    b"<b>This report is outdated.</b> It is from an earlier run, and the run that would replace it "
    b"has not finished. " + NOTICE.encode() + b" lists the other outdated results.</p>"
)


def mark_outdated(plan: Plan, unsettled: Set[str]) -> None:
    """Marks each result that the run is to replace, or that the study no longer has."""
    ledger = Ledger(Path(plan.results))
    for path in _results(ledger):
        entry = ledger.read(path)
        if not is_from_source(plan, path, entry) or source_stage(plan, path) in unsettled:
            ledger.write(path, replace(entry, source=""))
            if path.endswith(".html"):
                _add_banner(ledger, path)
    _write_notice(plan)


def settle(plan: Plan) -> list[str]:
    """Withdraws what left the study, once the rest is complete. Returns the notice's lines."""
    ledger = Ledger(Path(plan.results))
    if ledger.read("report.html").source:
        for path in set(_results(ledger)) - set(plan.targets["all"]):
            entry = ledger.read(path)
            has_left = entry.study == plan.study and not entry.source
            if has_left and not (entry.precious or has_unread_labels(plan, path)):
                withdraw(ledger, path)
    return _write_notice(plan)


def _results(ledger: Ledger) -> list[str]:
    return [path for path in ledger.paths() if path not in (PROVENANCE, NOTICE)]


def _add_banner(ledger: Ledger, path: str) -> None:
    page, entry = ledger.results / path, ledger.read(path)
    is_known = bool(entry.files.get(page.name))
    if not page.is_file() or (is_known and not ledger.is_intact(path, entry)):
        return
    if BANNER not in (content := page.read_bytes()):
        with writing(page) as draft:
            draft.write_bytes(re.sub(rb"<body[^>]*>", rb"\g<0>" + BANNER, content, count=1))
        if is_known:
            ledger.write(path, replace(entry, files={page.name: signature(page)}))


def _write_notice(plan: Plan) -> list[str]:
    ledger, lines = Ledger(Path(plan.results)), []
    for path in _results(ledger):
        file, entry = ledger.results / path, ledger.read(path)
        if not entry.source and file.exists():
            name = Path(path).parent if entry.precious or file.name in FOLDER_ANCHORS else path
            reason = "not yet replaced" if path in plan.published else "not part of this study"
            lines.append(f"{name}: {reason}")
    withdraw(ledger, NOTICE)
    if lines:
        notice = ledger.results / NOTICE
        ledger.write(NOTICE, Entry({NOTICE: None}))
        with writing(notice) as draft:
            draft.write_text("\n".join(["These results are from an earlier run.", "", *lines, ""]))
        ledger.write(NOTICE, Entry({NOTICE: signature(notice)}))
    return lines
