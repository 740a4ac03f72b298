"""The engine and the report know no experiment, and an experiment's report knows no job."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
from claim_tables import EXPERIMENT_NAMES, all_claims, parts

import beliefprobe

PACKAGE = Path(beliefprobe.__file__).parent
REPORT_PARTS = [
    path
    for pattern in ("claims*.py", "report.py", "figures*.py")
    for path in PACKAGE.glob(f"experiments/*/{pattern}")
]
# Their tables are the pipeline's, which every study runs.
ALWAYS_RUN = {"probing", "scores"}


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def tables_of_experiments():
    """Returns the tables that the report parts read or show, less the pipeline's."""
    tables = {
        name: set(module.SECTION.tables.values())
        for name, module in zip(EXPERIMENT_NAMES, parts("report"), strict=True)
    }
    for path in REPORT_PARTS:
        tables[path.parent.name] |= set(re.findall(r'tables\["(\w+)"\]', path.read_text()))
    shared = {"claims"}.union(*(tables[name] for name in ALWAYS_RUN))
    return set().union(*tables.values()) - shared


@pytest.mark.parametrize("package", ["report", "engine"])
def test_it_names_no_experiment_nor_its_tables_or_claims(package):
    # "Scores" is also a plain word, so it counts only where it is quoted.
    words = [name for name in EXPERIMENT_NAMES if name != "scores"]
    words += [re.escape(claim.id) for claim in all_claims()]
    quoted = ["scores", *tables_of_experiments()]
    pattern = re.compile(rf"""\b(?:{"|".join(words)})\b|["'`](?:{"|".join(quoted)})["'`]""")
    named = [
        (path.name, name)
        for path in (PACKAGE / package).rglob("*")
        if path.suffix in (".py", ".html", ".css", ".js")
        for name in pattern.findall(path.read_text())
    ]
    assert named == []


def test_no_job_imports_a_claim_a_section_or_a_figure():
    forbidden = {module_name(path) for path in REPORT_PARTS}
    forbidden |= {
        module_name(path)
        for path in PACKAGE.glob("report/**/*.py")
        if "jobs" not in path.relative_to(PACKAGE).parts
    }
    jobs = {*PACKAGE.glob("experiments/*/*.py"), *PACKAGE.glob("pipeline/**/*.py")}
    found = [
        (module_name(path), name)
        for path in jobs - set(REPORT_PARTS)
        for name in imports(path)
        if name in forbidden
    ]
    assert found == []


def test_claims_sections_and_figures_load_no_model_code():
    modules = ", ".join(module_name(path) for path in REPORT_PARTS)
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"torch", "transformers", "sklearn", "beliefprobe.lm"}.isdisjoint(loaded)
