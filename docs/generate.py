"""Writes the reference pages from the code: `python docs/generate.py`."""

import importlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import rule_graph
from pydantic_core import to_jsonable_python

from beliefprobe.config.base import Settings
from beliefprobe.config.probe import PROBES
from beliefprobe.core.controls import CONTROLS
from beliefprobe.engine.tables import Table
from beliefprobe.report.jobs import specs
from beliefprobe.report.page import VERDICT_LABELS
from beliefprobe.stats.verdicts import MAX_P_VALUE, MAX_TESTS
from beliefprobe.study.config import KNOWN, Study

GENERATED = "<!-- Written by docs/generate.py. Edit the code that it reads. -->"
CONFIG = f"""# Config reference

{GENERATED}

`--configfile FILE` replaces the default study, and `--config key=value` adjusts the study in force.
Only `models` and `datasets` are required. Relative paths start at the working directory. An unknown
key is an error that suggests the nearest known one.

The experiments are {", ".join(f"`{known.name}`" for known in KNOWN if not known.always)}.
"""
MEANINGS = {
    "supported": "The claim holds, and its controls do not account for it",
    "explained_by_control": "A control without the claimed cause gives the same picture",
    "contradicted": "The data rule the claim out",
    "inconclusive": 'Neither can be said; `note` may say why. A large p-value is never "no effect"',
    "measured": "The row only describes",
    "not_run": "Its experiment was left out, or does not apply to this data",
}
VERDICT_ROWS = "\n".join(
    f"| `{verdict}` | {words} | {MEANINGS[verdict]} |" for verdict, words in VERDICT_LABELS.items()
)
CLAIMS = f"""# Claims and their verdicts

{GENERATED}

`tables/claims.csv` has a row for each claim, model and data set. The letter names the paper: A is
*Confidence is Not Competence*, B is *The Confidence Manifold*, and C is the paper on assertiveness.
Labelled data has the claims of A and B, and scored data those of C. Each answer on the report's
page is the verdict of the claim that stands beside it.

| Verdict | On the page | Meaning |
| --- | --- | --- |
{VERDICT_ROWS}

- A method **beats** its controls if its paired lead over every one is above 0 at
  p < {MAX_P_VALUE:g}. A control **explains** the result if it is not beaten and the lead over it is
  below 0.05 at the same level. `against` names the control that decided. The level allows for
  {MAX_TESTS} claims, so the verdict does not depend on which other experiments ran.
- The **text controls** are those of {", ".join(f"`{name}`" for name in CONTROLS)} that apply.
- Random directions and shuffles are draws from a null, and the rules that use them say how.
- "Above" and "below" refer to the whole 95% interval. Any other case is `inconclusive`.
- Holm's correction runs over one model's and data set's claims (`p_holm`). Steering and erasure
  correct over their own arms. A verdict that does not survive it becomes `inconclusive`.
- A claim marked * says nothing without a signal, so it needs `A3.signal` to be `supported`.
- `A3.linear` and A4 to A9 use the curated rows where at least 40 remain, and `note` says which
  were used. A6 follows `steering.subset`.
- Two estimates without a paired test are compared as if independent, which is cautious.
"""


TABLES = f"""# Tables

{GENERATED}

Each table is `results/tables/<name>.csv`. It has the columns `model` and `dataset`, and those
listed here. A column marked ± comes with `<name>_low` and `<name>_high`, its 95% interval.
"""
WORKFLOW = f"""# The workflow

{GENERATED}

Each rule runs `run(job, spec)` in the module that it names, and writes its files to
`results/.work/<rule>/<key>/`. The rules `publish` and `present` then copy results to their
[fixed paths](results.md). `rows` and `prompts` are no jobs: data is read and tokenised before any
job starts. In a graph, a rule with round corners belongs to another file.
"""


def _inner(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for part in get_args(annotation):
            yield from _inner(part)


def _tables(settings: type[Settings], path: str, done: set[type]) -> Iterator[str]:
    yield f"\n## `{path}`" if path else "\n## Top level"
    yield "\n| Key | Default | Meaning |\n| --- | --- | --- |"
    nested = []
    for name, field in settings.model_fields.items():
        key, parts = field.alias or name, list(_inner(field.annotation))
        default = field.get_default(call_default_factory=True)
        plain = not (field.is_required() or isinstance(default, Settings) or default in (None, {}))
        shown = list(default) if name == "probes" else default
        cell = (
            f"`{json.dumps(to_jsonable_python(shown))}`"
            if plain
            else "required" * field.is_required()
        )
        words = [word for part in parts if get_origin(part) is Literal for word in get_args(part)]
        choices = f" Of {', '.join(f'`{word}`' for word in words)}." if len(words) > 1 else ""
        yield f"| `{key}` | {cell} | {' '.join((field.description or '').split())}{choices} |"
        place = f"{path}.{key}".lstrip(".") + ".<name>" * (get_origin(field.annotation) is dict)
        nested += [(p, place) for p in parts if isinstance(p, type) and issubclass(p, Settings)]
    for part, place in nested:
        if part not in done:
            done.add(part)
            yield from _tables(part, place, done)


def config_page() -> str:
    grids = [
        f"| `{name}` | `{json.dumps(kind.grid)}` | `{json.dumps(kind.paper)}` |"
        for name, kind in PROBES.items()
    ]
    head = "\n## Probe grids\n\n| Probe | Default grid | `preset: paper` |\n| --- | --- | --- |"
    return "\n".join([CONFIG.rstrip(), *_tables(Study, "", set()), head, *grids, ""])


def claims_page() -> str:
    lines = [CLAIMS.rstrip()]
    for experiment in KNOWN:
        if claims := importlib.import_module(experiment.module("claims")).CLAIMS:
            lines.append(f"\n## From `{experiment.name}`\n")
            lines.append("| Id | Claim | Rule |\n| --- | --- | --- |")
        for claim in claims:
            mark = "*" if claim.requires else ""
            lines.append(f"| `{claim.id}`{mark} | {claim.says} | {claim.rule} |")
    return "\n".join([*lines, ""])


def _table_section(table: Table) -> str:
    lines = [f"\n### `{table.name}`\n\nOne row for each {table.rows}.\n"]
    lines.append("| Column | Meaning |\n| --- | --- |")
    for name, meaning in table.columns.items():
        if meaning:
            has_interval = table.columns.get(f"{name}_low") == ""
            lines.append(f"| `{name}`{' ±' * has_interval} | {meaning} |")
    return "\n".join(lines)


def tables_page() -> str:
    lines, described = [TABLES.rstrip(), "\n## From the report", _table_section(specs.CLAIMS)], []
    for experiment in KNOWN:
        lines.append(f"\n## From `{experiment.name}`")
        if shared := [f"`{table.name}`" for table in experiment.tables if table in described]:
            lines.append(f"\nIt also adds rows to {' and '.join(shared)}.")
        lines += [_table_section(table) for table in experiment.tables if table not in described]
        described += experiment.tables
    return "\n".join([*lines, ""])


def workflow_page() -> str:
    lines = [WORKFLOW.rstrip()]
    for file in filter(Path.exists, rule_graph.FILES):
        rules = rule_graph.read_rules(file)
        lines.append(f"\n## `workflow/rules/{file.name}`\n\n{rule_graph.mermaid(rules)}\n")
        lines.append("| Rule | What it does |\n| --- | --- |")
        lines += [f"| `{rule.name}` | {rule.does} |" for rule in rules]
    return "\n".join([*lines, ""])


PAGES = {
    "config.md": config_page,
    "claims.md": claims_page,
    "tables.md": tables_page,
    "workflow.md": workflow_page,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), encoding="utf-8")
