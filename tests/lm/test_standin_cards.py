"""Everything that touches a tensor gives the CPU's results on one stand-in card and on two."""

from contextlib import contextmanager
from dataclasses import astuple

import numpy as np
import pytest
import standin_gpus
import tiny
import torch
import transformers as hf
from accelerate.state import AcceleratorState

from beliefprobe.config.model import Sampling
from beliefprobe.core.errors import InputError
from beliefprobe.core.gpus import GPUS_VARIABLE
from beliefprobe.core.positions import Layout
from beliefprobe.lm import cache
from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.decode import generate
from beliefprobe.lm.entailment import Entailment
from beliefprobe.lm.finetune import Schedule, Trainer
from beliefprobe.lm.intervene import Intervention
from beliefprobe.lm.likelihood import confidences
from beliefprobe.lm.load import load_model
from beliefprobe.lm.regressor import Head
from beliefprobe.lm.self_check import SelfCheck
from beliefprobe.probes import mlp
from beliefprobe.probes.base import Training

VECTOR = 6 * torch.randn(tiny.WIDTH, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def job_with(monkeypatch):
    """A function whose block runs as a job that was given this many cards."""

    @contextmanager
    def cards(count, **options):
        with monkeypatch.context() as changes, standin_gpus.gpus(count, **options):
            changes.setenv(GPUS_VARIABLE, str(count))
            yield

    return cards


def whole(tokens):
    return Text(tokens, np.array([(0, len(tokens))]))


def everything(lm, texts):
    """The states, the steered and sampled answers, and the likelihoods of a few texts."""
    arms = [None, Intervention((0, 2), "all", VECTOR), Intervention((1,), "generated", VECTOR)]
    requests = [Request(text, 6, str(n), arms[n % 3]) for n, text in enumerate(texts)]
    layouts = [Layout(text, 4, 0, 0, -1, len(text) - 4) for text in texts]
    decoding = Decoding(frozenset(range(2, 20)), Sampling(top_k=5, top_p=0.9))
    likelihoods = dict(confidences(lm, layouts, SelfCheck([30, 31], [40], [41])))
    return (
        np.stack([s for _, s in sorted(capture(lm, list(map(whole, texts)), [-1, 0, 2]))]),
        {row: answer.tokens for row, answer in generate(lm, requests, decoding)},
        [astuple(likelihoods[row]) for row in range(len(texts))],
    )


FAMILIES = ["gpt2", "mistral3", "gemma2", "gemma4", "gpt_oss", "mixtral", "qwen3_5", "gpt_neo"]


@pytest.mark.parametrize(("family", "cards"), [("llama", 1), *((name, 2) for name in FAMILIES)])
def test_one_card_and_two_cards_give_the_cpus_results(
    family, cards, job_with, tiny_model, branching_texts
):
    texts, on_cpu = branching_texts[1::3], load_model(tiny_model(family), "float32")
    states, answers, likelihoods = everything(on_cpu, texts)
    with job_with(cards):
        lm = load_model(tiny_model(family), "float32")
        assert {str(device) for device in lm.block_devices} == {f"cuda:{n}" for n in range(cards)}
        found = everything(lm, texts)
    assert lm.path.batches == on_cpu.path.batches
    assert "the model itself on cuda" in lm.path.reason
    np.testing.assert_allclose(found[0], states, rtol=1e-3, atol=1e-3)
    assert found[1] == answers
    np.testing.assert_allclose(found[2], likelihoods, atol=1e-3)


def test_lora_on_two_cards_trains_every_adapter_as_the_cpu_does(
    job_with, tiny_model, branching_texts
):
    def trained():
        AcceleratorState._reset_state(reset_partial_state=True)
        lm = load_model(tiny_model("llama"), "float32", to_train=True)
        zeros, ones = torch.zeros(tiny.WIDTH), torch.ones(tiny.WIDTH)
        head = Head(2, zeros, ones, VECTOR / 600, torch.tensor(0.0), torch.tensor(1.0))
        trainer = Trainer(lm, head, Schedule(1, 2, 1e-3, 5, 0))
        scores = np.arange(len(branching_texts)) / 10
        return list(trainer.epoch(1, list(map(whole, branching_texts)), scores)), trainer.weights()

    errors, weights = trained()
    with job_with(2):
        found_errors, found = trained()
    AcceleratorState._reset_state(reset_partial_state=True)
    assert found_errors == pytest.approx(errors, rel=1e-3)
    torch.testing.assert_close(found, weights, atol=1e-4, rtol=0)
    assert all(weight.any() for name, weight in found.items() if "lora_B" in name)


def test_the_mlp_trains_on_its_card(job_with, monkeypatch):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 8)).astype(np.float32)
    setting = {"units": 16, "rate": 0.01, "epochs": 5, "patience": 5}

    def scores(gpu):
        training = Training(features.copy(), features[:, 0] > 0, np.arange(200), gpu=gpu)
        return mlp.score(training, features[:20].copy(), [setting])

    on_cpu, devices, product = scores(gpu=False), set(), mlp._product
    monkeypatch.setattr(mlp, "_product", lambda a, b: devices.add(a.device.type) or product(a, b))
    with job_with(1):
        np.testing.assert_allclose(scores(gpu=True), on_cpu, atol=1e-3)
    assert devices == {"cuda"}


def test_the_entailment_model_runs_on_its_card(job_with, tmp_path):
    torch.manual_seed(0)
    config = hf.BertConfig(**tiny.SHAPE, id2label={0: "neutral", 1: "entailment"})
    hf.BertForSequenceClassification(config).save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    pairs = [("a" * n, f"{n}!") for n in range(1, 9)]
    on_cpu = Entailment(tmp_path)(pairs)
    with job_with(1):
        entailment = Entailment(tmp_path)
        assert entailment.model.device.type == "cuda"
        assert not entailment.model.use_kernels
        assert entailment(pairs) == on_cpu


def test_a_fault_that_only_the_card_has_sends_the_job_to_the_safe_path(
    job_with, tiny_model, branching_texts, monkeypatch
):
    wanted = everything(load_model(tiny_model("llama"), "float32"), branching_texts[:3])[1]
    exact = cache.float32_product
    monkeypatch.setattr(cache, "float32_product", lambda a, b: exact(a, b) * (1 + a.is_cuda))
    with job_with(1):
        lm = load_model(tiny_model("llama"), "float32")
        assert everything(lm, branching_texts[:3])[1] == wanted
    assert lm.path.name == "safe"
    assert "off on the model itself on cuda" in lm.path.reason


def test_a_job_that_cannot_use_its_gpu_fails_and_says_why(tiny_model, monkeypatch):
    monkeypatch.setenv(GPUS_VARIABLE, "1")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with pytest.raises(InputError, match=r"given 1 GPU.*can use 0.*built for CUDA 13\.0"):
        load_model(tiny_model("llama"), "float32")
    training = Training(np.ones((9, 2), np.float32), np.ones(9), np.arange(9), gpu=True)
    with pytest.raises(InputError, match="given 1 GPU"):
        mlp.score(training, np.ones((2, 2)), [])


@pytest.mark.parametrize(
    ("cards", "free", "message"), [(1, 100_000, "GiB free"), (2, 64_000, "have no room for")]
)
def test_weights_are_never_offloaded(cards, free, message, job_with, tiny_model):
    with job_with(cards, free_bytes=free), pytest.raises(InputError, match=message):
        load_model(tiny_model("llama"), "float32")


@pytest.mark.parametrize(("free", "devices"), [(10**6, 1), (130_000, 2), (10**4, 0)])
def test_outside_a_job_a_model_takes_the_cards_that_it_needs(free, devices, tiny_model):
    with standin_gpus.gpus(3, free_bytes=free):
        used = set(load_model(tiny_model("llama"), "float32").block_devices)
    assert len(used - {torch.device("cpu")}) == devices
