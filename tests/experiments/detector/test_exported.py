import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from studies import STOP_TOKENS, claims
from transformers import AutoModelForCausalLM

from beliefprobe.cli.score import score_file
from beliefprobe.core.errors import InputError
from beliefprobe.detector import Detector

pytestmark = pytest.mark.filterwarnings("ignore::beliefprobe.detector.DetectorWarning")
CLOSE = {"atol": 1e-3, "rtol": 0}


def load(study, name="claims/detector", **options):
    return Detector.load(study.results / "tiny" / name, **options)


def workflow_scores(study, dataset, name="detector"):
    folder = study.results / "tiny" / dataset
    scores = pd.read_csv(folder / f"{name}_scores.csv").drop(columns=["id", "label"])
    return pd.read_parquet(folder / "examples.parquet").join(scores)


def test_the_command_adds_the_workflows_own_scores(complete, tmp_path):
    out, expected = tmp_path / "out.csv", workflow_scores(complete, "claims")
    said = complete.command("score", "results/tiny/claims/detector", "claims.csv", "--out", out)
    scored = pd.read_csv(out)
    assert list(scored) == ["question", "answer", "is_true", "p_correct", "flag"]
    np.testing.assert_allclose(scored.p_correct, expected.p_correct, **CLOSE)
    assert scored.flag.tolist() == expected.flag.tolist()
    assert "95% confidence" in said
    assert "unproven: not shown to beat a bag of words" in said
    assert (
        complete.table("summary").set_index(["dataset", "method"]).auc["claims", "detector"].max()
        > 0.7
    )


def test_unlabelled_rows_are_scored_and_listed_for_labelling(complete):
    rows = workflow_scores(complete, "claims")
    listed = pd.read_csv(complete.results / "tiny/claims/to_label.csv", dtype={"id": str})
    assert rows.p_correct.notna().all()
    assert len(listed) == 3
    assert set(listed.id) <= set(rows.id[rows.label.isna()])


def test_a_file_as_users_save_it_gives_the_same_scores(complete, tmp_path):
    rows, detector = claims().head(6).drop(columns="is_true"), load(complete)
    rows.loc[5, "answer"] = ""
    text = rows.rename(columns=str.upper).assign(note="=1+1").to_csv(sep=";", index=False)
    (file := tmp_path / "new.csv").write_text(f"My export\n\n{text}")
    score_file(detector, file, tmp_path / "out.csv", None, "utf-8-sig")
    scored = pd.read_csv(tmp_path / "out.csv")
    expected = workflow_scores(complete, "claims").p_correct[:5]
    np.testing.assert_allclose(scored.p_correct[:5], expected, **CLOSE)
    assert np.isnan(scored.p_correct[5])
    assert scored.flag[5]
    assert set(scored.note) == {"'=1+1"}


@pytest.mark.parametrize(
    ("content", "out", "message"),
    [
        ("question,reply\na,b", "out.csv", "no column 'answer'"),
        ("question,answer\na,b\na," + "x" * 600, "out.csv", "3.*context holds 512"),
        ("question,answer,flag\na,b,c", "out.csv", "'flag' already"),
        ("question,answer\na,b", "new.csv", "other than the one that is read"),
    ],
)
def test_a_bad_file_is_refused_before_the_model_loads(
    complete, tmp_path, monkeypatch, content, out, message
):
    monkeypatch.delattr("beliefprobe.detection.model.load_model")
    (file := tmp_path / "new.csv").write_text(content)
    detector = load(complete)
    with pytest.raises(InputError, match=message):
        score_file(detector, file, tmp_path / out, None, "utf-8-sig")
    assert file.read_text() == content


def test_the_api_agrees_before_and_after_the_models_own_answers(complete):
    before, after = (
        workflow_scores(complete, "sums"),
        workflow_scores(complete, "sums", "detector_after"),
    )
    found = load(complete, "sums/detector").score(before.prompt)
    np.testing.assert_allclose(found, before.p_correct, **CLOSE)
    after = after[after.response.str.len() == after.response_length]
    found = load(complete, "sums/detector_after").score(after.prompt, after.response)
    np.testing.assert_allclose(found, after.p_correct, **CLOSE)


@pytest.mark.parametrize("name", ["detector", "detector_after"])
def test_live_scores_agree_and_take_no_second_pass(complete, name):
    detector, model = load(complete, f"sums/{name}"), tiny.reference(complete.folder / "model")
    expected = (
        workflow_scores(complete, "sums", name).query("not cut_off and response_length > 0").head(8)
    )
    prompts = [detector.prompt_ids(prompt) for prompt in [*expected.prompt, "A longer one. " * 5]]
    batch = tiny.tokenizer().pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    passes, heard = [], []
    with detector.watch(model, heard.append) as sentences:
        model.register_forward_hook(lambda *_: passes.append(1))
        output = model.generate(**batch, max_new_tokens=12, do_sample=False)
    assert len(passes) == output.shape[1] - batch.input_ids.shape[1]
    assert heard == sentences
    last = {sentence.row: sentence.p_correct for sentence in sentences}
    np.testing.assert_allclose(
        [last[row] for row in range(len(expected))], expected.p_correct, **CLOSE
    )
    assert "generate" not in vars(model)


def test_each_live_sentence_equals_that_of_the_finished_text(complete):
    detector, model = load(complete), tiny.reference(complete.folder / "model")
    prompt, response = detector.prompt_ids("Is 3 odd?"), "Why. It is!\nSo y"
    script = [*tiny.tokenizer()(response, add_special_tokens=False).input_ids, STOP_TOKENS[0]]
    with detector.watch(model) as live:
        model.generate(
            torch.tensor([prompt]),
            max_new_tokens=30,
            prefix_allowed_tokens_fn=lambda _, so_far: [script[len(so_far) - len(prompt)]],
        )
        with pytest.raises(InputError, match="num_beams"):
            model.generate(torch.tensor([prompt]), max_new_tokens=3, num_beams=2)
    finished = detector.sentences("Is 3 odd?", response)
    assert [sentence.text for sentence in live] == ["Why.", " It is!", "\nSo y"]
    live_scores = [sentence.p_correct for sentence in live]
    np.testing.assert_allclose(live_scores, [sentence.p_correct for sentence in finished], **CLOSE)
    assert finished[-1].p_correct == pytest.approx(
        detector.score("Is 3 odd?", response)[0], abs=1e-3
    )


def test_another_model_is_refused_and_a_moved_one_is_not(complete, tmp_path):
    moved = shutil.copytree(complete.folder / "model", tmp_path / "moved")
    assert load(complete, model=moved).score("a", "y") == load(complete).score("a", "y")
    with load(complete).watch(AutoModelForCausalLM.from_pretrained(moved, dtype=torch.float16)):
        pass
    other = tiny.save("llama", tmp_path / "other", seed=1)
    with pytest.raises(InputError, match="activations that differ"):
        load(complete, model=other).score("a", "y")
    with pytest.raises(InputError, match="activations that differ"):
        load(complete).watch(tiny.reference(other)).__enter__()
    tiny.tokenizer("{{ messages[-1].content }}").save_pretrained(moved)
    with pytest.raises(InputError, match="chat template"):
        load(complete, model=moved).score("a", "y")


def test_the_folder_holds_data_only_and_names_its_format(complete, tmp_path):
    folder = shutil.copytree(complete.results / "tiny/claims/detector", tmp_path / "detector")
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".safetensors"]
    card = json.loads((folder / "detector.json").read_text())
    (folder / "detector.json").write_text(json.dumps(card | {"format_version": 99}))
    with pytest.raises(InputError, match="later beliefprobe"):
        Detector.load(folder)
    with pytest.raises(InputError, match="not a whole detector folder"):
        Detector.load(tmp_path)


def test_traced_token_confidence_is_the_models_own(complete):
    traced = complete.table("sentences").query("dataset == 'claims'").iloc[0]
    row = workflow_scores(complete, "claims").set_index("id").loc[str(traced.id)]
    tokens, start = torch.tensor(row.token_ids.tolist()), row.prompt_length
    with torch.no_grad():
        chances = tiny.reference(complete.folder / "model")(tokens[None]).logits[0].softmax(-1)
    expected = chances[start - 1 : -1].gather(1, tokens[start:, None]).mean()
    assert traced.token_confidence == pytest.approx(expected.item(), rel=1e-3)


def test_card_table_and_claim_give_one_verdict(complete):
    claims = complete.table("claims").set_index(["dataset", "claim"]).verdict
    for row in complete.table("detector").itertuples():
        claim = "B13.detector" if row.method == "detector" else "B13.second_detector"
        assert row.verdict == claims[row.dataset, claim]
        card = load(complete, f"{row.dataset}/{row.method}").card
        assert (card["verdict"], card["promise"]) == (row.verdict, row.promise)
        assert (card["status"] == "ok") == (row.verdict == "supported")
    assert load(complete, "sums/detector").card["status"].startswith("rejected")
    assert workflow_scores(complete, "sums").flag.all()
