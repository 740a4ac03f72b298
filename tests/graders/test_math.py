import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case
from beliefprobe.graders.run import grade_all


@pytest.mark.parametrize(
    ("response", "reference", "correct"),
    [
        (r"So $\boxed{0.5}$. That took 3 steps, and $x = 4$.", r"\frac{1}{2}", True),
        (r"\frac{\sqrt{2}}{2}", r"\frac{1}{\sqrt{2}}", True),
        (r"The answer is **$2\pi$**. It took 3 steps.", r"2\pi", True),
        ("The answer is **1,000** dollars.", 1000, True),
        ("The answer is x^2 + 2x + 1.", "(x+1)^2", True),
        ("**Final Answer:**\n\\[\n\\frac{3}{4}\n\\]", 0.75, True),
        (r"\boxed{5 \text{ cm}}", r"Adding $2$ and $3$ gives $\boxed{5}$, as $5>0$.", True),
        (r"\boxed{0.0000001}", 1e-7, True),
        ("Final answer: 6 * sqrt(11) centimeters.", r"6\sqrt{11}", True),
        ("Final answer: 6 * sqrt(11) centimeters.", "6", False),
        ("Evelyn", r"\text{Evelyn}", True),
        ("First \\boxed{3}.\nThat was a slip, and it should be \\boxed{4}.", "4", True),
        ("First \\boxed{3}.\nThat was a slip, and it should be \\boxed{4}.", "3", False),
        (r"So $x = \boxed{2}$ or $\boxed{1}$.", "1, 2", True),
        (r"\boxed{2}", r"2\pi", False),
        (r"\boxed{(2, 1)}", "(1, 2)", False),
        (r"\boxed{[1, 2)}", "[1, 2]", False),
        ("I give up.", "2", False),
        ("", "2", False),
    ],
)
def test_compares_final_expressions(grade, response, reference, correct):
    assert grade("math", response, reference).correct == correct


def test_a_comparison_that_runs_away_is_wrong_without_an_alarm():
    slow = Case("", r"\boxed{(a+b+c+d+1)^{60} - (a-b+c-d)^{60}}", "(a+b)^{60}")
    cases = [slow, Case("", r"\boxed{0.5}", "1/2")]

    def grade_without_alarms():
        # The worker inherits this mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
        return list(grade_all(GraderSettings(name="math", seconds=1), cases, workers=4))

    with ThreadPoolExecutor(1) as pool:
        stopped, after = pool.submit(grade_without_alarms).result()
    assert (stopped.correct, after.correct) == (False, True)
    assert "within 1 seconds" in stopped.reason


def test_every_math500_solution_passes_and_swapped_answers_fail(grade, public_rows):
    rows = public_rows("math/math500_test.jsonl")
    failed = [row for row in rows if not grade("math", row["solution"], row["answer"]).correct]
    swapped = [
        (row["answer"], other["answer"])
        for row, other in zip(rows, rows[1:] + rows[:1], strict=True)
        if row["answer"].removeprefix("x=") != other["answer"].removeprefix("x=")
    ]
    passed = [pair for pair in swapped if grade("math", rf"\boxed{{{pair[0]}}}", pair[1]).correct]
    print(f"MATH-500: {500 - len(failed)} of 500 pass; {len(passed)} of {len(swapped)} swapped do")
    assert len(rows) == 500
    assert [row["answer"] for row in failed] == []
    assert passed == []
