"""Checkpoints as people bring them: quantised, adapted, or asking for code from the hub."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import standin_gpus
import tiny
import torch
import transformers as hf
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

from beliefprobe.core.errors import InputError
from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.decode import generate
from beliefprobe.lm.describe import describe
from beliefprobe.lm.load import load_model
from beliefprobe.lm.tokens import load_tokenizer

TOKENS = list(range(20, 40))
# MXFP4 packs weights in blocks of 32.
WIDE_OSS = tiny.SHAPE | tiny.EXPERTS | {"intermediate_size": 32, "head_dim": 16}


def distance(lm, oracle):
    [(_, found)] = capture(lm, [Text(TOKENS, np.array([(0, len(TOKENS))]))], [tiny.LAYERS - 1])
    wanted = tiny.reference_states(oracle, TOKENS)[-1].mean(0)
    return np.linalg.norm(found[0, 0] - wanted) / np.linalg.norm(wanted)


def with_config(source, folder, **changes):
    shutil.copytree(source, folder, dirs_exist_ok=True)
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    return folder


@pytest.fixture(scope="module")
def four_bit(tmp_path_factory):
    whole, folder = tmp_path_factory.mktemp("whole"), tmp_path_factory.mktemp("four_bit")
    torch.manual_seed(0)
    shape = tiny.SHAPE | {"hidden_size": 128, "intermediate_size": 256, "initializer_range": 0.05}
    hf.LlamaForCausalLM(hf.LlamaConfig(**shape)).save_pretrained(whole)
    nf4 = hf.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
    # Loaded through our guard first, as importing bitsandbytes would ask the hub for a kernel.
    describe(str(with_config(whole, folder, quantization_config=nf4.to_dict())), None)
    model = hf.AutoModelForCausalLM.from_pretrained(whole, quantization_config=nf4)
    model.save_pretrained(folder)
    return folder


def test_a_4_bit_checkpoint_is_sized_by_its_bytes_and_reads_as_transformers_reads_it(four_bit):
    facts = describe(str(four_bit), None)
    assert facts["quantised_bytes"] == (four_bit / "model.safetensors").stat().st_size
    assert facts["quantised_bytes"] < facts["parameters"]
    lm, oracle = load_model(four_bit, "float32"), tiny.reference(four_bit)
    assert lm.path.name == "fast"
    assert distance(lm, oracle) < 0.01
    [(_, answer)] = generate(lm, [Request(TOKENS, 3)], Decoding(frozenset()))
    assert answer.tokens == tiny.reference_answer(oracle, TOKENS, 3)


def test_gpt_oss_in_mxfp4_is_widened_and_sized_so(tmp_path):
    hf.GptOssForCausalLM(hf.GptOssConfig(**WIDE_OSS)).save_pretrained(whole := tmp_path / "whole")
    weights, random = load_file(whole / "model.safetensors"), torch.Generator().manual_seed(0)
    for name in [name for name in weights if name.endswith(("gate_up_proj", "down_proj"))]:
        experts, inputs, outputs = weights.pop(name).shape
        shape = (experts, outputs, inputs // 32)
        blocks = torch.randint(256, (*shape, 16), generator=random, dtype=torch.uint8)
        weights |= {f"{name}_blocks": blocks, f"{name}_scales": torch.full(shape, 122).byte()}
    save_file(weights, whole / "model.safetensors")
    with_config(whole, tmp_path / "mxfp4", quantization_config={"quant_method": "mxfp4"})
    assert describe(str(tmp_path / "mxfp4"), None)["quantised_bytes"] is None
    oracle = hf.AutoModelForCausalLM.from_pretrained(
        tmp_path / "mxfp4",
        dtype=torch.bfloat16,
        quantization_config=hf.Mxfp4Config(dequantize=True),
    ).float()
    assert distance(load_model(tmp_path / "mxfp4", "float32"), oracle) < 0.01
    assert distance(load_model(tmp_path / "mxfp4", "bfloat16"), oracle) < 0.1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"quantization_config": {"quant_method": "awq", "bits": 4}}, "pip install gptqmodel`"),
        ({"quantization_config": {"quant_method": "gptq", "bits": 4}}, "pip install optimum gptq"),
        ({"quantization_config": {"quant_method": "eetq"}}, "eetq, which cannot be run"),
        ({"quantization_config": {"bits": 4, "group_size": 64}}, "an unnamed method"),
        ({"model_type": "novel", "auto_map": {"AutoConfig": "own.Config"}}, "code of its own"),
        ({"model_type": "t5", "is_encoder_decoder": True}, "not a decoder-only model"),
    ],
)
def test_what_cannot_run_is_refused_while_planning(changes, message, tiny_model, tmp_path):
    with pytest.raises(InputError, match=message):
        describe(str(with_config(tiny_model("llama"), tmp_path, **changes)), None)


def test_gemma_3n_is_refused_for_its_several_residual_streams(tmp_path):
    hf.Gemma3nConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"several residual streams.*another family"):
        describe(str(tmp_path), None)


def test_mistral_small_3_is_planned_at_its_real_size(tmp_path):
    hf.Mistral3Config().save_pretrained(tmp_path)
    facts = describe(str(tmp_path), None)
    assert (facts["layers"], facts["width"]) == (40, 5120)
    assert 23e9 < facts["parameters"] < 25e9


def test_no_kernel_is_fetched_on_a_gpu_whatever_the_config_asks(tiny_model, tmp_path):
    asked = {"attn_implementation": "kernels-community/flash-attn2"}
    folder = with_config(
        tiny_model("mixtral"), tmp_path, experts_implementation="sonicmoe", **asked
    )
    with standin_gpus.gpus(1):
        lm = load_model(folder, "float32")
        assert lm.device.type == "cuda"
    assert not lm.model.use_kernels
    assert (lm.native_attention, lm.config._experts_implementation) == ("sdpa", "auto")


def test_bitsandbytes_fetches_no_kernel(four_bit):
    """In a new process, as it asks for one when it is imported."""
    program = (
        "import sys, kernels; kernels.get_kernel = lambda *_, **__: sys.exit('fetched')\n"
        f"from beliefprobe.lm.load import load_model; load_model({str(four_bit)!r}, 'bfloat16')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def save_adapter(base, folder, tokens=tiny.VOCABULARY):
    """As peft's own examples do: no config.json and no tokenizer."""
    torch.manual_seed(1)
    model = tiny.reference(base)
    model.resize_token_embeddings(tokens)
    adapted = get_peft_model(
        model, LoraConfig(target_modules="all-linear", init_lora_weights=False)
    )
    adapted.save_pretrained(folder, save_embedding_layers=tokens != tiny.VOCABULARY)
    return adapted.eval()


@pytest.mark.parametrize("tokens", [tiny.VOCABULARY, tiny.VOCABULARY + 3])
def test_an_ordinary_peft_folder_takes_config_and_tokenizer_from_its_base(
    tokens, tiny_model, tmp_path
):
    base = tiny_model("llama")
    oracle = save_adapter(base, tmp_path, tokens)
    assert describe(str(tmp_path), None) == describe(str(base), None)
    assert load_tokenizer(tmp_path).get_vocab() == tiny.tokenizer().get_vocab()
    lm = load_model(tmp_path, "float32")
    assert distance(lm, oracle) < 1e-4 < 0.1 < distance(lm, tiny.reference(base))


def test_an_adapter_on_a_4_bit_base_is_not_rounded_away(four_bit, tmp_path):
    oracle = save_adapter(four_bit, tmp_path)
    lm = load_model(tmp_path, "float32")
    assert distance(lm, oracle) < 0.01 < 0.1 < distance(lm, tiny.reference(four_bit))


def test_an_adapter_whose_weights_would_be_skipped_is_refused(tiny_model, tmp_path):
    save_adapter(tiny_model("llama"), tmp_path)
    file = tmp_path / "adapter_model.safetensors"
    renamed = {k.replace("layers", "language_model.layers"): v for k, v in load_file(file).items()}
    save_file(renamed, file)
    with pytest.raises(InputError, match="does not fit its base"):
        load_model(tmp_path, "float32")
