import pytest
from planted_sets import Work


@pytest.fixture
def work(tmp_path):
    return Work(tmp_path)
