import json

import pytest

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.data.rows import load_rows


@pytest.fixture
def load():
    return lambda seed=0, **settings: load_rows("mine", DatasetSettings(**settings), seed)


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes as they are, and a list of records as JSON Lines."""

    def write(content, name="rows.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
