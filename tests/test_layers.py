"""Imports run down the layers, and never up or in a circle."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from beliefprobe.engine.keys import PACKAGE

LAYERS = [
    ["cli"],
    ["doctor", "detector"],
    ["study"],
    ["experiments"],
    ["pipeline"],
    ["report"],
    ["engine"],
    ["data", "graders", "lm", "probes", "geometry", "detection"],
    ["config", "stats", "core"],
]
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}


def imports():
    """Yields each module and each module that it imports, as tuples of their paths' parts."""
    for path in PACKAGE.rglob("*.py"):
        module = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            names = []
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            for name in names:
                if name.startswith("beliefprobe."):
                    yield module, tuple(name.split(".")[1:])


def test_no_package_imports_one_above_it():
    upward = [pair for pair in imports() if DEPTH[pair[1][0]] < DEPTH[pair[0][0]]]
    assert not upward


def test_packages_and_experiments_import_each_other_in_no_circle():
    def unit(module):
        return ".".join(module[: 2 if module[0] == "experiments" else 1])

    graph = {}
    for module, imported in imports():
        if unit(module) != unit(imported):
            graph.setdefault(unit(module), set()).add(unit(imported))
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("core") < order.index("pipeline") < order.index("cli")


def test_no_job_imports_claims_or_figures():
    def is_for_the_page(module):
        return module[0] == "report" or (
            module[0] == "experiments"
            and any(part.startswith(("claims", "report", "figures")) for part in module[2:3])
        )

    for module, imported in imports():
        if module[0] in ("experiments", "pipeline") and not is_for_the_page(module):
            assert not is_for_the_page(imported), module


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("study.session study.plan", {"torch", "sklearn"}),
        ("lm.load lm.likelihood", {"zarr", "xgboost", "snakemake"}),
    ],
)
def test_light_modules_stay_light(modules, heavy):
    names = ", ".join(f"beliefprobe.{name}" for name in modules.split())
    program = f"import sys, {names}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert heavy.isdisjoint(loaded)
