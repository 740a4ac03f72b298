"""Tiny models with random weights, and the plain transformers calls that serve as oracles."""

import string

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

WINDOW, WIDTH, LAYERS, VOCABULARY = 6, 32, 3, 112
PAD, BOS, EOS = 0, 1, 2
SPECIALS = ["<pad>", "<s>", "</s>", "<turn>", "<think>", "</think>"]
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<turn>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)
IDS = {"vocab_size": VOCABULARY, "pad_token_id": PAD, "bos_token_id": BOS, "eos_token_id": EOS}
SHAPE = IDS | {
    "hidden_size": WIDTH,
    "intermediate_size": 48,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.3,
}
MIXED = {
    "sliding_window": WINDOW,
    "layer_types": ["sliding_attention", "full_attention", "sliding_attention"],
}
GEMMA = SHAPE | MIXED | {"head_dim": 16, "query_pre_attn_scalar": 24, "tie_word_embeddings": False}
GPT2 = IDS | {"n_embd": WIDTH, "n_layer": LAYERS, "n_head": 4, "initializer_range": 0.3}
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4}


def rope(kind, **settings):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 1e4, **settings}}


PACKED = {
    "gpt2": lambda: hf.GPT2Config(**GPT2, n_positions=512, scale_attn_by_inverse_layer_idx=True),
    "llama": lambda: hf.LlamaConfig(**SHAPE),
    "llama3_rope": lambda: hf.LlamaConfig(
        **SHAPE,
        **rope(
            "llama3",
            factor=8.0,
            low_freq_factor=1.0,
            high_freq_factor=4.0,
            original_max_position_embeddings=16,
        ),
    ),
    "linear_rope": lambda: hf.LlamaConfig(**SHAPE, **rope("linear", factor=2.0)),
    "mistral": lambda: hf.MistralConfig(**SHAPE, sliding_window=WINDOW),
    "qwen2": lambda: hf.Qwen2Config(**SHAPE, **MIXED, use_sliding_window=True),
    "qwen3": lambda: hf.Qwen3Config(
        **SHAPE, **MIXED, **rope("yarn", factor=4.0), use_sliding_window=True, head_dim=16
    ),
    "gemma2": lambda: hf.Gemma2Config(**GEMMA, attn_logit_softcapping=1.5),
    "gemma3": lambda: hf.Gemma3TextConfig(**GEMMA),
    "gemma3_multimodal": lambda: hf.Gemma3Config(
        text_config=GEMMA,
        vision_config={
            "hidden_size": 16,
            "intermediate_size": 16,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": 2,
            "image_size": 16,
            "patch_size": 8,
        },
        mm_tokens_per_image=4,
        tie_word_embeddings=False,
        initializer_range=0.3,
    ),
}
PLAIN = {
    "gpt_neo": lambda: hf.GPTNeoConfig(
        **IDS,
        hidden_size=WIDTH,
        num_layers=LAYERS,
        num_heads=4,
        attention_types=[[["local"], LAYERS]],
        window_size=WINDOW,
        initializer_range=0.3,
    ),
    "mpt": lambda: hf.MptConfig(
        **IDS, d_model=WIDTH, n_layers=LAYERS, n_heads=4, initializer_range=0.3
    ),
    "lfm2": lambda: hf.Lfm2Config(**SHAPE, layer_types=["conv", "full_attention", "conv"]),
    "long_rope": lambda: hf.LlamaConfig(
        **SHAPE,
        rope_parameters=LONG_ROPE
        | {"rope_theta": 1e4, "factor": 32.0, "original_max_position_embeddings": 16},
    ),
}
FAMILIES = PACKED | PLAIN


def tokenizer(chat_template=CHAT_TEMPLATE):
    """One token a character."""
    symbols = [*SPECIALS, *string.printable[:97]]
    symbols += [chr(0x3B1 + i) for i in range(VOCABULARY - len(symbols))]
    backend = Tokenizer(models.BPE({symbol: i for i, symbol in enumerate(symbols)}, []))
    backend.pre_tokenizer = pre_tokenizers.Split("\n", "isolated")
    backend.decoder = decoders.Fuse()
    backend.add_special_tokens(SPECIALS)
    backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", BOS)])
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="</s>",
        chat_template=chat_template,
    )


def save(family, folder, chat_template=CHAT_TEMPLATE, seed=0):
    torch.manual_seed(seed)
    model = hf.AutoModelForCausalLM.from_config(FAMILIES[family]())
    model.generation_config = hf.GenerationConfig(eos_token_id=EOS, pad_token_id=PAD)
    model.save_pretrained(folder)
    tokenizer(chat_template).save_pretrained(folder)
    return folder


def reference(folder):
    return hf.AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )


def reference_blocks(model):
    decoder = model.get_decoder()
    return next(getattr(decoder, n) for n in ("layers", "h", "blocks") if hasattr(decoder, n))


@torch.no_grad()
def reference_states(model, tokens):
    """(1 + layer, token, hidden) for one text; the last layer is taken before the final norm."""
    last = []
    hook = reference_blocks(model)[-1].register_forward_hook(
        lambda _, __, out: last.append(out if torch.is_tensor(out) else out[0])
    )
    states = model(torch.tensor([list(tokens)]), output_hidden_states=True).hidden_states
    hook.remove()
    return torch.cat([*states[:-1], *last]).numpy()


def reference_answer(model, prompt, max_new_tokens, stop=(EOS,)):
    tokens = torch.tensor([list(prompt)])
    output = model.generate(
        tokens,
        attention_mask=torch.ones_like(tokens),
        max_new_tokens=max_new_tokens,
        do_sample=False,
        use_cache=True,
        eos_token_id=list(stop),
    )
    return [token for token in output[0, len(prompt) :].tolist() if token not in stop]
