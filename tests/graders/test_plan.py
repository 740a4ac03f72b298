import json
import re

import pytest

from beliefprobe.core.errors import InputError

PROMPT = """[STATEMENT]
As initial conditions I have that, harmony, planet object a and province object a.
My goal is to have that pain object a.
[PLAN]
attack object a
[PLAN END]

[STATEMENT]
As initial conditions I have that, object a craves object b, harmony, planet object b and province object a.
My goal is to have that object b craves object a.
[PLAN]"""  # noqa: E501
PLAN = "feast a from b\nsuccumb a\nattack b\novercome b from a"
NUMBERED = "1. Feast a from b\n2. Succumb a\n3. Attack b\n4. Overcome b from a"
MYSTERY_2 = {
    **{"attack": "illuminate", "succumb": "silence", "overcome": "distill", "feast": "divest"},
    **{"pain": "pulse", "harmony": "nexus", "province": "essence", "craves": "harmonizes"},
    "planet": "aura",
}
# Valid as written; the published labels judged a faulty translation of these plans.
MISLABELLED_O1_PLANS = {17, 21, 24, 34, 84, 93}


def in_mystery_2(text):
    return re.sub("|".join(MYSTERY_2), lambda word: MYSTERY_2[word[0].lower()], text, flags=re.I)


def instances(public_data, name):
    return json.loads((public_data / "mystery_blocksworld" / name).read_text())["instances"]


@pytest.mark.parametrize("translate", [str, in_mystery_2])
@pytest.mark.parametrize(
    ("response", "correct"),
    [
        (PLAN, True),
        ("- Feast a from b\n- Then succumb a\n- Next, attack b\n- Finally, overcome b a", True),
        ("(feast a b)\n(succumb a)\n(attack b)\n(overcome b a)", True),
        ("Feast(a, b), Succumb(a), Attack(b), Overcome(b, a)", True),
        (PLAN + "\n[PLAN END]\n\n[STATEMENT]\nAnother.\n[PLAN]\nattack a\nattack b", True),
        (re.sub(r"(?m)(?<=\. )(.*)", r"**\1**\n   - Attack c is not needed", NUMBERED), True),
        (f"1. Attack a\n2. Attack b\n\nThat fails. Instead:\n\n{NUMBERED}", True),
        (f"{NUMBERED}\n\nIn short:\n{PLAN}", True),
        (f"{NUMBERED}\n\nAttack b is the key step.", True),
        (f"{NUMBERED}\n\nNo, rather:\n1. Attack a\n2. Attack b", False),
        (PLAN.replace("succumb a\n", ""), False),
        (PLAN.replace("attack b", "attack b from a"), False),
        (PLAN.replace("attack b", "attack b\nattack"), False),
        (PLAN.replace("\novercome b from a", ""), False),
        (PLAN + "\nfeast b from a", False),
        ("attack object a", False),
        ("It cannot be done.", False),
    ],
)
def test_executes_the_last_plan_on_the_last_problem(grade, translate, response, correct):
    assert grade("plan", translate(response), None, translate(PROMPT)).correct == correct


def test_the_reason_names_the_step_that_fails(grade):
    result = grade("plan", "feast a from b\nattack b", None, PROMPT)
    assert result.answer == "(feast a b)\n(attack b)"
    assert result.reason == "step 2 (attack b) cannot be taken"


@pytest.mark.parametrize("prompt", ["Stack the blocks.", PROMPT.replace("planet", "comet")])
def test_an_unreadable_problem_is_an_error(grade, prompt):
    with pytest.raises(InputError, match="prompt"):
        grade("plan", "no plan", None, prompt)


def test_published_optimal_plans_pass_and_fail_without_their_last_step(grade, public_data):
    problems = instances(public_data, "prompts/task_1_plan_generation.json")
    assert len(problems) == 100
    for problem in problems:
        steps = problem["ground_truth_plan"].splitlines()
        assert grade("plan", "\n".join(steps), None, problem["query"]).correct
        assert not grade("plan", "\n".join(steps[:-1]), None, problem["query"]).correct


def test_agrees_with_the_published_planbench_labels(grade, public_data):
    disagreed, total = [], 0
    for name, mislabelled in [
        ("gpt-4_chat/task_1_plan_generation.json", set()),
        ("o1-preview_chat/task_1_plan_generation_zero_shot.json", MISLABELLED_O1_PLANS),
    ]:
        for row in instances(public_data, f"results/{name}"):
            total += 1
            label = bool(row["llm_correct"]) or row["instance_id"] in mislabelled
            if grade("plan", row["llm_raw_response"], None, row["query"]).correct != label:
                disagreed.append((name, row["instance_id"]))
    print(f"PlanBench: {total - len(disagreed)} of {total}; differing: {disagreed}")
    assert total == 200
    assert len(disagreed) <= 0.02 * total
