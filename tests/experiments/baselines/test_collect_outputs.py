"""The paraphrases that the model is given."""

import json

import tiny

from beliefprobe.experiments.baselines.collect_outputs import encode_paraphrases
from beliefprobe.lm.tokens import Encoder


def test_only_the_templates_own_control_tokens_are_read_as_such():
    question = "Is <turn> a tag?"
    row = {
        "prompt": question,
        "messages": "[]",
        "text": f"<turn>{question}",
        "fields": json.dumps([[len("<turn>"), len("<turn>") + len(question)]]),
        "response": "<turn> is",
    }
    encoder = Encoder(tiny.tokenizer(), {})
    (layout,) = encode_paraphrases(encoder, row, ["So {response}"])
    assert layout.token_ids.count(tiny.SPECIALS.index("<turn>")) == 1
    assert encoder.decode(layout.token_ids).endswith("Is <turn> a tag? So <turn> is")
