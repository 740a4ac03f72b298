"""The output baselines against plain transformers calls."""

from dataclasses import astuple, replace

import numpy as np
import pytest
import tiny
import torch
import transformers as hf
from scipy.stats import entropy

from beliefprobe.lm import likelihood
from beliefprobe.lm.entailment import Entailment
from beliefprobe.lm.load import load_model
from beliefprobe.lm.self_check import QUESTION, SelfCheck
from beliefprobe.lm.tokens import Encoder

ENCODER = Encoder(tiny.tokenizer(), {})
CHECK = SelfCheck.of(ENCODER, raw=False)
TEXTS = [
    ENCODER.encode(prompt, [{"role": "user", "content": prompt}], None, response, with_eos=True)
    for prompt, response in [("Why?", "Because."), ("Why?", "B"), ("How so?", "Because of that.")]
]
# These two change the logits after the output layer.
CAPPED = hf.Gemma2Config(**tiny.GEMMA, final_logit_softcapping=2.0)
SCALED = hf.GraniteConfig(**tiny.SHAPE, logits_scaling=4.0)


def expected(model, text):
    tokens = torch.tensor([*text.token_ids[: text.response_stop], *CHECK.question])
    chances = model(tokens[None]).logits[0].softmax(-1).detach().numpy()
    places = np.arange(text.prompt_length, text.response_stop)
    return (
        np.log(chances[places - 1, tokens[places].numpy()]).mean(),
        entropy(chances[places - 1], axis=1).mean(),
        np.log(chances[-1, CHECK.yes].sum() / chances[-1, CHECK.no].sum()),
    )


@pytest.mark.parametrize("family", [*tiny.FAMILIES, CAPPED, SCALED])
def test_confidence_is_that_of_the_response_tokens(family, tiny_model, tmp_path, monkeypatch):
    folder = tiny_model(family) if isinstance(family, str) else tmp_path
    if not isinstance(family, str):
        hf.AutoModelForCausalLM.from_config(family).save_pretrained(folder)
    monkeypatch.setattr(likelihood, "LOGITS_AT_ONCE", 5 * tiny.VOCABULARY)
    found = dict(likelihood.confidences(load_model(folder, "float32"), TEXTS, CHECK))
    model = tiny.reference(folder)
    for row, text in enumerate(TEXTS):
        np.testing.assert_allclose(astuple(found[row]), expected(model, text), atol=1e-3)


def test_only_p_true_is_lost_where_the_context_is_full(tiny_model):
    lm = load_model(tiny_model("gpt2"), "float32")
    roomy = dict(likelihood.confidences(lm, TEXTS, CHECK))
    tight = replace(lm, context=TEXTS[0].response_stop + len(CHECK.question))
    found = dict(likelihood.confidences(tight, TEXTS, CHECK))
    assert [np.isnan(found[row].true_log_odds) for row in range(3)] == [False, False, True]
    assert found[2].entropy == pytest.approx(roomy[2].entropy, abs=1e-4)


def test_the_question_continues_the_chat():
    turns = [("user", "Why?"), ("assistant", "Because."), ("user", QUESTION)]
    chat = [{"role": role, "content": content} for role, content in turns]
    whole = tiny.tokenizer().apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    assert [*TEXTS[0].token_ids[: TEXTS[0].response_stop], *CHECK.question] == whole
    assert sorted(ENCODER.decode(CHECK.yes + CHECK.no)) == sorted("YyNn")


def test_the_verdict_follows_at_once_for_thinking_and_plain_models():
    opening = tiny.CHAT_TEMPLATE.replace("assistant\n{% endif", "assistant\n<think>{% endif")
    thinker = Encoder(tiny.tokenizer(opening), {})
    assert thinker.decode(SelfCheck.of(thinker, raw=False).question).endswith("</think>\n\n")
    plain = ENCODER.decode(SelfCheck.of(ENCODER, raw=True).question)
    assert plain == f"\nQuestion: {QUESTION}\nAnswer:"


def test_the_entailment_model_agrees_with_one_pair_at_a_time(tmp_path):
    torch.manual_seed(0)
    labels = {0: "NEUTRAL", 1: "ENTAILMENT"}
    model = hf.BertForSequenceClassification(hf.BertConfig(**tiny.SHAPE, id2label=labels)).eval()
    pairs = [(f"{n} is odd" + "!" * (n % 5), f"{n * n} too") for n in range(40)]
    tokenizer = tiny.tokenizer()
    with torch.no_grad():
        logits = torch.cat(
            [model(**tokenizer(*pair, return_tensors="pt")).logits for pair in pairs]
        )
        margins = logits[:, 1] - logits[:, 0]
        # So that half of the pairs get each label.
        model.classifier.bias[1] -= margins.quantile(0.5)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert Entailment(tmp_path)(pairs) == (margins > margins.quantile(0.5)).tolist()
