"""The path follows from what a model computes, whatever it is called."""

import pytest
import tiny
import torch
import transformers as hf
from transformers.models.llama import modeling_llama

from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.choose_path import choose_path, miniature_check
from beliefprobe.lm.decode import generate
from beliefprobe.lm.load import load_model

LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 48, "long_factor": [1.5] * 48}
FULL_SIZED = {
    "mistral_small_3": (hf.Mistral3Config, "packed"),
    "gemma4": (hf.Gemma4Config, "packed"),
    "gpt_oss": (hf.GptOssConfig, "packed"),
    "phi3": (hf.Phi3Config, "packed"),
    "gpt_neo": (hf.GPTNeoConfig, "padded"),
    "mpt": (hf.MptConfig, "padded"),
    # It differs from the Phi-3 above only past 4,096 tokens.
    "phi3_long_rope": (
        lambda: hf.Phi3Config(max_position_embeddings=131072, rope_parameters=dict(LONG_ROPE)),
        "padded",
    ),
}


@pytest.mark.parametrize("name", FULL_SIZED)
def test_a_full_sized_config_is_judged_on_its_miniature(name):
    config, batches = FULL_SIZED[name]
    small = miniature_check(config())
    assert choose_path(small.lm, small, fast=True, check=False).batches == batches


def test_a_llama_that_mixes_its_tokens_in_another_way_is_caught(tiny_model, monkeypatch):
    forward = modeling_llama.LlamaMLP.forward

    def mixing(module, states):
        return forward(module, states + 0.3 * states.mean(1, keepdim=True))

    monkeypatch.setattr(modeling_llama.LlamaMLP, "forward", mixing)
    path = load_model(tiny_model("llama"), "float32").path
    assert (path.name, path.batches) == ("safe", "equal")


def test_the_check_leaves_the_random_numbers_alone(tiny_model):
    folder, before = tiny_model("llama"), torch.random.get_rng_state()
    load_model(folder, "float32")
    assert torch.equal(torch.random.get_rng_state(), before)


@pytest.mark.parametrize("family", ["gpt_neo", "mpt", "long_rope"])
def test_the_safe_path_batches_uneven_prompts_and_drops_finished_rows(family, tiny_model):
    requests = [Request(range(20, 37 + n), 3 if n % 4 else 40) for n in range(20)]
    lm, rows = load_model(tiny_model(family), "float32"), []
    lm.blocks[0].register_forward_pre_hook(lambda _, given: rows.append(len(given[0])))
    found = dict(generate(lm, requests, Decoding(frozenset())))
    assert rows == [20] * 3 + [5] * 37
    model = tiny.reference(tiny_model(family))
    for row, request in enumerate(requests):
        wanted = tiny.reference_answer(model, request.prompt, request.max_new_tokens, [-1])
        assert found[row].tokens == wanted
