from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A function from a family's name to a folder with a tiny random model of it."""
    import tiny

    return cache(lambda family: tiny.save(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Has `run(folder)` make and run a study, unless another worker has. Copy it to change it."""
    from studies import Study

    shared = tmp_path_factory.getbasetemp()

    def once(name, run):
        folder = (shared if worker_id == "master" else shared.parent) / name
        with FileLock(f"{folder}.lock"):
            if not (folder / "output.txt").exists():
                output = run(folder)
                (folder / "output.txt").write_text(output)
        return Study(folder)

    return once


@pytest.fixture(scope="session")
def run_once(once):
    """Does the same for the plain study with some changes to its config."""
    from studies import Study

    return lambda name, **changes: once(name, lambda folder: Study.create(folder, **changes).run())


@pytest.fixture(scope="session")
def finished(run_once):
    """The plain study, run without a fault."""
    return run_once("finished")


@pytest.fixture(scope="session")
def complete(run_once):
    """The same with its detectors."""
    return run_once("complete", experiments=["detector"])


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A study in the working directory, planned and prepared in this process."""
    from studies import Study, preflight_in_this_process

    monkeypatch.chdir(tmp_path)
    with preflight_in_this_process():
        yield Study.create(tmp_path)
