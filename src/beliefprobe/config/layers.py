"""A choice of layers: `all`, a list, or every nth."""

from math import ceil
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, PositiveInt, Tag

from beliefprobe.config.base import Settings
from beliefprobe.core.errors import InputError


class Every(Settings):
    every: PositiveInt
    """Layers 0, n, 2n and so on."""


def _form(given: Any) -> str:
    return "list" if isinstance(given, list) else "all" if isinstance(given, str) else "every"


Layers = Annotated[
    Annotated[Literal["all"], Tag("all")]
    | Annotated[list[int], Field(min_length=1), Tag("list")]
    | Annotated[Every, Tag("every")],
    Discriminator(_form),
]


def choose_layers(choice: Layers, depth: int, key: str, model: str) -> list[int]:
    """Resolves the config's `key` to the layers of a model of this depth."""
    if isinstance(choice, list):
        for layer in choice:
            if not -1 <= layer < depth:
                raise InputError(
                    f"{key}: layer {layer} is out of range. The model '{model}' has layers 0 to "
                    f"{depth - 1}, and -1 is its embedding."
                )
        return sorted(set(choice))
    return list(range(0, depth, choice.every if isinstance(choice, Every) else 1))


def spread_evenly(layers: list[int], count: int) -> list[int]:
    """Returns at most `count` of the layers, evenly spaced, and always the last."""
    step = ceil(len(layers) / count)
    first = (len(layers) - 1) % step
    return layers[first::step]
