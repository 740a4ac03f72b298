import json
import shutil

import pytest

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case
from beliefprobe.graders.run import grade_all


@pytest.fixture(scope="session")
def grade():
    def grade_one(grader, response, reference, prompt="", **options):
        settings = GraderSettings(name=grader, **options)
        (result,) = grade_all(settings, [Case(prompt, response, reference)], workers=1)
        return result

    return grade_one


@pytest.fixture(scope="session")
def public_rows(public_data):
    def read(name):
        with (public_data / name).open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    return read


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
