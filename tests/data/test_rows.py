import json

import pandas as pd
import pytest

from beliefprobe.core.errors import InputError
from beliefprobe.data.rows import COLUMNS

LABELLED = {"prompt": "q", "correct": "ok"}


def test_rows_survive_parquet_with_their_gaps(load, write, tmp_path):
    path = write([{"q": "A?", "a": None, "ok": 1, "doc": 7}, {"q": "B?", "a": 0}])
    rows = load(path=path, columns=LABELLED | {"response": "a", "group": "doc"})
    assert list(rows.columns) == list(COLUMNS)
    assert (list(rows.response), list(rows.group)) == (["", "0"], ["7", None])
    assert list(rows.text) == list(rows.reference) == list(rows.topic) == [None, None]
    rows.to_parquet(tmp_path / "rows.parquet")
    labels = pd.read_parquet(tmp_path / "rows.parquet").label
    assert labels.equals(pd.Series([1, None], dtype="Int8"))


def test_a_yes_under_wrong_means_wrong_and_values_add_words(load, write):
    words = ["Hallucinated", "faithful", "partial", "YES", 0, 2, ""]
    rows = load(
        path=write([{"q": "?", "review": word} for word in words]),
        columns={"prompt": "q", "wrong": "review"},
        values={"hallucinated": True, "faithful": False, "partial": None, 2: True},
    )
    assert list(rows.label.fillna(-1)) == [0, 1, -1, 0, 1, 0, -1]


def test_nested_fields_are_named_by_dotted_path(load, write):
    path = write([{"q": "A?", "out": [{"text": "x"}], "meta": {"ok": True}}, {"q": "B?"}])
    columns = {"prompt": "q", "response": "out.0.text", "correct": "meta.ok"}
    rows = load(path=path, columns=columns)
    assert (list(rows.response), list(rows.label.fillna(-1))) == (["x", ""], [1, -1])
    with pytest.raises(InputError, match=r"`columns.correct` names. Did you mean 'meta.ok'"):
        load(path=path, columns=columns | {"correct": "meta.okay"})


def test_a_label_that_first_appears_late_is_found(load, write):
    path = write([{"q": "?"}] * 500 + [{"q": "!", "ok": "no"}])
    assert list(load(path=path, columns=LABELLED).label.dropna()) == [0]


def test_one_name_typed_two_ways_is_one_group(load, write):
    path = write([{"q": "?", "ok": 1, "doc": name} for name in ("Doc 1", "doc 1 ", "Doc 2")])
    rows = load(path=path, columns=LABELLED | {"group": "doc"})
    assert list(rows.group) == ["Doc 1", "Doc 1", "Doc 2"]


def test_ids_run_on_through_files_and_a_users_ids_must_be_unique(load, write):
    paths = [write([{"q": "?", "ok": 1, "n": n} for n in "ab"], f"{i}.jsonl") for i in (1, 2)]
    assert list(load(path=paths, columns=LABELLED).id) == ["1", "2", "3", "4"]
    assert list(load(path=paths[0], columns=LABELLED | {"id": "n"}).id) == ["a", "b"]
    with pytest.raises(InputError, match=r"2.jsonl, line 1: the id 'a' .*1.jsonl, line 1"):
        load(path=paths, columns=LABELLED | {"id": "n"})


@pytest.mark.parametrize(
    ("grader", "cell", "reference"),
    [
        ("math", "[1, 2]", "[1, 2]"),
        ("number", 0, "0"),
        ("text", "007", "007"),
        ("text", '["UK", "Britain"]', ["UK", "Britain"]),
        ("text", "['UK', 'Britain']", ["UK", "Britain"]),
        ("text", "[unknown]", "[unknown]"),
        ("knights_knaves", {"Ann": False}, {"Ann": False}),
    ],
)
def test_a_reference_takes_the_form_that_its_grader_reads(load, write, grader, cell, reference):
    path = write([{"q": "?", "r": cell}])
    rows = load(path=path, columns={"prompt": "q", "reference": "r"}, grader=grader)
    assert json.loads(rows.reference[0]) == reference


def test_a_problem_without_a_reference_names_its_row(load, write):
    path = write([{"q": "?", "r": 1}, {"q": "!", "r": " "}])
    with pytest.raises(InputError, match="line 2: the reference 'r' is empty"):
        load(path=path, columns={"prompt": "q", "reference": "r"}, grader="number")


def test_limit_samples_whole_groups_in_input_order(load, write):
    # Rows i and i + 40 share a prompt; neighbouring prompts share a document: groups of four.
    path = write([{"q": f"Q{i % 40}", "ok": 1, "doc": i % 40 // 2} for i in range(80)])
    settings = {"path": path, "columns": LABELLED | {"group": "doc"}}
    whole, sample = load(**settings), load(**settings, limit=22)
    assert list(sample.group.value_counts()) == [4] * 5
    assert sample.equals(whole[whole.id.isin(sample.id)].reset_index(drop=True))
    assert sample.equals(load(**settings, limit=22))
    assert set(sample.id) != set(load(**settings, limit=22, seed=1).id)
    assert set(sample.id) < set(load(**settings, limit=40).id)
    assert list(load(**settings, limit=1).group.value_counts()) == [4]


def test_synthetic_problems_keep_their_ids_under_limit(load):
    whole, few = load(synthetic="sums"), load(synthetic="sums", limit=7)
    assert (len(whole), whole.prompt.nunique()) == (300, 300)
    assert few.equals(whole.head(7))
    left, right = map(int, few.prompt[0].split("is ")[1].rstrip("?").split("+"))
    assert json.loads(few.reference[0]) == str(left + right)
