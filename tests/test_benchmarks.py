"""The benchmarks are run by hand, so this at least notices a name that they have lost."""

import importlib
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("[a-z]*.py")))
def test_a_benchmark_imports(name, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER.parent)
    # This peer is installed only for `make bench`.
    monkeypatch.setitem(sys.modules, "nnsight", MagicMock())
    assert importlib.import_module(f"benchmarks.{name}").__doc__
