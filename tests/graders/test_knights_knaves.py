import json

import pyarrow.parquet as pq
import pytest

from beliefprobe.core.errors import InputError

ROLES = {"Ann": True, "Anna": True, "Bob": False}
SENTENCE = "Ann is a knight, Anna is a knight, and Bob is a knave."


@pytest.mark.parametrize("reference", [ROLES, json.dumps(ROLES), SENTENCE, ROLES | {"Cy": None}])
@pytest.mark.parametrize(
    ("response", "correct"),
    [
        (SENTENCE, True),
        ("<answer>(1) Ann is a knight\n(2) Anna is a knight\n(3) Bob is a knave</answer>", True),
        ("- **Ann**: Knight\n- **Anna**: Knight\n- **Bob**: Knave", True),
        ("| Ann | knight |\n| Anna | knight |\n| Bob | knave |", True),
        ('{"Ann": "knight", "Anna": "knight", "Bob": "knave"}', True),
        ("Ann and Anna are knights, and Bob is not a knight.", True),
        ("Knights: Ann, Anna\nKnaves: Bob", True),
        (f"Bob is a knight. No, that fails. {SENTENCE}", True),
        (f"{SENTENCE} If Bob is a knight, then Ann is a knave.", True),
        (f'{SENTENCE} Bob said, "Ann is a knave", which is a lie.', True),
        (f"{SENTENCE} No: Bob is a knight.", False),
        ("Ann is a knight and Bob is a knave.", False),
        ("Ann is a knight, Anna is a knight, Bob is a knave or a knight.", False),
        (f"Suppose {SENTENCE}", False),
    ],
)
def test_reads_the_final_roles(grade, reference, response, correct):
    assert grade("knights_knaves", response, reference).correct == correct


@pytest.mark.parametrize("reference", [None, [True, False], {"Ann": "yes"}, "Ann lies", {}])
def test_an_unusable_reference_is_an_error(grade, reference):
    with pytest.raises(InputError, match="'knights_knaves' grader"):
        grade("knights_knaves", SENTENCE, reference)


@pytest.mark.parametrize("people", range(3, 8))
def test_published_solutions_pass_and_any_other_roles_fail(grade, public_data, people):
    rows = pq.read_table(public_data / f"knights_and_knaves/{people}ppl/test.parquet").to_pylist()
    assert len(rows) == 100
    for row, other in zip(rows, rows[1:] + rows[:1], strict=True):
        roles = dict(zip(row["names"], row["solution"], strict=True))
        worked = "\n".join([*row["cot_repeat_steps"], row["cot_foot"], row["solution_text"]])
        for response in (row["solution_text"], row["solution_text_format"], worked):
            assert grade("knights_knaves", response, roles).correct
        assert not grade("knights_knaves", other["solution_text"], roles).correct
        for name, role in roles.items():
            assert not grade("knights_knaves", worked, roles | {name: not role}).correct
