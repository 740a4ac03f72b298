"""The benchmarks are run by hand, so this at least notices a name that they have lost."""

import importlib
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("[a-z]*.py")))
def test_a_benchmark_imports(name, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER.parent)
    assert importlib.import_module(f"benchmarks.{name}").__doc__
