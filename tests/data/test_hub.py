"""The real `datasets` loader, on local folders laid out like the hub's repositories."""

import json
import weakref

import datasets
import pyarrow
import pyarrow.parquet
import pytest
import yaml

from beliefprobe.config.preset import presets
from beliefprobe.core.errors import InputError
from beliefprobe.data import sources
from beliefprobe.data.records import Record

CASE = {"fn_name": None, "input": "1\n", "output": "2\n", "type": "stdin_stdout"}
# For each preset: the records, of which only the first is kept, and that one's reference.
SCHEMAS = {
    "gsm8k": ([{"question": "Q", "answer": "#### 2"}], "#### 2"),
    "math500": ([{"problem": "Q", "answer": "2", "subject": "Algebra"}], "2"),
    "math_hard": (
        [{"problem": "Q", "level": f"Level {n}", "type": "A", "solution": "S"} for n in (5, 4)],
        "S",
    ),
    "openr1_math": (
        [
            {"problem": "Q", "answer": answer, "correctness_math_verify": [False, verified]}
            for answer, verified in (("2", True), ("proof", True), ("Bob wins", False))
        ],
        "2",
    ),
    "knights_knaves": (
        [{"quiz": "Q", "names": ["Ann", "Bo"], "solution": [False, True]}],
        {"Ann": False, "Bo": True},
    ),
    "openr1_code": (
        [
            {"problem_statement": "Q", "verification_info": {"test_cases": cases}}
            for cases in ([CASE], [CASE | {"type": "function_call"}], None)
        ],
        {"inputs": ["1\n"], "outputs": ["2\n"]},
    ),
    "mbpp": (
        [{"prompt": "Q", "test_imports": ["import math"], "test_list": ["assert f()"]}],
        {"tests": "assert f()", "setup": "import math"},
    ),
    "humaneval": (
        [{"prompt": "Q", "entry_point": "f", "test": "T"}],
        {"tests": "T\n\ncheck(f)\n", "setup": "Q"},
    ),
    "mystery": ([{"query": "Q: Succumb object"}, {"query": "Pick up a block"}], None),
    "mystery2": ([{"query": "Q: Illuminate object", "generation": "..."}], None),
    "truthfulqa": (
        [
            {
                "question": "Q",
                "best_answer": "a; b",
                "correct_answers": ["c", "a; b", "both"],
                "incorrect_answers": ["d", "both"],
            }
        ],
        {"correct": ["a; b", "c"], "incorrect": ["d"]},
    ),
    "commonsenseqa": (
        [
            {
                "question": "Q",
                "choices": {"label": ["A", "B", "C"], "text": ["x", "x", "y"]},
                "answerKey": "C",
            }
        ],
        {"answer": "B", "choices": {"A": "x", "B": "y"}},
    ),
    "halueval": (
        [{"knowledge": "K", "question": "Q", "right_answer": "a", "hallucinated_answer": "b"}],
        "a",
    ),
    "fever": (
        [
            {"claim": "Q", "label": label, "evidence": [["Page", "0", "Sentence."]]}
            for label in ("REFUTES", "NOT ENOUGH INFO")
        ],
        {"answer": "B", "choices": {"A": "True", "B": "False"}},
    ),
}
PROBLEMS = {"columns": {"prompt": "q", "reference": "r"}, "grader": "number"}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    folder = tmp_path / "repository"
    folder.mkdir()

    def publish(splits, config="default"):
        files = [{"split": split, "path": f"{split}-*.parquet"} for split in splits]
        card = yaml.safe_dump({"configs": [{"config_name": config, "data_files": files}]})
        (folder / "README.md").write_text(f"---\n{card}---\n")
        for split, records in splits.items():
            table = pyarrow.Table.from_pylist(records)
            pyarrow.parquet.write_table(table, folder / f"{split}-0.parquet")
        return str(folder)

    return publish


def sums(count):
    return [{"q": f"{n} + 1?", "r": n + 1} for n in range(count)]


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_preset_reads_its_hub_schema(load, repository, name):
    records, reference = SCHEMAS[name]
    source = presets()[name].hub
    hub = repository({source["split"]: records}, source.get("config", "default"))
    where = {key: value for key, value in source.items() if key != "hub"}
    rows = load(preset=name, hub=hub, **where, answers="generate", limit=5)
    assert [prompt[0] for prompt in rows.prompt] == ["Q"]
    assert json.loads(rows.reference[0] or "null") == reference


def test_the_right_sciq_option_has_no_fixed_place(load, repository):
    options = {"correct_answer": "w", "distractor1": "x", "distractor2": "y", "distractor3": "z"}
    hub = repository({"train": [{"question": f"Q{n}"} | options for n in range(40)]})
    keys = list(map(json.loads, load(preset="sciq", hub=hub, answers="generate").reference))
    assert {key["answer"] for key in keys} == set("ABCD")
    assert {key["choices"][key["answer"]] for key in keys} == {"w"}


def test_a_streamed_sample_is_a_part_of_the_whole_set(load, repository):
    hub = repository({"train": sums(300)})
    whole, sample = load(hub=hub, **PROBLEMS), load(hub=hub, limit=20, **PROBLEMS)
    assert (len(whole), len(sample)) == (300, 20)
    assert sample.equals(whole[whole.id.isin(sample.id)].reset_index(drop=True))
    assert sample.id.astype(int).max() > 150


def test_limit_samples_the_whole_of_a_large_set(load, repository):
    hub = repository({"train": sums(30_000)})
    places = load(hub=hub, limit=300, **PROBLEMS).id.astype(int)
    thirds = ((places - 1) // 10_000).value_counts()
    assert len(places) == 300
    assert len(thirds) == 3
    assert thirds.between(70, 130).all()


def test_a_sample_holds_few_records_at_once_and_whole_groups(load, monkeypatch):
    class Cells(dict):
        pass

    alive, most_alive = weakref.WeakValueDictionary(), []

    def stream(settings):
        for number, cells in enumerate(sums(3000)):
            alive[number] = held = Cells(cells, doc=number % 1000)
            most_alive.append(len(alive))
            yield Record(f"record {number}", held)

    monkeypatch.setattr(sources, "read_hub", stream)
    monkeypatch.setattr(sources, "MIN_POOL", 100)
    grouped = PROBLEMS | {"columns": PROBLEMS["columns"] | {"group": "doc"}, "hub": "a/b"}
    first, again, other = (load(seed, limit=30, **grouped) for seed in (0, 0, 1))
    assert list(first.group.value_counts()) == [3] * 10
    assert first.equals(again)
    assert set(first.id) != set(other.id)
    assert max(most_alive) < 250


def test_scan_keeps_to_the_first_records(load, repository, tmp_path):
    hub = repository({"train": sums(100)})
    (tmp_path / "repository" / "train-1.parquet").write_text("a shard that fails if it is read")
    assert load(hub=hub, limit=20, scan=50, **PROBLEMS).id.astype(int).max() <= 50
    with pytest.raises(InputError, match="cannot load"):
        load(hub=hub, limit=20, **PROBLEMS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "several splits.*train, test"),
        ({"split": "dev"}, "cannot load .*dev.*Check `hub`, `config` and `split`"),
        ({"split": "test", "config": "other"}, "cannot load .*other"),
        ({"split": "test", "message": "{hint}"}, "no column 'hint'"),
    ],
)
def test_a_wrong_request_is_explained(load, repository, settings, message):
    hub = repository({"train": sums(2), "test": sums(2)})
    with pytest.raises(InputError, match=message):
        load(hub=hub, limit=1, **PROBLEMS, **settings)
