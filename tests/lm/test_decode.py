from collections import Counter

import pytest
import tiny
import torch
from scipy.stats import chisquare

from beliefprobe.config.model import Sampling
from beliefprobe.lm import slots
from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.decode import generate
from beliefprobe.lm.intervene import Editor, Intervention
from beliefprobe.lm.load import load_model

# Many stop tokens make the rows end at different times.
STOP = frozenset(range(2, 9))
NEW_TOKENS = 14


def answer(lm, requests, decoding=None):
    found = dict(generate(lm, requests, decoding or Decoding(STOP)))
    return [found[row].tokens for row in range(len(requests))]


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_greedy_texts_equal_generate(family, tiny_model, branching_texts, monkeypatch):
    monkeypatch.setitem(slots.MAX_SLOTS, "cpu", 5)
    model = tiny.reference(tiny_model(family))
    wanted = [tiny.reference_answer(model, text, NEW_TOKENS, STOP) for text in branching_texts]
    lm = load_model(tiny_model(family), "float32")
    assert answer(lm, [Request(text, NEW_TOKENS) for text in branching_texts]) == wanted
    assert max(map(len, wanted)) > tiny.WINDOW
    assert len({token for tokens in wanted for token in tokens}) > 8


@pytest.mark.parametrize("prompts", [[[20]], [[20, 30], [20, 30]], [[20, 30], [40, 50, 60]]])
def test_prompts_may_share_everything_or_nothing(prompts, tiny_model):
    model = tiny.reference(tiny_model("mistral"))
    wanted = [tiny.reference_answer(model, prompt, NEW_TOKENS, STOP) for prompt in prompts]
    lm = load_model(tiny_model("mistral"), "float32")
    assert answer(lm, [Request(prompt, NEW_TOKENS) for prompt in prompts]) == wanted


def test_a_response_is_cut_off_only_without_a_stop_token(tiny_model, branching_texts):
    lm = load_model(tiny_model("llama"), "float32")
    requests = [Request(text, NEW_TOKENS) for text in branching_texts]
    answers = [each for _, each in generate(lm, requests, Decoding(STOP))]
    assert {each.cut_off for each in answers} == {True, False}
    for each in answers:
        assert each.cut_off == (len(each.tokens) == NEW_TOKENS) == (each.stop_token is None)


@pytest.mark.parametrize("family", ["llama", "gpt_neo"])
def test_the_checkpoints_generation_settings_are_ignored(family, tiny_model, tmp_path):
    model = tiny.reference(tiny_model(family))
    prompt = list(range(10, 90))
    wanted = tiny.reference_answer(model, prompt, NEW_TOKENS, [tiny.EOS])
    model.generation_config.update(repetition_penalty=50.0, do_sample=True, temperature=5.0)
    assert tiny.reference_answer(model, prompt, NEW_TOKENS, [tiny.EOS]) != wanted
    model.save_pretrained(tmp_path)
    lm = load_model(tmp_path, "float32")
    assert answer(lm, [Request(prompt, NEW_TOKENS)], Decoding(lm.stop_tokens)) == [wanted]


def test_16_bit_texts_repeat_as_the_batch_ignores_the_order_of_rows(tiny_model, branching_texts):
    lm = load_model(tiny_model("llama"), "bfloat16")
    requests = [Request(text, NEW_TOKENS) for text in branching_texts]
    assert answer(lm, requests) == answer(lm, requests[::-1])[::-1]


def test_samples_follow_the_models_distribution(tiny_model):
    prompt, sampling, count = [20, 30, 40], Sampling(temperature=1.5, top_k=5), 2000
    lm = load_model(tiny_model("llama"), "float32")
    requests = [Request(prompt, 1, seed=str(seed)) for seed in range(count)]
    counts = Counter(tokens[0] for tokens in answer(lm, requests, Decoding(frozenset(), sampling)))
    top = tiny.reference(tiny_model("llama"))(torch.tensor([prompt])).logits[0, -1].detach().topk(5)
    assert set(counts) == set(top.indices.tolist())
    wanted = (top.values.double() / 1.5).softmax(-1) * count
    assert chisquare([counts[token] for token in top.indices.tolist()], wanted).pvalue > 0.01


@pytest.mark.parametrize("family", ["llama", "gpt_neo"])
def test_a_sample_depends_on_its_own_seed_alone(family, tiny_model):
    lm, decoding = load_model(tiny_model(family), "float32"), Decoding(STOP, Sampling(top_p=0.9))
    requests = [Request([20, 30], NEW_TOKENS, seed=str(seed)) for seed in range(6)]
    together = answer(lm, requests, decoding)
    assert together == [answer(lm, [request], decoding)[0] for request in requests]
    assert len(set(map(tuple, together))) > 3


def test_running_out_of_memory_loses_no_answer(tiny_model, branching_texts):
    lm = load_model(tiny_model("llama"), "float32")
    requests = [Request(text, NEW_TOKENS) for text in branching_texts]
    wanted, calls = answer(lm, requests), []

    def fail_midway(*_):
        calls.append(None)
        if len(calls) == 9:
            raise torch.OutOfMemoryError

    lm.blocks[1].register_forward_pre_hook(fail_midway)
    assert answer(lm, requests) == wanted
    assert lm.batch.share == 0.5


def hooked_answer(model, prompt, layer, scope, change):
    def hook(_, __, output):
        states = output if torch.is_tensor(output) else output[0]
        if scope == "all":
            states[:] = change(states)
        elif states.shape[1] > 1:
            # Phi-3 reads its whole text again when it outgrows its short rotary embedding.
            changed = slice(len(prompt) - 1, len(prompt) if scope == "last_prompt" else None)
            states[:, changed] = change(states[:, changed])
        elif scope == "generated":
            states[:, -1] = change(states[:, -1])

    handle = tiny.reference_blocks(model)[layer].register_forward_hook(hook)
    tokens = tiny.reference_answer(model, prompt, NEW_TOKENS, STOP)
    handle.remove()
    return tokens


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_each_row_carries_its_own_intervention(family, tiny_model, branching_texts, monkeypatch):
    monkeypatch.setitem(slots.MAX_SLOTS, "cpu", 9)
    model = tiny.reference(tiny_model(family))
    vector = 6 * torch.randn(tiny.WIDTH, generator=torch.Generator().manual_seed(0))
    unit = vector / vector.norm()
    requests, wanted = [], []
    for prompt in branching_texts[3:11:7]:
        plain = tiny.reference_answer(model, prompt, NEW_TOKENS, STOP)
        requests.append(Request(prompt, NEW_TOKENS))
        wanted.append(plain)
        for scope in ("last_prompt", "generated", "all"):
            arms = {
                Intervention((1,), scope, vector, gain=0.0): lambda h: h,
                Intervention((1,), scope, vector): lambda h: h + vector,
                Intervention((0,), scope, vector, gain=-2.0): lambda h: h - 2 * vector,
                Intervention.project_out((1,), scope, vector): (
                    lambda h: h - (h @ unit)[..., None] * unit
                ),
            }
            for arm, change in arms.items():
                requests.append(Request(prompt, NEW_TOKENS, intervention=arm))
                wanted.append(hooked_answer(model, prompt, arm.layers[0], scope, change))
    assert answer(load_model(tiny_model(family), "float32"), requests) == wanted
    assert len(set(map(tuple, wanted))) > 8
    from_the_first_token = [(wanted[n], wanted[n // 13 * 13]) for n in (6, 7, 19, 20)]
    assert any(steered[:1] != plain[:1] for steered, plain in from_the_first_token)


def test_an_intervention_follows_its_layers_device():
    editor = Editor([Intervention((0,), "all", torch.ones(4))])
    editor.next_pass(editor.symbols(0, [7, 8], 2)[None], torch.device("cpu"))
    blocks = torch.nn.ModuleList([torch.nn.Identity()])
    with editor.applied(blocks):
        assert blocks[0](torch.empty(1, 2, 4, device="meta")).device.type == "meta"
        assert editor.tables[0].device.type == "meta"
