import json
from datetime import date

import pytest
import tiny
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import POSITIONS
from beliefprobe.lm.tokens import Encoder, load_tokenizer

QUESTION = "0123456789abcdefghij"
THINKING_TEMPLATE = (
    "{% for m in messages %}<turn>{{ m.role }}\n{% if m.role == 'assistant' %}<think></think>"
    "{% endif %}{{ m.content }}</s>{% endfor %}{% if add_generation_prompt %}<turn>assistant\n"
    "{% if enable_thinking is false %}<think></think>{% endif %}{% endif %}"
)


def encode(template=tiny.CHAT_TEMPLATE, text=None, response=None, with_eos=False, **kwargs):
    encoder = Encoder(tiny.tokenizer(template), kwargs)
    messages = [{"role": "user", "content": f"Solve: {QUESTION} now"}]
    layout = encoder.encode(QUESTION, messages, text, response, with_eos)
    read = {
        name: encoder.tokenizer.decode(layout.token_ids[slice(*span(layout))])
        for name, span in POSITIONS.items()
    }
    return encoder.tokenizer.decode(layout.token_ids), read


def test_a_chat_has_one_bos_and_each_position_reads_its_token():
    text, read = encode(response="Yes", with_eos=True)
    prompt = f"<s><turn>user\nSolve: {QUESTION} now</s>\n<turn>assistant\n"
    assert text == prompt + "Yes</s>"
    assert read == {
        "question_10": "1",
        "question_50": "9",
        "question_end": "j",
        "user_end": "</s>",
        "prompt_end": "\n",
        "prompt_mean": prompt,
        "thinking_end": "",
        "response_end": "s",
        "response_mean": "Yes",
        "response_eos": "</s>",
        "text_mean": "Yes",
    }


def test_a_model_without_a_chat_template_reads_question_and_answer():
    text, read = encode(template=None, response="Yes")
    assert text == f"<s>Question: Solve: {QUESTION} now\nAnswer: Yes"
    assert (read["prompt_end"], read["response_mean"], read["user_end"]) == (":", " Yes", "")
    assert read["question_10"] == "1"


@pytest.mark.parametrize("given", ["A:", "A: ", "<s>A:"])
def test_a_template_is_fed_as_it_is(given):
    assert encode(text=given, response="Yes")[0] == "<s>A: Yes"


def test_an_empty_response_has_no_response_positions():
    _, read = encode(response="")
    assert read["response_end"] == read["response_mean"] == ""


@pytest.mark.parametrize("thinking", [True, False])
def test_an_empty_think_block_belongs_to_the_prompt(thinking):
    text, read = encode(THINKING_TEMPLATE, response="Yes", enable_thinking=thinking)
    assert text.endswith("assistant\n<think></think>Yes")
    assert (read["response_mean"], read["thinking_end"]) == ("Yes", "")


def test_a_response_keeps_its_own_thinking():
    text, read = encode(THINKING_TEMPLATE, response="<think>hm</think>Yes")
    assert text.endswith("assistant\n<think>hm</think>Yes")
    assert read["thinking_end"] == "</think>"


def test_sampled_ids_are_kept_and_thinking_tags_survive_decoding():
    encoder = Encoder(tiny.tokenizer(), {})
    prompt = encoder.encode("a", [{"role": "user", "content": "a"}], None, None)
    sampled = encoder.tokenizer.convert_tokens_to_ids(["<think>", "<pad>", "</think>", *"</s>"])
    assert encoder.decode(sampled) == "<think></think></s>"
    assert encoder.with_response(prompt, sampled, None).token_ids[prompt.prompt_length :] == sampled


def test_a_template_never_sees_todays_date():
    text, _ = encode("{{ strftime_now('%Y') }} " + tiny.CHAT_TEMPLATE)
    assert text.split()[0] == "2024" != str(date.today().year)


def test_a_template_that_refuses_a_conversation_is_an_input_error():
    with pytest.raises(InputError, match="no system role"):
        encode("{{ raise_exception('no system role') }}")


def test_a_stop_string_ends_the_response_before_it():
    encoder = Encoder(tiny.tokenizer(None), {})
    find = encoder.stop_finder([], raw=False)
    tokens = encoder.tokenizer(" 42\nQuestion:", add_special_tokens=False).input_ids
    assert find(tokens[:-1]) is None
    assert encoder.decode(tokens[: find(tokens)]) == " 42"
    assert encoder.stop_finder([], raw=True)(tokens) is None


def test_mistrals_tokenizer_gets_its_fixed_regex(tmp_path):
    backend = Tokenizer(models.BPE({f"t{i}": i for i in range(100_001)}, []))
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(" ", "isolated"), pre_tokenizers.ByteLevel(use_regex=False)]
    )
    hf.PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(tmp_path)
    config = {"model_type": "mistral", "transformers_version": "4.49.0"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    splitter = load_tokenizer(tmp_path).backend_tokenizer.pre_tokenizer
    assert len(splitter.pre_tokenize_str("camelCase")) == 2


def test_a_tokenizer_needs_no_config(tmp_path):
    tiny.tokenizer().save_pretrained(tmp_path)
    assert load_tokenizer(tmp_path)("ab").input_ids == tiny.tokenizer()("ab").input_ids


@pytest.mark.parametrize("has_tokenizer_json", [True, False])
def test_a_folders_code_is_neither_run_nor_asked_about(tmp_path, monkeypatch, has_tokenizer_json):
    folder, asked = tmp_path / "model", []
    monkeypatch.setattr("builtins.input", lambda question: asked.append(question) or "n")
    tiny.tokenizer().save_pretrained(folder)
    (folder / "novel.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "novel", "auto_map": {"AutoConfig": "novel.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    if has_tokenizer_json:
        assert len(load_tokenizer(folder)) == len(tiny.tokenizer())
    else:
        (folder / "tokenizer.json").unlink()
        custom = {"tokenizer_class": "Novel", "auto_map": {"AutoTokenizer": ["novel.Novel", None]}}
        (folder / "tokenizer_config.json").write_text(json.dumps(custom))
        with pytest.raises(InputError, match="never run"):
            load_tokenizer(folder)
    assert not asked
    assert not (tmp_path / "ran").exists()


def test_a_folder_without_a_tokenizer_is_an_input_error(tmp_path):
    hf.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="tokenizer"):
        load_tokenizer(tmp_path)
