import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from pages import answered_claims, answered_in
from safetensors import safe_open
from scipy.special import expit
from studies import STOP_TOKENS

from beliefprobe.engine.job import Job, is_finished, load_spec, run_job
from beliefprobe.experiments.steering import steer

CHAIN = ("arms", "erasure_arms", "steer", "grade_steered", "effects")
FITTED = {"problems": 10, "controls": 1, "alphas": [-5, 5]}


def texts_of(path):
    return pd.read_csv(path, dtype={"id": str, "answer": str}, keep_default_na=False)


def finish(plan, *rules):
    """Runs what is left of these rules in this process; returns each one's last folder."""
    plan.save()
    tasks = [task for task in plan.tasks.values() if task.rule in rules]
    for task in tasks:
        if not is_finished(plan.work, task.stage, task.part):
            assert not run_job(
                plan.work, task.stage, task.part, 1, task.rule, plan.work / "test.log"
            )
    return {task.rule: plan.work / task.stage for task in tasks}


@pytest.fixture
def fitted(replan):
    """The folders of a study with fitted directions, though it lists no probe that has one."""
    return finish(replan(steering=FITTED), *CHAIN)


def test_a_direction_known_to_change_the_answer_is_detected(steered):
    table = steered.table("steering").set_index(["direction", "alpha"])
    pushed = table.loc["file", 30].squeeze()
    assert pushed.verdict == "effect"
    assert pushed.delta_low > 0
    assert pushed.gained - pushed.lost == round(pushed.n * pushed.delta)
    assert set(table.verdict["random"]) == {"measured"}
    assert steered.table("steering_swing").verdict[0] == "effect"
    page = (steered.results / "report.html").read_text()
    assert "Yes: with the file direction" in page
    assert "B6.causal" in answered_in(steered)


def test_every_text_is_saved_and_alpha_zero_gives_the_stored_ones(steered):
    texts = texts_of(steered.results / "tiny/sums/steering_texts.csv")
    assert len(texts) == 90 * (1 + 2 * 5)
    assert texts.query("direction == 'file' and alpha == 30").answer.str.startswith("q").all()
    floor = steered.table("steering_floor").iloc[0]
    assert (floor.n, floor.texts_changed, floor.grades_changed) == (90, 0, 0)


def test_exported_vectors_and_beliefs_match_a_plain_hook(steered, fitted):
    model = tiny.reference(steered.folder / "model")
    examples = pd.read_parquet(steered.results / "tiny/sums/examples.parquet")
    graded = pd.read_parquet(fitted["grade_steered"] / "graded.parquet")
    arms = pd.read_parquet(fitted["arms"] / "arms.parquet")
    vectors = safe_open(fitted["arms"] / "vectors.safetensors", "pt")
    trials = graded.join(arms, on="arm").query("direction == 'pls' and alpha == 5")
    later_read = 0
    for trial in trials.itertuples():
        example = examples.iloc[trial.example]
        prompt = example.token_ids[: example.prompt_length].tolist()
        layer = int(vectors.metadata()[f"fold{trial.fold}.layer"])
        step = 5 * vectors.get_tensor(f"fold{trial.fold}.pls")
        block = tiny.reference_blocks(model)[layer]
        with block.register_forward_hook(lambda _, __, out, step=step: out + step, prepend=True):
            tokens = tiny.reference_answer(model, prompt, 40, STOP_TOKENS)
            states = torch.tensor(tiny.reference_states(model, prompt))[1:, -1]
        assert tiny.tokenizer().decode(tokens, skip_special_tokens=True) == trial.answer
        probes = np.load(fitted["arms"] / f"fold{trial.fold}.npz")
        read = np.stack([states[layer], states[-1] - step])
        wanted = expit((read * probes["weights"]).sum(1) + probes["biases"])
        np.testing.assert_allclose([trial.belief, trial.later_belief], wanted, atol=1e-3)
        later_read += layer < tiny.LAYERS - 1
    assert len(trials) == 10
    assert later_read


def test_flips_move_belief_and_few_problems_decide_nothing(fitted):
    table = pd.read_parquet(fitted["effects"] / "steering.parquet")
    flips = table.query("protocol == 'flip' and direction == 'logistic'")
    rises = flips.belief_after > flips.belief_before
    assert rises.tolist() == (flips.start_class == "wrong").tolist() == [True, False] * 2
    assert set(table.verdict) == {"measured", "inconclusive"}
    assert set(table.direction) == {"logistic", "pls", "mean_difference", "random", "orthogonal"}


def test_shards_resume_and_give_the_same_answers(fitted):
    whole = fitted["steer"]
    work = whole.parents[1]
    split = shutil.copytree(whole, whole.with_name("split"))
    kept = (split / "0.parquet").stat().st_ino
    for block in (1, 2):
        (split / f"{block}.parquet").unlink()
    for shard, blocks in [("1of2", [0, 2]), ("2of2", [0, 1, 2])]:
        steer.run(Job(work, "steer/split", shard), load_spec(work, "steer/split"))
        assert sorted(int(file.stem) for file in split.glob("*.parquet")) == blocks
    assert (split / "0.parquet").stat().st_ino == kept
    for file in whole.glob("*.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(split / file.name), pd.read_parquet(file))


def test_erasure_reaches_the_answers_and_the_report(replan):
    plan = replan(experiments=["erasure"])
    folders = finish(plan, "erase", *CHAIN, "tables", "claims", "figures", "report")
    table = pd.read_parquet(folders["effects"] / "erasure_generation.parquet")
    assert table.direction.tolist() == ["pls", "pls", "leace", "random"]
    assert (table.texts_changed > 0).tolist() == [False, True, True, True]
    page = (folders["report"] / "report.html").read_text()
    assert "with the pls direction, accuracy on 12 problems" in page
    assert "figures/erasure_generation.pdf" in page
    claims = pd.read_parquet(folders["claims"] / "claims.parquet")
    assert "B7.answers" in answered_claims(page, claims)


def test_the_page_answers_on_flipped_belief_with_the_first_papers_claims(replan):
    folders = finish(replan(steering=FITTED), *CHAIN, "tables", "claims", "figures", "report")
    page = (folders["report"] / "report.html").read_text()
    claims = pd.read_parquet(folders["claims"] / "claims.parquet")
    assert answered_claims(page, claims) >= {"A6.inert_up", "A6.inert_down", "B6.causal"}
