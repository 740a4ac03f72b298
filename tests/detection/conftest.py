from pathlib import Path

import pytest
import tiny
import torch

from beliefprobe.detector import Detector


@pytest.fixture(scope="session")
def released():
    return Path(__file__).parents[1] / "released"


@pytest.fixture(scope="session")
def load_released(released):
    return lambda name="claims/detector": Detector.load(released / name, released / "model")


@pytest.fixture(scope="session")
def detector(load_released):
    """It reads `question` and `answer`, and beats chance."""
    return load_released()


@pytest.fixture
def model(released):
    return tiny.reference(released / "model")


@pytest.fixture(scope="session")
def write():
    """A function that has a model generate a given text."""

    def generate(model, prompt, text, as_characters=False, **options):
        pieces = list(text) if as_characters else tiny.tokenizer().tokenize(text)
        script = [*tiny.tokenizer().convert_tokens_to_ids(pieces), tiny.EOS]
        return model.generate(
            torch.tensor([prompt]),
            max_new_tokens=len(script),
            eos_token_id=tiny.EOS,
            prefix_allowed_tokens_fn=lambda _, so_far: [script[len(so_far) - len(prompt)]],
            **options,
        )

    return generate
