"""With `--sdm conda`, a job can import only what envs/jobs.yaml installs."""

import ast
import re
import sys
from importlib.metadata import packages_distributions

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from studies import REPOSITORY

SOURCE = REPOSITORY / "src"
# pydantic and transformers bring these.
INDIRECT = {"pydantic-core", "tokenizers"}


def modules_run_in_the_environment():
    for file in (REPOSITORY / "workflow/rules").glob("*.smk"):
        for rule in file.read_text().split("\nrule "):
            if "conda:" in rule:
                yield re.search(r'code="(.+)"', rule)[1]
    # Jobs import these by name.
    for pattern in ("experiments/*/figures.py", "graders/*.py", "probes/*.py"):
        for file in (SOURCE / "beliefprobe").glob(pattern):
            yield ".".join(file.relative_to(SOURCE).with_suffix("").parts)


def imported_at_the_top(file):
    for statement in ast.parse(file.read_text()).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield statement.module
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)


def test_the_environment_has_every_package_that_its_jobs_import():
    waiting, seen = list(modules_run_in_the_environment()), set()
    while waiting:
        if (module := waiting.pop()) not in seen:
            seen.add(module)
            if (file := SOURCE / f"{module.replace('.', '/')}.py").is_file():
                waiting += imported_at_the_top(file)
    imported = {module.partition(".")[0] for module in seen}
    imported -= {"beliefprobe", *sys.stdlib_module_names}
    assert "torch" in imported

    pins = yaml.safe_load((REPOSITORY / "envs/jobs.yaml").read_text())["dependencies"][-1]["pip"]
    installed = {canonicalize_name(Requirement(pin).name) for pin in pins} | INDIRECT
    providers = packages_distributions()
    missing = {
        name for name in imported if installed.isdisjoint(map(canonicalize_name, providers[name]))
    }
    assert not missing
