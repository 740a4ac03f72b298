"""A detector gives the CPU's scores when its model, or the user's, is spread over two cards."""

import numpy as np
import pytest
import standin_gpus
import tiny
import torch
from transformers import AutoModelForCausalLM

from beliefprobe.core.gpus import GPUS_VARIABLE

pytestmark = pytest.mark.filterwarnings("ignore::beliefprobe.detector.DetectorWarning")
QUESTIONS, ANSWERS = ["Is 3 odd?", "Is 44 very odd?"], ["It is. So y", "No n"]


def scores(detector):
    sentences = detector.sentences(QUESTIONS[0], ANSWERS[0])
    return [*detector.score(QUESTIONS, ANSWERS), *(sentence.p_correct for sentence in sentences)]


def test_scores_on_two_cards_are_the_cpus(detector, load_released, monkeypatch):
    wanted = scores(detector)
    monkeypatch.setenv(GPUS_VARIABLE, "2")
    with standin_gpus.gpus(2):
        on_cards = load_released()
        np.testing.assert_allclose(scores(on_cards), wanted, atol=1e-4)
        with on_cards._model.running() as lm:
            assert len(set(lm.block_devices)) == 2


def test_watching_a_model_on_two_cards_hears_the_cpus_scores(detector, released):
    def heard(device_map):
        model = AutoModelForCausalLM.from_pretrained(
            released / "model", device_map=device_map, use_kernels=False
        )
        prompt = torch.tensor([detector.prompt_ids(QUESTIONS[0])] * 2, device=model.device)
        with detector.watch(model) as sentences:
            model.generate(
                prompt,
                attention_mask=torch.ones_like(prompt),
                max_new_tokens=8,
                eos_token_id=tiny.EOS,
            )
        return len({weight.device for weight in model.parameters()}), sentences

    _, wanted = heard("cpu")
    with standin_gpus.gpus(2):
        devices, found = heard("balanced")
    assert devices == 2
    assert [sentence.text for sentence in found] == [sentence.text for sentence in wanted] != []
    assert [s.p_correct for s in found] == pytest.approx([s.p_correct for s in wanted], abs=1e-4)
