import pytest
from studies import Study, errands_in_this_process


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A study in the working directory, planned and prepared in this process."""
    monkeypatch.chdir(tmp_path)
    with errands_in_this_process():
        yield Study.create(tmp_path)
