import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.atomic import write_json
from beliefprobe.core.controls import CONTROLS
from beliefprobe.data.rows import load_rows
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.experiments.probing import compare
from beliefprobe.experiments.probing.specs import CompareSpec
from beliefprobe.pipeline import examples
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.layouts import FILE, INDICES
from beliefprobe.pipeline.specs import ExamplesSpec
from beliefprobe.pipeline.subsets import cv_splits
from beliefprobe.probes import words
from beliefprobe.probes.nested import validate

COLUMNS = {"prompt": "q", "response": "a", "correct": "ok"}
ROWS = 150
LABELS = np.random.default_rng(0).integers(2, size=ROWS)
PASSAGES = [f"Page {n} is here." if ok else "NO DOCUMENTS FOUND" for n, ok in enumerate(LABELS)]


@pytest.fixture
def examples_of(tmp_path):
    """Runs the examples stage on a table, with tokens that say nothing."""

    def examples_of(table, **settings):
        table.to_json(tmp_path / "log.jsonl", orient="records", lines=True)
        rows = load_rows("log", DatasetSettings(path=tmp_path / "log.jsonl", **settings), 0)
        rows.to_parquet(tmp_path / "rows.parquet")
        layouts = {"row": rows.index, "sample": 0, "cut_off": False, "token_ids": 0, "answer": None}
        pd.DataFrame(layouts | dict.fromkeys(INDICES, 1)).to_parquet(tmp_path / FILE)
        write_json(tmp_path / "skipped.json", [])
        here = Artifact("", work=tmp_path)
        spec = ExamplesSpec(
            seed=0,
            curate=False,
            primary="response_end",
            cut_off="unlabelled",
            typed_labels={},
            table=here,
            tokens=here,
            grades=None,
        )
        examples.run(Job(tmp_path, "examples"), spec)
        return pd.read_parquet(tmp_path / "examples/examples.parquet")

    return examples_of


def log(**columns):
    questions = [f"Question {n}?" for n in range(ROWS)]
    return pd.DataFrame({"q": questions, "a": "It is so.", "ok": LABELS} | columns)


def scores_of(table, *methods):
    design, controls = (
        cv_splits(table, "response_end")["all"],
        control_probes(table, "response_end"),
    )
    return design, {name: validate(*controls[name], design).scores for name in methods}


def chats(*roles):
    return [
        [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
        for texts in ((passage, "Ok.", f"Question {n}?") for n, passage in enumerate(PASSAGES))
    ]


IN_A_CHAT = {"columns": {"messages": "chat", "response": "a", "correct": "ok"}}


def word_scores(table, position, design):
    return validate(*control_probes(table, position)["bag_of_words"], design).scores


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        ({"doc": PASSAGES}, {"columns": COLUMNS | {"context": "doc"}}),
        ({"doc": PASSAGES}, {"columns": COLUMNS, "message": "{prompt} ({doc})"}),
        ({"doc": PASSAGES}, {"columns": COLUMNS, "template": "{doc} {prompt} {response}"}),
        ({"chat": chats("user", "assistant", "user")}, IN_A_CHAT),
        ({"chat": chats("system", "assistant", "user")}, IN_A_CHAT),
    ],
)
def test_the_bag_of_words_reads_all_that_the_model_read(examples_of, cells, settings):
    table = examples_of(log(**cells), **settings)
    for position in ("prompt_end", "response_end"):
        design = cv_splits(table, position)["all"]
        assert design.auc(word_scores(table, position, design)).value > 0.99


def test_the_bag_of_words_reads_nothing_that_the_model_did_not(examples_of):
    table = log(doc=PASSAGES, a=PASSAGES)
    table = examples_of(table, columns=COLUMNS | {"context": "doc"}, message="Say: {prompt}")
    design = cv_splits(table, "prompt_end")["all"]
    assert design.auc(word_scores(table, "prompt_end", design)).interval().low < 0.5
    assert list(control_probes(table, "prompt_end")) == ["length", "bag_of_words"]


def test_novel_words_counts_what_the_input_lacks():
    responses = ["PARIS is, is not!", "Lyon or Lyon", ""]
    found = words.novel_words(["Paris is big."] * 3, responses)
    np.testing.assert_allclose(np.expm1(found[:, 0]), [1, 3, 0])
    np.testing.assert_allclose(found[:, 1], [0.25, 1, 0])


def test_novel_words_finds_the_answers_that_leave_their_context(examples_of):
    names = np.random.default_rng(1).integers(10**6, size=(2, ROWS)).astype(str)
    table = log(doc=names[0], a=np.where(LABELS, names[0], names[1]))
    table = examples_of(table, columns=COLUMNS | {"context": "doc"})
    design, scores = scores_of(table, "novel_words", "bag_of_words")
    assert design.auc(scores["novel_words"]).value == 1
    assert design.auc(scores["bag_of_words"]).value < 0.65


def test_a_probe_that_only_knows_the_source_is_shown_up(examples_of, tmp_path):
    rng = np.random.default_rng(2)
    good = (rng.random(ROWS) < 0.7) == LABELS
    writers = np.where(np.arange(ROWS) < 3, "", np.where(good, "Good", "bad"))
    table = examples_of(log(model=writers), columns=COLUMNS | {"source": "model"})
    assert list(control_probes(table, "response_end")) == list(CONTROLS)
    scores = scores_of(table, "source", "novel_words")[1]
    probe = good + rng.normal(0, 0.01, ROWS)
    for name, columns in (
        ("controls", {f"all/{m}": scores[m] for m in scores}),
        ("p", {"all": probe}),
    ):
        Job(tmp_path, name).save("scores", pd.DataFrame(columns))
    rows, controls, fitted = (
        Artifact(name, work=tmp_path) for name in ("examples", "controls", "p")
    )
    spec = CompareSpec(
        primary="response_end", examples=rows, controls=controls, probes=[("logistic", fitted)]
    )
    compare.run(Job(tmp_path, "out"), spec)

    leads = pd.read_parquet(tmp_path / "out/comparisons.parquet").set_index("against")
    assert leads.low["source"] < 0 < leads.low["novel_words"]
    within = pd.read_parquet(tmp_path / "out/by_source.parquet").set_index(["method", "source"])
    assert within.auc["source"][["Good", "bad"]].tolist() == [0.5, 0.5]
    assert (within.n["logistic", "(none)"], np.isnan(within.auc["logistic", "(none)"])) == (3, True)
    folds = table.assign(probe=probe).query("source == 'Good'").groupby("fold")
    aucs = [roc_auc_score(fold.label, fold.probe) for _, fold in folds if fold.label.nunique() > 1]
    assert within.auc["logistic", "Good"] == pytest.approx(np.mean(aucs))


def test_a_source_that_names_each_row_predicts_nothing(examples_of):
    table = examples_of(log(), columns=COLUMNS | {"source": "q"})
    design, scores = scores_of(table, "source")
    assert design.auc(scores["source"]).value == 0.5
