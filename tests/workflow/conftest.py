from pathlib import Path

import pytest
from filelock import FileLock
from studies import Study

from beliefprobe import plugins
from beliefprobe.plan import facts, start


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """The plain study, run once without a fault. Copy it to change it."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared if worker_id == "master" else shared.parent) / "finished"
    with FileLock(f"{folder}.lock"):
        if not (folder / "output.txt").exists():
            output = Study.create(folder).run()
            (folder / "output.txt").write_text(output)
    return Study(folder)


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
