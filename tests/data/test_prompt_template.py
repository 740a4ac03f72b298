import json

import pytest

from beliefprobe.core.errors import InputError

RECORD = {"q": "Why {a}?", "a": "So.", "ok": 1, "docs": ["One.", "Two."], "Course Name": "Law"}
COLUMNS = {"prompt": "q", "response": "a", "correct": "ok"}
CHAT = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "Hello."},
    {"role": "assistant", "content": "Hi."},
    {"role": "user", "content": [{"type": "text", "text": "Why?"}]},
    {"role": "assistant", "content": "So."},
]


def turns(rows):
    return [(turn["role"], turn["content"]) for turn in json.loads(rows.messages[0])]


def test_system_examples_and_context_surround_the_prompt(load, write):
    rows = load(
        path=write([RECORD]),
        columns=COLUMNS | {"context": "docs"},
        system="Be {brief}.",
        few_shot=[{"prompt": "2 + 2?", "response": 4}],
    )
    assert turns(rows) == [
        ("system", "Be {brief}."),
        ("user", "2 + 2?"),
        ("assistant", "4"),
        ("user", "One.\n\nTwo.\n\nWhy {a}?"),
    ]
    assert (rows.prompt[0], rows.text[0]) == ("Why {a}?", None)


def test_message_names_roles_and_columns_and_leaves_cells_alone(load, write):
    rows = load(path=write([RECORD]), columns=COLUMNS, message="{course_name}: {prompt} {{x}} {}")
    assert turns(rows) == [("user", "Law: Why {a}? {x} {}")]


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{prompt}", "Why {a}? "),
        ("{prompt}\n", "Why {a}?\n"),
        ("Q: {q}\nA:{response}", "Q: Why {a}?\nA:"),
        ("Q: {q}\nA: {a}\n", "Q: Why {a}?\nA: "),
    ],
)
def test_a_template_gives_the_text_up_to_the_response(load, write, template, text):
    assert load(path=write([RECORD]), columns=COLUMNS, template=template).text[0] == text


def test_without_a_response_the_text_gains_no_space(load, write):
    columns = {"prompt": "q", "correct": "ok"}
    rows = load(path=write([RECORD]), columns=columns, template="{prompt}")
    assert (rows.text[0], rows.response[0]) == ("Why {a}?", None)


@pytest.mark.parametrize(
    ("wording", "message"),
    [
        ({"template": "{response} {prompt}"}, "must end with the response"),
        ({"template": "{promt}"}, "no column 'promt', which `template` names"),
        ({"template": "{prompt.__class__}"}, "no column 'prompt.__class__'"),
        ({"message": "{prompt} {"}, "stray brace"),
        ({"message": '{prompt} {"answer": 1}'}, "inside braces"),
        ({"message": "{prompt} {a}"}, "cannot hold the response"),
    ],
)
def test_faulty_wording_is_explained(load, write, wording, message):
    with pytest.raises(InputError, match=message):
        load(path=write([RECORD]), columns=COLUMNS, **wording)


@pytest.mark.parametrize("cell", [CHAT, json.dumps(CHAT)], ids=["list", "text"])
def test_a_chats_last_assistant_turn_is_the_response(load, write, cell):
    path = write([{"chat": cell, "ok": 1}])
    rows = load(path=path, columns={"messages": "chat", "correct": "ok"}, message="{prompt}!")
    assert (rows.prompt[0], rows.response[0]) == ("Why?", "So.")
    assert [text for _, text in turns(rows)] == ["Be kind.", "Hello.", "Hi.", "Why?!"]


def test_the_model_can_answer_a_chat_under_another_system_prompt(load, write):
    settings = {
        "path": write([{"chat": CHAT, "r": 1}, {"chat": CHAT[:2], "r": 2}]),
        "columns": {"messages": "chat", "reference": "r"},
        "grader": "number",
    }
    with pytest.raises(InputError, match=r"line 2: .*`answers: generate`"):
        load(**settings)
    rows = load(**settings, answers="generate", system="Be brief.")
    assert list(rows.response) == [None, None]
    assert [text for _, text in turns(rows)] == ["Be brief.", "Hello.", "Hi.", "Why?"]


@pytest.mark.parametrize(
    ("chat", "message"),
    [
        ("Hello.", "must be a list of turns"),
        (CHAT[:1], "must end in a user turn"),
        ([{"role": "user", "content": [{"type": "image"}]}], "lacks a role or a text"),
    ],
)
def test_a_faulty_chat_names_its_row(load, write, chat, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        load(path=write([{"chat": chat, "ok": 1}]), columns={"messages": "chat", "correct": "ok"})
