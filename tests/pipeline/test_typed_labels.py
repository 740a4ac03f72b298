import hashlib
import shutil

import pandas as pd
import pytest

from beliefprobe.core.atomic import write_json
from beliefprobe.core.csv import write_csv
from beliefprobe.core.errors import InputError
from beliefprobe.data.label_sheet import label_sheet
from beliefprobe.data.rows import load_rows
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline.examples import join
from beliefprobe.pipeline.layouts import FILE, INDICES
from beliefprobe.pipeline.specs import JoinSpec
from beliefprobe.pipeline.typed_labels import keep_typed_labels, typed_labels
from beliefprobe.study.config import read_study

COLUMNS = {"prompt": "q", "context": "passages", "response": "a", "wrong": "review"}
WORDS = {"hallucinated": True, "faithful": False, "partial": None}


class Log:
    """Four rows that differ in their context or their response alone, and a sheet of them."""

    def __init__(self, folder):
        self.folder = folder
        self.sheet = folder / "results/reader/log/to_label.csv"
        self.kept = folder / "results/typed_labels.csv"
        self.data = pd.DataFrame(
            {
                "q": '=Qu\u00e9, "dice";\nhere?',
                "passages": ["one", "two", "one", "two"],
                "a": ["A", "A", "B", "B"],
                "review": "",
                "toxic": "",
            }
        )
        write_csv(self.sheet, label_sheet(self.rows().assign(p_correct=0.5)))

    def study(self, name="log", **changes):
        self.data.to_csv(self.folder / "log.csv", index=False, lineterminator="\r\n")
        log = {"path": str(self.folder / "log.csv"), "columns": COLUMNS, "values": WORDS} | changes
        config = {"models": {"reader": {"source": "model"}}, "datasets": {name: log}}
        return read_study(config | {"results": str(self.folder / "results")})

    def rows(self, name="log", **changes):
        return load_rows(name, self.study(name, **changes).datasets[name], 0)

    def typed(self, **columns):
        return pd.read_csv(self.sheet, dtype=str, keep_default_na=False).assign(**columns)

    def type(self, **columns):
        self.typed(**columns).to_csv(self.sheet, index=False)

    def labels(self, name="log", **changes):
        rows, table = self.rows(name, **changes), self.folder / "rows.parquet"
        rows.to_parquet(table)
        found = typed_labels(self.study(name, **changes), {name: table}).get(name, {})
        return [found.get(key) for key in rows.key]


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


def test_the_sheet_shows_the_context_and_planning_writes_nothing(log):
    assert log.typed().context.tolist() == ["one", "two", "one", "two"]
    assert log.labels() == [None] * 4
    assert list(keep_typed_labels(log.study())) == [log.sheet]
    log.type(correct=["yes", "no", "", "no"])
    before = log.sheet.read_bytes()
    assert log.labels() == [1, 0, None, 0]
    assert (log.sheet.read_bytes(), log.kept.exists()) == (before, False)


@pytest.mark.parametrize(
    "columns",
    [
        {"correct": ["TRUE", " False ", "", "0.0"]},
        {"correct": ["Correct", "WRONG", "", "n"]},
        {"correct": ["Faithful", "hallucinated", "partial", "hallucinated"]},
        {"wrong": ["no", "yes", "", "1"]},
        {"Review": ["no", "Hallucinated", "", "yes"]},
        {"correct": ["y", "", "", "n"], "review": ["faithful", "yes", "", ""]},
    ],
)
def test_a_label_may_be_typed_in_the_words_of_the_sheet_or_of_the_data(log, columns):
    log.type(**columns)
    assert log.labels() == [1, 0, None, 0]


@pytest.mark.parametrize(
    "saving",
    [
        {"sep": ";", "encoding": "cp1252", "lineterminator": "\r\n"},
        {"sep": "\t", "encoding": "utf-16"},
        {"encoding": "utf-8-sig", "lineterminator": "\r", "quoting": 1},
        {"index": True},
    ],
)
def test_the_sheet_may_be_sorted_and_saved_as_spreadsheets_do(log, saving):
    typed = log.typed(correct=["1", "0", "", "0"])
    typed.iloc[::-1, ::-1].rename(columns=str.title).to_csv(log.sheet, **{"index": False} | saving)
    assert log.labels() == [1, 0, None, 0]
    keep_typed_labels(log.study())
    assert set(pd.read_csv(log.kept).prompt) == {"'" + log.data.q[0]}


def test_empty_columns_at_the_edge_of_the_sheet_are_nothing(log):
    typed = log.typed(correct=["1", "0", "", "0"], x="", y="").rename(columns={"x": "", "y": ""})
    typed.to_csv(log.sheet, index=False)
    keep_typed_labels(log.study())
    assert pd.read_csv(log.kept).notes.isna().tolist() == [True] * 3


def test_the_sheet_may_be_saved_as_a_workbook(log):
    log.typed(correct=[True, False, None, 0]).to_excel(log.sheet.with_suffix(".xlsx"), index=False)
    assert log.labels() == [1, 0, None, 0]


def test_kept_labels_follow_their_rows_and_add_up_over_rounds(log):
    log.type(correct=["yes", "no", "partial", ""], remark=["sure", "", "", ""])
    digest = hashlib.sha256(log.sheet.read_bytes()).hexdigest()
    assert keep_typed_labels(log.study()) == {log.sheet: digest}
    log.type(correct=["yes", "", "", "no"], remark=["very sure", "", "", ""])
    for _ in range(2):
        keep_typed_labels(log.study())
    shutil.rmtree(log.sheet.parents[1])
    kept = pd.read_csv(log.kept, keep_default_na=False)
    assert kept.correct.tolist() == ["yes", "no", "", "no"]
    assert kept.notes.tolist() == ["sure; very sure", "", "partial", ""]
    assert set(kept.dataset) == {"log"}
    log.data = pd.concat([log.data[:1].assign(a="New"), log.data[::-1]])
    assert log.labels() == [None, 0, None, 0, 1]
    reworded = {"system": "Be brief.", "message": "{prompt} See {context}"}
    assert log.labels("renamed", **reworded) == [None, 0, None, 0, 1]


def test_a_label_is_not_given_to_other_text_or_another_question(log, capsys):
    log.type(correct=["yes", "no", "", ""])
    keep_typed_labels(log.study())
    toxicity = COLUMNS | {"wrong": "toxic"}
    assert log.labels("toxicity", columns=toxicity) == [None] * 4
    assert not capsys.readouterr().err
    log.data.loc[0, "a"] = "Rewritten"
    assert log.labels() == [None, 0, None, None]
    assert "no longer has, or whose text has changed: 1." in capsys.readouterr().err
    keep_typed_labels(log.study())
    assert len(pd.read_csv(log.kept)) == 2


def test_a_sheet_in_another_configs_words_is_not_called_safe(log):
    log.type(correct=["faithful", "", "", ""])
    assert keep_typed_labels(log.study("other")) == {}
    assert log.labels() == [1, None, None, None]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"correct": ["", "maybe", "", ""]}, "to_label.csv, row 3.*unknown label 'maybe'"),
        ({"review": ["", "", "eh", ""]}, "row 4.*unknown label 'eh' in 'review'"),
        ({"correct": "yes", "review": "yes"}, "row 2.*both correct and wrong"),
        ({"correct": "yes", "key": ""}, "row 2.*`key`"),
        ({"label": ["1", "0", "", ""]}, "'label' holds labels.*Move them to 'correct'"),
        ({"": ["yes", "", "", ""]}, "'' holds labels"),
    ],
)
def test_a_bad_label_is_refused_by_its_row(log, columns, message):
    log.type(**columns)
    with pytest.raises(InputError, match=message):
        log.labels()


def test_a_label_that_contradicts_another_names_both(log):
    log.type(correct=["yes", "", "", ""])
    keep_typed_labels(log.study())
    log.type(correct=["no", "", "", ""])
    with pytest.raises(
        InputError, match=r"to_label.csv, row 2.*wrong.*typed_labels.csv, row 2.*correct"
    ):
        keep_typed_labels(log.study())
    log.type(correct="")
    log.data.loc[0, "review"] = "hallucinated"
    with pytest.raises(
        InputError, match=r"typed_labels.csv, row 2.*correct.*log.csv, row 2.*wrong"
    ):
        log.labels()
    log.data.loc[0, "review"] = "faithful"
    assert log.labels() == [None] * 4


def test_a_label_for_the_models_own_answer_is_for_that_answer_alone(log):
    problems = {"columns": {"prompt": "q", "reference": "a"}, "values": {}, "grader": "text"}
    log.data = log.data[:1]
    log.rows(**problems).to_parquet(log.folder / "rows.parquet")
    samples = {"row": 0, "sample": [0, 1, 2], "answer": ["Hm", "Eh", "A"], "cut_off": False}
    pd.DataFrame(samples | dict.fromkeys([*INDICES, "token_ids"], 1)).to_parquet(log.folder / FILE)
    grades = {"correct": [None, None, True], "answer": "", "reason": ""}
    pd.DataFrame(grades).to_parquet(log.folder / "grades.parquet")
    write_json(log.folder / "skipped.json", [])

    def examples():
        typed = typed_labels(log.study(**problems), {"log": log.folder / "rows.parquet"})
        here = Artifact("", work=log.folder)
        spec = JoinSpec(
            seed=0,
            cut_off="unlabelled",
            typed_labels=typed.get("log", {}),
            table=here,
            tokens=here,
            grades=here,
        )
        return join(Job(log.folder, "examples"), spec)[0]

    write_csv(log.sheet, label_sheet(examples()[:2].assign(p_correct=0.5)))
    log.type(correct=["", "no"])
    assert examples().label.tolist() == [pd.NA, 0, 1]


@pytest.mark.parametrize("text", ["a\0b", "\r", '"', "key;id;correct\nyes", "\ufeff=1", "yes"])
def test_no_text_in_a_row_passes_for_a_label_or_hides_one(log, text):
    log.data = log.data.assign(q="Q" + text, a=[text, text, "", ""])
    write_csv(log.sheet, label_sheet(log.rows().assign(p_correct=0.5)))
    assert log.labels() == [None] * 4
    write_csv(log.sheet, label_sheet(log.rows().assign(p_correct=0.5)).assign(correct="no"))
    keep_typed_labels(log.study())
    log.sheet.unlink()
    assert log.labels() == [0] * 4
