import numpy as np
import pytest
import tiny
import torch

from beliefprobe.core.errors import InputError
from beliefprobe.lm import attention
from beliefprobe.lm import model as models
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.load import load_model

EVERY_LAYER = list(range(-1, tiny.LAYERS))


def read(lm, texts, layers=EVERY_LAYER):
    """The first token, the last token and the mean of each text."""
    spans = [np.array([(0, 1), (len(text) - 1, len(text)), (0, len(text))]) for text in texts]
    found = dict(capture(lm, list(map(Text, texts, spans)), layers))
    return np.stack([found[row] for row in range(len(texts))])


def expected(folder, texts):
    model = tiny.reference(folder)
    states = [tiny.reference_states(model, text) for text in texts]
    return np.stack([[each[:, 0], each[:, -1], each.mean(1)] for each in states])


def worst_relative_error(found, wanted):
    return (np.linalg.norm(found - wanted, axis=-1) / np.linalg.norm(wanted, axis=-1)).max()


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_states_equal_one_text_at_a_time(family, tiny_model, branching_texts, monkeypatch):
    monkeypatch.setitem(models.TOKENS_PER_PASS, "cpu", 70)
    monkeypatch.setitem(attention.QUERIES_PER_CHUNK, "cpu", 7)
    lm = load_model(tiny_model(family), "float32")
    texts = [*branching_texts, [9], [10, 11, 12]]
    assert lm.path.batches == ("packed" if family in tiny.PACKED else "padded"), lm.path.reason
    assert worst_relative_error(read(lm, texts), expected(tiny_model(family), texts)) < 1e-4


@pytest.mark.parametrize("family", ["gemma2", "gpt_oss", "mistral"])
def test_the_forced_safe_path_keeps_caps_sinks_and_windows(family, tiny_model, branching_texts):
    lm = load_model(tiny_model(family), "float32", fast_path=False)
    assert (lm.path.name, lm.path.batches) == ("safe", "padded")
    found = read(lm, branching_texts)
    assert worst_relative_error(found, expected(tiny_model(family), branching_texts)) < 1e-4


def test_the_last_layer_is_read_before_the_final_norm(tiny_model):
    text = [5, 20, 30, 40]
    found = read(load_model(tiny_model("llama"), "float32"), [text])[0, 1, -1]
    model = tiny.reference(tiny_model("llama")).requires_grad_(False)
    normed = model(torch.tensor([text]), output_hidden_states=True).hidden_states[-1][0, -1]
    assert not np.allclose(found, normed, atol=0.1)
    np.testing.assert_allclose(model.model.norm(torch.from_numpy(found)), normed, atol=1e-4)


def test_only_distinct_prefixes_and_wanted_layers_are_computed(tiny_model, branching_texts):
    lm = load_model(tiny_model("llama"), "float32")
    seen = {}
    for name, module in [*enumerate(lm.blocks), ("logits", lm.model.lm_head)]:
        module.register_forward_pre_hook(lambda _, x, name=name: seen.update({name: x[0].shape[1]}))
    read(lm, branching_texts, layers=[1])
    prefixes = {tuple(text[: n + 1]) for text in branching_texts for n in range(len(text))}
    assert seen == {0: len(prefixes), 1: len(prefixes)}


def test_a_result_does_not_keep_the_whole_pass_alive(tiny_model):
    text = Text(list(range(6, 106)), np.array([(99, 100)]))
    [(_, states)] = capture(load_model(tiny_model("llama"), "float32"), [text], [2])
    assert states.base.base.untyped_storage().nbytes() == 4 * tiny.WIDTH


def test_an_empty_span_is_nan(tiny_model):
    text = Text([7, 8], np.array([(0, 0), (1, 2)]))
    [(_, states)] = capture(load_model(tiny_model("llama"), "float32"), [text], [0])
    assert np.isnan(states[0]).all()
    assert np.isfinite(states[1]).all()


def test_float16_overflow_is_an_error_and_bfloat16_is_stored_whole(tiny_model, tmp_path):
    model = tiny.reference(tiny_model("gemma3"))
    model.model.layers[0].post_feedforward_layernorm.weight.data.fill_(6e4)
    model.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="overflow"):
        read(load_model(tmp_path, "float16"), [[7, 8, 9]])
    states = read(load_model(tmp_path, "bfloat16"), [[7, 8, 9]])
    assert states.dtype == np.float32
    assert np.finfo(np.float16).max < np.abs(states).max() < np.inf


def test_running_out_of_memory_shrinks_the_batch(tiny_model, branching_texts):
    lm = load_model(tiny_model("llama"), "float32")
    wanted, room = read(lm, branching_texts), 50

    def limit(_, inputs):
        if inputs[0].shape[1] > room:
            raise torch.OutOfMemoryError

    lm.blocks[1].register_forward_pre_hook(limit)
    assert worst_relative_error(read(lm, branching_texts), wanted) < 1e-5
    assert lm.batch.share < 1
    room = 3
    with pytest.raises(InputError, match="single text"):
        read(lm, branching_texts)


def test_missing_weights_are_an_error(tiny_model, tmp_path):
    tiny.reference(tiny_model("llama")).model.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="lm_head"):
        load_model(tmp_path, "float32")
