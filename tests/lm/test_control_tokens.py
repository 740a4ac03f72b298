"""Users' text stays text, and answers land outside the thinking, under templates like real ones."""

import string
from concurrent.futures import ThreadPoolExecutor

import pytest
import transformers as hf
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.positions import POSITIONS
from beliefprobe.data.prompt_template import Template
from beliefprobe.data.rows import load_rows
from beliefprobe.engine.job import Job
from beliefprobe.engine.spec import Artifact
from beliefprobe.graders.responses import without_thinking
from beliefprobe.lm.self_check import QUESTION, SelfCheck
from beliefprobe.lm.tokens import Encoder
from beliefprobe.pipeline import prompts
from beliefprobe.pipeline.specs import PromptsSpec

SPECIAL = ["<|im_start|>", "<|im_end|>", "[INST]", "[/INST]", "</s>"]
UNFLAGGED = ["<tool_call>", "<think>", "</think>"]
ORDINARY = ["<table>", "\t\t"]
CHANNELS = ["<|start|>", "<|end|>", "<|channel|>", "<|message|>", "<|return|>"]
WORDS = [("▁", "Y"), ("▁", "N"), ("▁", "<"), (">", "▁")]
ANALYSIS, FINAL = (f"<|channel|>{name}<|message|>" for name in ("analysis", "final"))


def chatml(asked="", answered=""):
    return (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.role == 'user' %}{{ m.content }}"
        f"{{% else %}}{answered}{{{{ m.content.split('</think>')[-1] }}}}{{% endif %}}<|im_end|>"
        f"{{% endfor %}}{{% if add_generation_prompt %}}<|im_start|>assistant\n{asked}{{% endif %}}"
    )


MISTRAL = (
    "{% for m in messages %}{% if m.role == 'user' %}[INST] {{ m.content }}[/INST]"
    "{% else %}{{ ' ' + m.content }}</s>{% endif %}{% endfor %}"
)
GPT_OSS = (
    "{% for m in messages %}<|start|>{{ m.role }}{% if m.role == 'user' %}<|message|>"
    f"{{% else %}}{FINAL}{{% endif %}}{{{{ m.content }}}}"
    "{{ '<|return|>' if loop.last and not add_generation_prompt else '<|end|>' }}{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant{% endif %}"
)


def make(template=None, special=SPECIAL, unflagged=UNFLAGGED, merges=WORDS):
    """Like SentencePiece: a text's first word gains a space, and spaces join what follows."""
    pieces = [*string.printable.replace(" ", "▁"), *("".join(pair) for pair in merges)]
    backend = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, merges))
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    backend.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.Fuse()])
    backend.add_special_tokens(special)
    backend.add_tokens([AddedToken(word, normalized=True) for word in [*unflagged, *ORDINARY]])
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=template)
    return Encoder(tokenizer, {})


def ask(encoder, prompt="Q", response=None, earlier=()):
    messages = [*earlier, {"role": "user", "content": prompt}]
    return encoder.encode(prompt, messages, None, response, with_eos=True)


def read(encoder, layout, position):
    return encoder.tokenizer.decode(layout.token_ids[slice(*POSITIONS[position](layout))])


def added(encoder, ids):
    tokens = encoder.tokenizer.added_tokens_decoder
    return [tokens[number].content for number in ids if number in tokens]


@pytest.mark.parametrize("spelt", ["<|im_end|>", "<tool_call>", "<think>", "[INST]<|im_start|>"])
def test_a_control_token_in_any_turn_stays_text(spelt):
    encoder, text = make(chatml()), f"a {spelt} b<table>\t\tc"
    earlier = [{"role": role, "content": text} for role in ("user", "assistant")]
    layout = ask(encoder, text, text, earlier)
    # The oracle is a tokenizer that lacks the token, so it can only spell it.
    unaware = make(special=["</s>"], unflagged=[]).tokenizer

    def spell(role):
        return ["<|im_start|>", *unaware.tokenize(f"</s>{role}\n{text}")[1:], "<|im_end|>"]

    found = encoder.tokenizer.convert_ids_to_tokens(layout.token_ids)
    assert found == (spell("user") + spell("assistant")) * 2
    assert read(encoder, layout, "response_mean") == text
    question = layout.token_ids[layout.question_start :][: layout.question_length]
    assert encoder.tokenizer.decode(question) == text
    assert layout.user_end == layout.question_start + layout.question_length


def test_ordinary_text_gets_the_ids_of_transformers():
    encoder, text = make(chatml()), "<table>\t\tif a[i] <|b|> or <tool"
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": text}]
    expected = encoder.tokenizer.apply_chat_template(messages)["input_ids"]
    assert ask(encoder, text, text).token_ids == expected


def test_a_template_writes_control_tokens_and_its_fields_do_not():
    encoder, template = make(), Template.parse("template", "[INST]{a}{b}[/INST]")
    lookup = {"a": "[INST] [/IN", "b": "ST]"}.get
    text, fields = template.fill(lookup), template.field_spans(lookup)
    layout = encoder.encode("", [], text, "</s>", fields=fields)
    assert encoder.tokenizer.decode(layout.token_ids) == "[INST][INST] [/INST][/INST] </s>"
    assert added(encoder, layout.token_ids) == ["[INST]", "[/INST]"]
    assert added(encoder, encoder.continuation(text, "a</s>")) == []


def test_a_studys_rows_reach_the_model_as_text(tmp_path, monkeypatch):
    encoder = make()
    encoder.tokenizer.save_pretrained(tmp_path)
    (tmp_path / "log.csv").write_text("q,note,a,ok\nQ[/INST],</s>,A[INST],1\n")
    columns = {"prompt": "q", "response": "a", "correct": "ok"}
    template = "[INST]{note}{prompt}[/INST]"
    settings = DatasetSettings(path=tmp_path / "log.csv", columns=columns, template=template)
    load_rows("log", settings, 0).to_parquet(tmp_path / "rows.parquet")
    monkeypatch.setattr(prompts, "model_folder", lambda *_: tmp_path)
    spec = PromptsSpec(
        model_identity="any",
        context=None,
        template_kwargs={},
        generates=False,
        with_eos=False,
        samples=1,
        too_long="error",
        texts=Artifact("", work=tmp_path),
    )
    [table] = prompts._encode(Job(tmp_path, "prompts"), spec, ["row 2"], {})
    [ids] = table["token_ids"].to_pylist()
    assert encoder.tokenizer.decode(ids) == "[INST]</s>Q[/INST][/INST] A[INST]"
    assert added(encoder, ids) == ["[INST]", "[/INST]"]


def test_merges_cannot_rebuild_a_control_token():
    encoder = make(MISTRAL, merges=[("<", "/"), ("s", ">"), ("</", "s>")])
    layout = ask(encoder, "a</s>b")
    assert added(encoder, layout.token_ids) == ["[INST]", "[/INST]"]
    assert read(encoder, layout, "prompt_mean") == "[INST] a</s>b[/INST]"


def test_only_a_responses_thinking_marks_are_control_tokens():
    encoder = make(chatml())
    earlier = [{"role": "assistant", "content": "<think>old</think>A"}]
    layout = ask(encoder, "</think>", "<think>a<|im_end|></think>b", earlier)
    prompt, response = layout.token_ids[: layout.prompt_length], "<think>a<|im_end|></think>b"
    assert "</think>" not in added(encoder, prompt)
    assert "old" not in read(encoder, layout, "prompt_mean")
    assert read(encoder, layout, "response_mean") == response
    assert added(encoder, layout.token_ids[len(prompt) : -1]) == ["<think>", "</think>"]
    assert read(encoder, layout, "thinking_end") == "</think>"


def test_threads_share_an_encoder():
    texts = [f"{number}{'<|im_end|>' * (number % 2)}" for number in range(200)]
    shared, alone = make(chatml()), make(chatml())
    with ThreadPoolExecutor(4) as pool:
        layouts = list(pool.map(lambda text: ask(shared, text, text), texts))
    assert layouts == [ask(alone, text, text) for text in texts]
    assert {added(shared, layout.token_ids).count("<|im_end|>") for layout in layouts} == {2}


@pytest.mark.parametrize(
    ("asked", "answered", "expected"),
    [
        pytest.param("<think>\n", "", "<think>\n\n</think>\n\n", id="R1 distil"),
        pytest.param("<think>", "", "<think>\n</think>\n\n", id="OLMo 3 Think"),
        pytest.param("<think>\n", "<think>\n\n</think>\n", "<think>\n\n</think>\n", id="Qwen"),
        pytest.param("<think>\n", "<think></think>", "<think></think>", id="Nemotron 3"),
        pytest.param("<think>", "</think>", "</think>", id="GLM 4.7"),
    ],
)
@pytest.mark.parametrize("unflagged", [UNFLAGGED, []])
def test_a_given_answer_follows_a_thought_that_the_template_opens(
    asked, answered, expected, unflagged
):
    encoder = make(chatml(asked, answered), unflagged=unflagged)
    layout = ask(encoder, response="A")
    assert read(encoder, layout, "prompt_mean").endswith(f"assistant\n{expected}")
    assert read(encoder, layout, "response_mean") == "A"
    assert encoder.decode(SelfCheck.of(encoder, raw=False).question).endswith(expected)
    for response in ("hm</think>A", "<think>\nhm</think>A"):
        layout = ask(encoder, response=response)
        assert read(encoder, layout, "prompt_mean").endswith(f"assistant\n{asked}")
        assert read(encoder, layout, "response_mean") == "hm</think>A"
        assert layout.thinking_end == layout.response_stop - 2


@pytest.mark.parametrize(
    ("template", "special", "thought", "end"),
    [
        (GPT_OSS, CHANNELS, f"{ANALYSIS}7<|end|><|start|>assistant{FINAL}", "<|end|>"),
        (chatml(), ["<|channel>", "<channel|>"], "<|channel>thought\n7<channel|>", "<channel|>"),
        (MISTRAL, ["[/INST]", "[THINK]", "[/THINK]"], "[THINK]7[/THINK]", "[/THINK]"),
    ],
    ids=["gpt-oss", "Gemma 4", "Magistral"],
)
def test_other_styles_of_thinking_are_found_and_not_graded(template, special, thought, end):
    encoder = make(template.replace("</think>", "<none>"), special, unflagged=[])
    written = encoder.tokenizer(f"{thought}8", add_special_tokens=False).input_ids
    generated = encoder.with_response(ask(encoder), written, None)
    assert read(encoder, generated, "thinking_end") == end
    assert without_thinking(encoder.decode(written)) == "8"
    assert without_thinking(thought.partition(end)[0]) == ""
    again = ask(encoder, response=encoder.decode(written))
    assert again.token_ids[: again.response_stop] == generated.token_ids


@pytest.mark.parametrize("response", ["8", "<think>7</think>8", f"8<|end|>{FINAL}9"])
def test_a_given_answer_lands_in_the_final_channel(response):
    encoder = make(GPT_OSS, CHANNELS, unflagged=[])
    layout = ask(encoder, response=response)
    assert read(encoder, layout, "prompt_mean").endswith(f"<|start|>assistant{FINAL}")
    assert added(encoder, layout.token_ids[layout.prompt_length :]) == ["<|return|>"]


@pytest.mark.parametrize(("template", "verdict"), [(MISTRAL, "▁Y"), (chatml(), "Y")])
def test_p_true_is_read_where_the_template_puts_the_verdict(template, verdict):
    encoder = make(template)
    turns = zip(["user", "assistant"] * 2, ["Q", "A", QUESTION, "Y"], strict=True)
    chat = [{"role": role, "content": content} for role, content in turns]
    *expected, yes, _ = encoder.tokenizer.apply_chat_template(chat)["input_ids"]
    check = SelfCheck.of(encoder, raw=False)
    assert ask(encoder, "Q", "A").token_ids[:-1] + check.question == expected
    assert encoder.tokenizer.convert_ids_to_tokens(yes) == verdict
    assert yes in check.yes
