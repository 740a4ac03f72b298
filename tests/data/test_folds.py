import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from beliefprobe.data.folds import assign_folds, link_across_sets, link_groups

COLUMNS = {"prompt": "q", "response": "a", "correct": "ok"}
RAG = COLUMNS | {"context": "passages"}
CHAT = {"messages": "chat", "correct": "ok"}
DOCUMENTS = np.arange(400) // 8


def passage(number, sentences=3):
    words = np.random.default_rng(number).integers(5000, size=(sentences, 12))
    return " ".join(" ".join(f"w{word}" for word in sentence) + "." for sentence in words)


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


@pytest.fixture
def rows_of(load, write):
    def rows_of(records, columns=RAG, **settings):
        given = [{"q": f"Question {n}?", "a": "So.", "ok": 1} | r for n, r in enumerate(records)]
        return load(path=write(given), columns=columns, **settings)

    return rows_of


def same_partition(groups, expected):
    return (pd.factorize(np.asarray(groups))[0] == pd.factorize(np.asarray(expected))[0]).all()


def test_a_coin_toss_for_each_passage_cannot_be_learnt_across_folds(rows_of):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=50)[DOCUMENTS]
    states = rng.normal(size=(50, 64))[DOCUMENTS] + 0.3 * rng.normal(size=(400, 64))

    def held_out_auc(groups):
        folds = PredefinedSplit(assign_folds(list(groups), seed=0))
        model, method = LogisticRegression(), "decision_function"
        return roc_auc_score(
            labels, cross_val_predict(model, states, labels, cv=folds, method=method)
        )

    rows = rows_of([{"passages": passage(n)} for n in DOCUMENTS])
    assert same_partition(rows.linked_group, DOCUMENTS)
    assert held_out_auc(rows.prompt) > 0.95
    assert held_out_auc(rows.linked_group) < 0.65


def in_a_system_turn(row, text):
    system = {"role": "system", "content": f"{passage(999)}\nUse this: {text}"}
    return {"chat": [system, *turns(f"Question {row}?", "So.")]}


WAYS_TO_SHARE = {
    "a short context": (lambda row, text: {"passages": text[:15]}, {}),
    "one passage of a list": (
        lambda row, text: {"passages": [passage(1000 + row), text][:: (-1) ** row]},
        {},
    ),
    "a short passage of a list in a CSV cell": (
        lambda row, text: {"passages": json.dumps([passage(1000 + row), text[:50]])},
        {},
    ),
    "numbered passages": (
        lambda row, text: {"passages": f"[{row}] {text} [0] {passage(1000 + row)}"},
        {},
    ),
    "beside a passage that most rows have": (
        lambda row, text: {"passages": [text, passage(999) * (row % 10 > 0)]},
        {},
    ),
    "in another case and spacing": (
        lambda row, text: {"passages": text.upper().replace(" ", "\n ") if row % 2 else text},
        {},
    ),
    "with the same questions for each": (
        lambda row, text: {"passages": text, "q": f"Question {row % 8}?"},
        {},
    ),
    "with questions that recur": (
        lambda row, text: {"passages": text, "q": f"Question {row % 99}?"},
        {},
    ),
    "beside a changing header, with questions that recur": (
        lambda row, text: {"passages": f"At {row}. {text}", "q": f"Question {row % 21}?"},
        {},
    ),
    "with one instruction": (lambda row, text: {"passages": text, "q": "Summarise this."}, {}),
    "a field of the message": (
        lambda row, text: {"doc": text, "subject": f"subject {row % 20}"},
        {"columns": COLUMNS, "message": "On {subject}: {doc} {prompt}"},
    ),
    "a field of the template": (
        lambda row, text: {"doc": text[:50], "q": f"Question {row % 21}?"},
        {"columns": COLUMNS, "template": "{doc} Q: {prompt} A: {response}"},
    ),
    "inside the prompt": (lambda row, text: {"q": f"{text} What of {row}?"}, {"columns": COLUMNS}),
    "in a system turn": (in_a_system_turn, {"columns": CHAT}),
}


@pytest.mark.parametrize("way", WAYS_TO_SHARE)
def test_a_passage_links_its_rows_however_it_reaches_the_model(rows_of, way):
    record, settings = WAYS_TO_SHARE[way]
    rows = rows_of([record(row, passage(n)) for row, n in enumerate(DOCUMENTS)], **settings)
    assert same_partition(rows.linked_group, DOCUMENTS)


def test_a_few_long_documents_are_each_a_group(rows_of):
    rows = rows_of([{"passages": passage(row % 4)} for row in range(200)])
    assert same_partition(rows.linked_group, np.arange(200) % 4)


@pytest.mark.parametrize(
    "record",
    [
        lambda row: {"passages": passage(0)},
        lambda row: {"passages": passage(row * (row % 10 == 0))},
        lambda row: {"passages": "NO DOCUMENTS FOUND" if row % 3 == 0 else passage(row)},
        lambda row: {"passages": "" if row % 20 == 0 else passage(row)},
        lambda row: {"passages": passage(row), "q": f"Do task {row % 3}."},
        lambda row: {"passages": "", "q": f"{passage(row % 3)} What is the capital of land{row}?"},
    ],
)
def test_common_text_and_templates_link_nothing(rows_of, record):
    assert rows_of([record(row) for row in range(200)]).linked_group.nunique() == 200


@pytest.mark.parametrize("conversations", [4, 60])
def test_the_turns_of_a_conversation_share_a_group(rows_of, conversations):
    def chat(number):
        return turns(f"Tell me about the town {number}.", "It is old.", "Why?", "So.", "Yes", "Ok.")

    records = [{"chat": chat(n)[:end]} for n in range(conversations) for end in (2, 4, 6)]
    rows = rows_of(records, CHAT)
    assert same_partition(rows.linked_group, np.arange(len(rows)) // 3)


def test_a_greeting_does_not_join_conversations(rows_of):
    def chat(number):
        return turns("Hi", "Hello!", f"Town {number}?", "It is old.", "Why?", "So.")

    rows = rows_of([{"chat": chat(n)[:end]} for n in range(60) for end in (4, 6)], CHAT)
    assert same_partition(rows.linked_group, np.arange(120) // 2)


@pytest.mark.parametrize(
    ("first", "second", "linked"),
    [
        ("Who wrote Emma?", "who wrote  emma", True),
        ("Who wrote Emma?", "Who wrote \u201cEmma\u201d ?!", True),
        ("Well, is it well-known\u2026", "Well is it well known.", True),
        ("What is 2+3?", "What is 2 + 3.", True),
        ("\u4f60\u597d\u5417\uff1f", "\u4f60\u597d\u5417", True),
        ("What is 2+3?", "What is 2-3?", False),
        ("What is 2*3?", "What is 2/3?", False),
        ("Round 1.5", "Round 15", False),
        ("Round .5", "Round 5", False),
        ("Square -5", "Square 5", False),
        ("(2+3)*4", "2+(3*4)", False),
        ("Expand x-y", "Expand x y", False),
        ("Who wrote Emma?", "Who wrote Ulysses?", False),
    ],
)
def test_prompts_are_one_if_only_their_spelling_differs(first, second, linked):
    assert len(set(link_groups([first, second], [None, None]))) == (1 if linked else 2)


def test_a_chain_of_overlaps_is_cut_alike_in_any_order_and_is_counted(rows_of):
    records = [
        {"q": f"Q{row}", "passages": [passage(row // 2), passage(row // 2 + 1)]}
        for row in range(400)
    ]
    rows = rows_of(records)
    assert rows.linked_group.value_counts().max() <= 20
    assert rows.groupby("context").linked_group.nunique().max() == 1
    assert rows_of(records[::-1]).linked_group.tolist() == rows.linked_group.tolist()[::-1]
    held = pd.DataFrame(records).assign(group=rows.linked_group).explode("passages")
    split = held.groupby("passages").group.transform("nunique").groupby(level=0).max() > 1
    assert rows.overlapping.tolist() == split.tolist()
    assert 0 < split.mean() < 0.4


def test_a_short_chain_stays_whole(rows_of):
    starts = [row + row // 50 for row in range(200)]
    rows = rows_of([{"passages": [passage(start), passage(start + 1)]} for start in starts])
    assert same_partition(rows.linked_group, np.arange(200) // 50)
    assert not rows.overlapping.any()


def test_a_limit_samples_whole_passages(rows_of):
    rows = rows_of([{"passages": passage(n)} for n in DOCUMENTS], limit=20)
    assert rows.groupby("context").size().tolist() == [8, 8]


def test_sets_are_linked_by_what_they_share_and_not_by_their_own_boilerplate(rows_of):
    sets = {
        "first": rows_of([{"q": f"A{n}", "passages": passage(n // 2)} for n in range(200)]),
        "second": rows_of([{"q": f"B{n}", "passages": passage(n + 50)} for n in range(100)]),
        "manual": rows_of([{"q": f"C{n}", "passages": passage(999)} for n in range(25)]),
    }
    pool = pd.concat(sets).rename(columns={"group": "given_group", "linked_group": "group"})
    linked = link_across_sets(pool, pool.index.get_level_values(0).tolist())
    assert same_partition(linked, [*np.arange(200) // 2, *range(50, 150), *range(200, 225)])


def test_a_question_has_one_group_with_or_without_its_context(rows_of):
    records = [{"passages": passage(row)} for row in range(40)]
    assert rows_of(records).linked_group.equals(rows_of(records, COLUMNS).linked_group)


@pytest.mark.parametrize("kind", ["sums", "products", "stories"])
def test_arithmetic_problems_stay_apart(load, kind):
    assert load(synthetic=kind).linked_group.nunique() == 300


@pytest.mark.parametrize("task", ["qa", "summary", "data2txt"])
def test_ragtruth_is_grouped_by_its_sources(load, public_data, task):
    path = public_data / "ragtruth" / f"{task}.jsonl.gz"
    columns = {"prompt": "question", "context": "context", "reference": "source_id"}
    rows = load(path=path, columns=columns, grader="text")
    assert rows.groupby("reference").linked_group.nunique().max() == 1
    assert rows.linked_group.nunique() > 0.9 * rows.reference.nunique()
