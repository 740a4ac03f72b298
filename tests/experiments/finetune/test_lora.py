import json
import shutil

import numpy as np
import pandas as pd
import pytest
import scored_data
import tiny
import torch
from accelerate.state import AcceleratorState
from peft import PeftModel

from beliefprobe.core.errors import InputError
from beliefprobe.engine.job import Job
from beliefprobe.experiments.components import removal
from beliefprobe.experiments.finetune import lora
from beliefprobe.experiments.finetune.texts import texts_of
from beliefprobe.lm.adapter import CONFIG, Base
from beliefprobe.lm.capture import capture
from beliefprobe.lm.describe import describe
from beliefprobe.lm.finetune import Schedule, Trainer
from beliefprobe.lm.load import load_model
from beliefprobe.lm.regressor import Head, predict
from beliefprobe.lm.tokens import Encoder

LAYER = 1


@pytest.fixture(scope="module")
def examples():
    table, encoder = scored_data.texts(51).dropna(), Encoder(tiny.tokenizer(), {})
    cut = [text[: 9 + number % 5] for number, text in enumerate(table.text)]
    layouts = pd.DataFrame([vars(encoder.encode(text, [], text, None)) for text in cut])
    return layouts.assign(score=table.tone)


def trainer_of(folder, examples, dtype="float32", epochs=3):
    lm = load_model(folder, dtype, to_train=True)
    states = np.array([read[0, 0] for _, read in sorted(capture(lm, texts_of(examples), [LAYER]))])
    head = lora.ridge_head(states, examples.score.to_numpy(), LAYER, 300)
    # accelerate allows one precision for each process, and each job has its own.
    AcceleratorState._reset_state(reset_partial_state=True)
    return Trainer(lm, head, Schedule(epochs, 4, 3e-3, 16, 0))


def train(trainer, examples):
    texts, scores = texts_of(examples), examples.score.to_numpy()
    epochs = range(1, trainer.schedule.epochs + 1)
    return [sum(trainer.epoch(number, texts, scores)) for number in epochs]


def oracle(base, adapter):
    return PeftModel.from_pretrained(tiny.reference(base), adapter, is_trainable=True).eval()


def plain_prediction(model, head, text):
    states = model(torch.tensor([text.tokens]), output_hidden_states=True).hidden_states
    return head(states[LAYER + 1][:, 1:].mean(1))[0]


@pytest.fixture(scope="module")
def adapter(tiny_model, examples, tmp_path_factory):
    trainer, folder = trainer_of(tiny_model("llama"), examples), tmp_path_factory.mktemp("adapter")
    train(trainer, examples)
    trainer.save(folder, Base(str(tiny_model("llama")), None), tiny_model("llama"))
    return folder


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "gpt_neo"])
def test_gradients_are_those_of_peft_on_one_text_at_a_time(tiny_model, examples, tmp_path, family):
    trainer = trainer_of(tiny_model(family), examples, epochs=1)
    train(trainer, examples)
    trainer.save(tmp_path, Base(str(tiny_model(family)), None), tiny_model(family))
    texts, scores = texts_of(examples[:6]), examples.score.to_numpy(copy=True)[:6]
    trainer._backward(texts, scores)

    model, head = oracle(tiny_model(family), tmp_path), Head.load(tmp_path)
    predictions = torch.stack([plain_prediction(model, head, text) for text in texts])
    ((predictions - torch.tensor(scores)) / head.unit).square().mean().backward()
    expected = {n: p.grad for n, p in model.get_base_model().named_parameters() if p.requires_grad}
    assert expected.keys() == trainer.trained.keys() - {"weight", "bias"}
    assert not any(f".{LAYER + 1}." in name for name in expected)
    for name, gradient in expected.items():
        assert gradient.any()
        torch.testing.assert_close(trainer.trained[name].grad, gradient, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_training_lowers_the_error(tiny_model, examples, dtype):
    first, *_, last = train(trainer_of(tiny_model("llama"), examples, dtype, 8), examples)
    assert last < 0.6 * first


def test_an_interrupted_job_resumes_to_the_same_adapter(
    tiny_model, examples, tmp_path, monkeypatch
):
    rows = lora.TrainingRows(*np.split(np.arange(48), [32, 40]))

    def run(stage, epochs_that_work):
        trainer = trainer_of(tiny_model("llama"), examples)
        epoch = trainer.epoch

        def failing(number, *data):
            if number not in epochs_that_work:
                raise KeyboardInterrupt
            return epoch(number, *data)

        monkeypatch.setattr(trainer, "epoch", failing)
        curve = lora.train(Job(tmp_path, stage), trainer, examples, rows, np.zeros(48))
        return curve, trainer.weights()

    curve, weights = run("whole", {1, 2, 3})
    with pytest.raises(KeyboardInterrupt):
        run("broken", {1})
    resumed_curve, resumed = run("broken", {2, 3})
    assert resumed_curve == curve
    torch.testing.assert_close(resumed, weights, atol=0, rtol=0)


def test_the_epoch_is_chosen_by_the_texts_set_aside():
    assert lora.best_epoch([{"validation_mse": mse} for mse in (0, 3, 1, 2)]) == 2
    assert lora.best_epoch([{"validation_mse": np.nan}] * 4) == 3


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.05)])
def test_an_adapter_reads_as_peft_reads_it(tiny_model, examples, adapter, dtype, tolerance):
    text = texts_of(examples)[0]
    ((_, found),) = capture(load_model(adapter, dtype), [text], [0, 1, 2])

    def distance(model):
        expected = tiny.reference_states(model, text.tokens)[1:, 1:].mean(1)
        return np.linalg.norm(found[0] - expected) / np.linalg.norm(expected)

    assert distance(oracle(tiny_model("llama"), adapter)) < tolerance
    assert distance(tiny.reference(tiny_model("llama"))) > 2 * tolerance


def test_an_adapter_can_be_fine_tuned_again(examples, adapter, tmp_path):
    trainer, texts = trainer_of(adapter, examples, epochs=1), texts_of(examples)
    train(trainer, examples)
    trainer.save(tmp_path, Base(str(adapter), None), adapter)
    reloaded = predict(load_model(tmp_path, "float32"), Head.load(tmp_path), texts)
    np.testing.assert_allclose(reloaded, predict(trainer.lm, trainer.head, texts), atol=1e-3)


def test_removal_is_a_plain_hook_that_spares_the_first_token(tiny_model, examples, adapter):
    vectors = torch.randn(2, tiny.WIDTH, generator=torch.Generator().manual_seed(0))
    texts, head = texts_of(examples[:2]), Head.load(adapter)
    edited = removal.with_removal(texts, 0, vectors, [1, 0])
    ours = predict(load_model(adapter, "float32"), head, edited)
    model = oracle(tiny_model("llama"), adapter)
    for text, unit, prediction in zip(
        texts, torch.nn.functional.normalize(vectors).flip(0), ours, strict=True
    ):

        def project_out(_, __, states, unit=unit):
            states[:, 1:] -= (states[:, 1:] @ unit)[..., None] * unit

        with torch.no_grad(), tiny.reference_blocks(model)[0].register_forward_hook(project_out):
            assert prediction == pytest.approx(plain_prediction(model, head, text).item(), abs=1e-3)


@pytest.mark.parametrize(
    ("change", "removed", "message"),
    [
        ({"peft_type": "IA3"}, None, "only LoRA adapters"),
        ({"base_model_name_or_path": None}, None, "must name the model"),
        ({"base_model_name_or_path": "/no/such/folder"}, None, "The base of the adapter"),
        ({}, "adapter_model.safetensors", "has no adapter_model"),
    ],
)
def test_a_broken_adapter_says_what_it_lacks(adapter, tmp_path, change, removed, message):
    folder = shutil.copytree(adapter, tmp_path / "copy")
    (folder / CONFIG).write_text(json.dumps(json.loads((folder / CONFIG).read_text()) | change))
    if removed:
        (folder / removed).unlink()
    with pytest.raises(InputError, match=message):
        describe(str(folder), None)
