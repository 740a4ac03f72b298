import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.config.preset import presets
from beliefprobe.data.reshape import RESHAPERS

LABELLED = {"path": "a.csv", "columns": {"prompt": "q", "response": "a", "correct": "ok"}}
PROBLEMS = {"path": "a.csv", "columns": {"prompt": "q", "reference": "r"}, "grader": "number"}
CHATS = PROBLEMS | {"columns": {"messages": "m", "reference": "r"}}


@pytest.mark.parametrize(
    ("given", "generates", "has_response", "grader"),
    [
        (LABELLED, False, True, None),
        (PROBLEMS, True, False, "number"),
        (CHATS, False, True, "number"),
        (CHATS | {"answers": "generate"}, True, False, "number"),
        ({"synthetic": "sums"}, True, False, "number"),
        ({"preset": "truthfulqa"}, False, True, None),
        ({"preset": "truthfulqa", "answers": "generate"}, True, False, "text"),
        ({"preset": "fever"}, False, False, None),
        ({"preset": "gsm8k", "grader": "math"}, True, False, "math"),
        ({"preset": "sciq", "columns": {"response": "output"}}, False, True, "choice"),
        ({"combine": ["a", "b"]}, False, False, None),
    ],
)
def test_who_answers_and_who_labels(given, generates, has_response, grader):
    settings = DatasetSettings(**given)
    assert (settings.generates, settings.has_response) == (generates, has_response)
    assert (settings.effective_grader and settings.effective_grader.name) == grader


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "give one of"),
        (LABELLED | {"hub": "a/b"}, "give one of"),
        ({"preset": "gsm8k", "synthetic": "sums"}, "give one of"),
        ({"preset": "gsm8"}, "Did you mean 'gsm8k'"),
        ({"combine": ["a", "b"], "limit": 3}, "`limit` belongs in"),
        (LABELLED | {"split": "test"}, "only for a data set on the hub"),
        (LABELLED | {"grader": "number"}, "labels already"),
        ({"preset": "truthfulqa", "grader": "text"}, "answers: generate"),
        (LABELLED | {"template": "{prompt}", "system": "Hi"}, "write `system` into it"),
        (LABELLED | {"samples": 2}, "`samples` is for"),
        (LABELLED | {"answers": "generate"}, "no response or label"),
        ({"preset": "gsm8k", "answers": "all"}, "own given answers"),
        (PROBLEMS | {"grader": None}, "give a `grader`"),
        (PROBLEMS | {"columns": {"prompt": "q"}}, "needs `reference`"),
        (PROBLEMS | {"columns": {"reference": "r"}}, "`prompt` or `messages`"),
        (PROBLEMS | {"values": {"good": True}}, "`values` needs"),
        (LABELLED | {"columns": {"prompt": "q", "correct": "a", "wrong": "b"}}, "not both"),
    ],
)
def test_settings_that_cannot_work_say_why(given, message):
    with pytest.raises(ValidationError, match=message):
        DatasetSettings(**given)


def test_reading_changes_only_with_what_changes_the_rows():
    def key(**changes):
        return json.dumps(DatasetSettings(preset="gsm8k", **changes).row_settings())

    assert key(max_new_tokens=9, samples=2, grader={"name": "number", "tolerance": 0.1}) == key()
    assert len({key(), key(limit=5), key(system="Be brief."), key(split="train")}) == 4


def test_a_preset_reads_the_hub_unless_it_is_given_files():
    assert DatasetSettings(preset="gsm8k", split="train").hub_source == {
        "hub": "openai/gsm8k",
        "config": "main",
        "split": "train",
    }
    local = DatasetSettings(preset="gsm8k", path=["a.jsonl", "b.jsonl"])
    assert (local.hub_source, local.files) == ({}, [Path("a.jsonl"), Path("b.jsonl")])


def test_presets_and_reshaping_functions_match():
    assert {entry.reshape for entry in presets().values()} - {None} == set(RESHAPERS)
