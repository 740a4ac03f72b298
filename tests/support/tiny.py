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

EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
VISION = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 2,
    "image_size": 16,
    "patch_size": 8,
}
# Its last layer reads the keys and values of the one before, and has wider heads than the first.
GEMMA4 = SHAPE | {
    "sliding_window": WINDOW,
    "layer_types": ["sliding_attention", "full_attention", "full_attention"],
    "num_kv_shared_layers": 1,
    "head_dim": 8,
    "global_head_dim": 16,
    "vocab_size_per_layer_input": VOCABULARY,
    "hidden_size_per_layer_input": 8,
    "final_logit_softcapping": 5.0,
    "tie_word_embeddings": False,
}
LATENT_ATTENTION = {
    "num_key_value_heads": 4,
    "q_lora_rank": 16,
    "kv_lora_rank": 16,
    "qk_rope_head_dim": 8,
    "qk_nope_head_dim": 8,
    "v_head_dim": 12,
    "first_k_dense_replace": 1,
    "n_routed_experts": 4,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 16,
    "n_group": 2,
    "topk_group": 1,
}
QWEN3_5 = SHAPE | {
    "layer_types": ["linear_attention", "full_attention", "linear_attention"],
    "head_dim": 16,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}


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
        vision_config=VISION,
        mm_tokens_per_image=4,
        tie_word_embeddings=False,
        initializer_range=0.3,
    ),
    "gemma4": lambda: hf.Gemma4TextConfig(**GEMMA4),
    "gemma4_multimodal": lambda: hf.Gemma4Config(
        text_config=GEMMA4, tie_word_embeddings=False, initializer_range=0.3
    ),
    "mistral3": lambda: hf.Mistral3Config(
        text_config=SHAPE | {"model_type": "mistral", "head_dim": 16, "sliding_window": None},
        vision_config=VISION | {"model_type": "pixtral"},
        tie_word_embeddings=False,
    ),
    "qwen3_moe": lambda: hf.Qwen3MoeConfig(
        **SHAPE, num_experts=4, num_experts_per_tok=2, moe_intermediate_size=16
    ),
    "mixtral": lambda: hf.MixtralConfig(**SHAPE, **EXPERTS, sliding_window=WINDOW),
    "gpt_oss": lambda: hf.GptOssConfig(**SHAPE, **EXPERTS, **MIXED, head_dim=16),
    "deepseek_v3": lambda: hf.DeepseekV3Config(**SHAPE | LATENT_ATTENTION),
    "phi": lambda: hf.PhiConfig(**SHAPE),
    "phi3": lambda: hf.Phi3Config(**SHAPE, sliding_window=WINDOW),
    "olmo": lambda: hf.OlmoConfig(**SHAPE, clip_qkv=2.0),
    "olmo2": lambda: hf.Olmo2Config(**SHAPE),
    "olmo3": lambda: hf.Olmo3Config(**SHAPE, **MIXED),
    "gpt_neox": lambda: hf.GPTNeoXConfig(**SHAPE | {"num_key_value_heads": 4}),
    "smollm3": lambda: hf.SmolLM3Config(**SHAPE, no_rope_layers=[1, 0, 1]),
    "granite": lambda: hf.GraniteConfig(**SHAPE, logits_scaling=3.0, attention_multiplier=0.2),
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
    "phi3_long_rope": lambda: hf.Phi3Config(
        **SHAPE,
        original_max_position_embeddings=16,
        rope_parameters=LONG_ROPE | {"rope_theta": 1e4},
    ),
    "bloom": lambda: hf.BloomConfig(
        **IDS, hidden_size=WIDTH, n_layer=LAYERS, n_head=4, initializer_range=0.3
    ),
    "llama4": lambda: hf.Llama4TextConfig(
        **SHAPE,
        **EXPERTS,
        head_dim=8,
        intermediate_size_mlp=48,
        no_rope_layers=[1, 0, 1],
        attention_chunk_size=WINDOW,
        floor_scale=32,
    ),
    "qwen3_5": lambda: hf.Qwen3_5TextConfig(**QWEN3_5),
    "qwen3_5_multimodal": lambda: hf.Qwen3_5Config(
        text_config=QWEN3_5, vision_config={"depth": 1, "hidden_size": 16, "num_heads": 2}
    ),
    "mamba2": lambda: hf.Mamba2Config(
        **IDS,
        hidden_size=WIDTH,
        num_hidden_layers=LAYERS,
        num_heads=4,
        head_dim=16,
        n_groups=1,
        state_size=8,
        chunk_size=8,
        initializer_range=0.3,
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
    config = FAMILIES[family]()
    # Saved with its vision tower, as such a model is published.
    whole = hf.AutoModelForImageTextToText if config.sub_configs.get("vision_config") else None
    model = (whole or hf.AutoModelForCausalLM).from_config(config)
    model.generation_config = hf.GenerationConfig(eos_token_id=EOS, pad_token_id=PAD)
    model.save_pretrained(folder)
    tokenizer(chat_template).save_pretrained(folder)
    return folder


def reference(folder):
    only_with_images = hf.AutoConfig.from_pretrained(folder).model_type == "mistral3"
    loader = hf.AutoModelForImageTextToText if only_with_images else hf.AutoModelForCausalLM
    return loader.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")


def reference_blocks(model):
    lists = (
        module
        for name, module in model.named_modules()
        if name.endswith((".layers", ".h", ".blocks")) and "vis" not in name
    )
    return next(lists)


@torch.no_grad()
def reference_states(model, tokens):
    """(1 + layer, token, hidden) for one text; the last layer is taken before the final norm."""
    blocks, seen = reference_blocks(model), []
    hooks = [blocks[0].register_forward_pre_hook(lambda _, given: seen.append(given[0]))]
    for block in blocks:
        hooks.append(
            block.register_forward_hook(
                lambda _, __, out: seen.append(out if torch.is_tensor(out) else out[0])
            )
        )
    model(torch.tensor([list(tokens)]))
    for hook in hooks:
        hook.remove()
    return torch.cat(seen).numpy()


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
