from pathlib import Path

import pytest
from studies import Study

from beliefprobe import plugins
from beliefprobe.plan import facts, start


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A study in the working directory, planned and prepared in this process."""

    def run_errands(work, errands):
        for function, arguments in errands:
            plugins.load(function)(Path(work), **arguments)

    for module in (facts, start):
        monkeypatch.setattr(module, "run_errands", run_errands)
    monkeypatch.chdir(tmp_path)
    return Study.create(tmp_path)
