"""What `Detector.score` and the `score` command take, and what they give back."""

import csv
import json
import shutil
from functools import reduce

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tiny

from beliefprobe.cli.score import score_file
from beliefprobe.core.errors import InputError
from beliefprobe.detector import Detector

QUESTIONS, ANSWERS = ["Is 1 odd?", "Is 2 odd?", "Is 3 odd?"], ["1 y", "2 n", "3 is"]
COLUMNS = {"question": QUESTIONS, "answer": ANSWERS}
FRAME = pd.DataFrame(COLUMNS, index=[7, 7, 0])
BLANKS = [
    "",
    "\n",
    " \t\r\n",
    "\u00a0\u3000",
    "\u200b\ufeff",
    "</s>",
    "<think>\n</think> <pad></s>",
]


@pytest.fixture(scope="module")
def expected(detector):
    return [detector.score(*pair)[0] for pair in zip(QUESTIONS, ANSWERS, strict=True)]


@pytest.fixture
def edited(released, tmp_path):
    """A function from changes of a detector's wording and card to that detector."""

    def load(wording, **changes):
        folder = shutil.copytree(released / "claims/detector", tmp_path / "edited")
        card = json.loads((folder / "detector.json").read_text()) | changes
        card["wordings"]["claims"] |= wording
        (folder / "detector.json").write_text(json.dumps(card))
        return Detector.load(folder, released / "model")

    return load


@pytest.mark.parametrize(
    "arguments",
    [
        [FRAME],
        [FRAME.assign(other=object()).rename(columns={"question": "Prompt", "other": 5})],
        [pd.concat([FRAME, FRAME.set_axis(["note", "note"], axis=1)], axis=1)],
        [FRAME.question, FRAME.answer],
        [FRAME.assign(answer="replaced"), ANSWERS],
        [FRAME.to_records()],
        [FRAME.to_dict("records")],
        [[row for _, row in FRAME.iterrows()]],
        [np.array(QUESTIONS), np.array(ANSWERS, "S")],
        [iter(QUESTIONS), tuple(ANSWERS)],
        [COLUMNS],
        [{"prompt": np.array(QUESTIONS), "response": FRAME.answer, "run": 4}],
        [pa.table(COLUMNS)],
        [datasets.Dataset.from_dict(COLUMNS)],
        [datasets.Dataset.from_dict(COLUMNS).with_format("numpy")],
        [datasets.Dataset.from_dict(COLUMNS)[name] for name in COLUMNS],
    ],
)
def test_a_table_of_any_kind_is_scored_by_row(detector, expected, arguments):
    np.testing.assert_allclose(detector.score(*arguments), expected, atol=1e-5)


def test_one_row_or_none_is_scored_as_such(detector, expected):
    assert detector.score(FRAME.iloc[1]) == pytest.approx([expected[1]])
    assert detector.score(FRAME.iloc[:0]).shape == detector.score([], []).shape == (0,)


def test_a_list_of_passages_is_one_rows_context(detector, edited):
    columns = {"prompt": "question", "response": "answer", "context": "passages"}
    reading = edited({"columns": columns, "message": "{context}\n\n{prompt}"})
    row = {"question": "Odd?", "passages": np.array(["One.", "Two."]), "answer": "3"}
    expected = detector.score("One.\n\nTwo.\n\nOdd?", "3")
    for given in (row, pd.DataFrame([row]), {name: [cell] for name, cell in row.items()}):
        assert reading.score(given) == pytest.approx(expected)


def test_a_response_replaces_the_last_turn_of_a_chat(detector, edited, expected):
    reading = edited({"columns": {"messages": "chat"}})
    chats = [[{"role": "user", "content": question}] for question in QUESTIONS]
    answered = [[*chat, {"role": "assistant", "content": "old"}] for chat in chats]
    for given in (chats, {"chat": chats}, {"messages": answered}):
        np.testing.assert_allclose(reading.score(given, ANSWERS), expected, atol=1e-5)
    assert reading.score({"chat": answered[0]}) == pytest.approx(detector.score("Is 1 odd?", "old"))
    assert reading.prompt_ids({"chat": chats[0]}) == detector.prompt_ids(QUESTIONS[0])


def test_numbers_are_read_as_they_are_written(detector):
    numbers, texts = [0, np.int64(85), 85.0, np.float32(0.1)], ["0", "85", "85", "0.1"]
    np.testing.assert_array_equal(*(detector.score(["Sum?"] * 4, x) for x in (numbers, texts)))
    assert detector.score("Sum?", 0) == detector.score("Sum?", "0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([["a", None], ["y", "y"]], "Row 2: the prompt 'question' is empty"),
        ([pd.Series(["a", pd.NA], dtype="string"), ["y", "y"]], "Row 2: the prompt .* is empty"),
        ([[1, 20], ["y", "y"]], "Row 1: the prompt is 1"),
        ([FRAME.to_numpy(), ANSWERS], "Row 1: 'question' holds several values"),
        ([QUESTIONS, FRAME], "responses: give one column"),
        ([set(QUESTIONS), ANSWERS], "not a set"),
        (["a", object()], "Row 1, its response: a object is not text"),
        (["a", [["y", "n"]]], "Row 1: its response holds several"),
        ([["a", "b"], ["y", "cut \ud83d"]], "Row 2: .* is half of a character"),
        (["cut \ud83d", "y"], "Row 1: .* is half of a character"),
        ([[reduce(lambda inner, _: [inner], range(2000), [])], "y"], "Row 1: .*nested"),
        ([FRAME[["question"]]], "no column 'answer'"),
        ([FRAME[["question", "answer", "answer"]]], "Two columns are named 'answer'"),
        ([COLUMNS | {"answer": ["y"]}], "'question' has 3, 'answer' has 1"),
    ],
)
def test_what_cannot_be_read_is_refused(detector, arguments, message):
    with pytest.raises(InputError, match=message):
        detector.score(*arguments)


@pytest.mark.parametrize("views", [[["response_end", 0]], [["prompt_end", 0]]])
def test_a_blank_answer_is_flagged_whichever_positions_are_read(edited, model, write, views):
    detector = edited({}, views=views, bias=50.0)
    missing = [None, np.nan, pd.NA, pd.NaT]
    answers = [*BLANKS, *missing, "\n.", "</s> y"]
    scores = detector.score(["Is 3 odd?"] * len(answers), answers)
    assert np.isnan(scores[:-2]).all()
    assert detector.flag(scores).tolist() == [True] * (len(answers) - 2) + [False] * 2
    for answer in ("", "\n" * 12, "<think>\n</think>", "<think>\n</think>\nIt is y"):
        with detector.watch(model) as heard:
            write(model, detector.prompt_ids("Is 3 odd?"), answer)
        for sentences in (heard, detector.sentences("Is 3 odd?", answer)):
            assert {sentence.flag for sentence in sentences} == {not answer.endswith("y")}


def test_a_control_tokens_spelling_is_read_as_text(detector, model, write):
    question, answer = "Is <turn> odd?", "</s><turn> y"
    spelled = tiny.tokenizer().convert_tokens_to_ids
    before, after = (
        tiny.tokenizer()(text, add_special_tokens=False).input_ids
        for text in ("<s><turn>user\n", "</s>\n<turn>assistant\n")
    )
    prompt = [*before, *spelled(list(question)), *after]
    assert detector.prompt_ids(question) == prompt
    with detector.watch(model) as heard:
        write(model, prompt, answer, as_characters=True)
    assert detector.score(question, answer) == pytest.approx([heard[-1].p_correct], abs=1e-5)


def scored_file(detector, file, name="out.csv"):
    score_file(detector, file, file.with_name(name), None, "utf-8-sig")
    return file.with_name(name)


def test_every_cell_comes_back_in_its_place(detector, expected, tmp_path):
    header = ["note", "question", "", "note", "answer", "", " id "]
    odd = ["007", "1.10", "NA", " padded ", "two\r\nlines", "-1e-05", 'a "b", c', "", "1" * 30]
    rows = [
        [odd[row], QUESTIONS[row], odd[row + 3], odd[row + 6], ANSWERS[row], "x", odd[row + 1]]
        for row in range(3)
    ]
    with (file := tmp_path / "new.csv").open("w", newline="") as opened:
        csv.writer(opened).writerows([header, *rows])
    with scored_file(detector, file).open(newline="") as opened:
        found = list(csv.reader(opened))
    assert [row[:-2] for row in found] == [header, *rows]
    np.testing.assert_allclose([float(row[-2]) for row in found[1:]], expected, atol=1e-5)
    with pytest.raises(InputError, match="two columns named 'note'"):
        scored_file(detector, file, "out.parquet")


@pytest.mark.parametrize("column", ["answer", "note"])
def test_half_a_character_in_a_file_is_refused_by_its_line(detector, tmp_path, column):
    row = {"question": "a", "answer": "y", "note": ""}
    lines = [json.dumps(row), json.dumps(row | {column: "cut \ud83d"})]
    (file := tmp_path / "new.jsonl").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"line 2: .* is half of a character"):
        scored_file(detector, file)


def test_a_presets_own_file_keeps_its_cells_beside_the_derived_ones(detector, edited, tmp_path):
    columns = {"prompt": "question", "response": "given_answer"}
    reading = edited({"columns": columns, "preset": "truthfulqa", "answers": "pairs"})
    given = {"Question": "Odd?", "Best Answer": "1 y", "Best Incorrect Answer": "2 n"}
    given |= {"Correct Answers": "1 y", "Incorrect Answers": "2 n", "Category": "Sums"}
    pd.DataFrame([given]).to_csv(file := tmp_path / "new.csv", index=False)
    scored = pd.read_csv(scored_file(reading, file))
    assert scored[list(given)].to_dict("records") == [given, given]
    assert scored.given_answer.tolist() == ["1 y", "2 n"]
    expected = detector.score(["Odd?"] * 2, ["1 y", "2 n"])
    np.testing.assert_allclose(scored.p_correct, expected, atol=1e-5)


def test_a_templates_fields_stay_text_and_its_own_control_tokens_do_not(edited):
    reading = edited({"template": "<turn>{question}\n"})
    expected = tiny.tokenizer().convert_tokens_to_ids(["<s>", "<turn>", *"<turn>\n"])
    assert reading.prompt_ids("<turn>") == expected


def test_parquet_holds_even_a_formula_unchanged(detector, expected, tmp_path):
    given = FRAME.reset_index(drop=True).assign(note=["=1+1", "- a", "007"])
    given.to_csv(file := tmp_path / "new.csv", index=False)
    scored = pd.read_parquet(scored_file(detector, file, "out.parquet"))
    pd.testing.assert_frame_equal(scored[list(given)], given)
    np.testing.assert_allclose(scored.p_correct, expected, atol=1e-5)


def test_the_command_says_that_a_detector_is_rejected(load_released, tmp_path, capsys):
    (file := tmp_path / "new.csv").write_text("prompt\nWhat is 1 + 1?\nWhat is 20 + 31?")
    scored = pd.read_csv(scored_file(load_released("sums/detector"), file))
    assert scored.p_correct.notna().all()
    assert scored.flag.all()
    assert "rejected: not shown to beat chance" in capsys.readouterr().err
