"""One kind of change to the residual stream, which may differ from row to row of a batch."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from beliefprobe.lm.hooks import visiting
from beliefprobe.lm.tree import Ints

Scope = Literal["last_prompt", "generated", "all"]
TOKEN_BITS = 32


@dataclass(frozen=True, eq=False)
class Intervention:
    """The change of a state h to h + (gain + h · reader) vector: an addition or a projection.

    `generated` starts at the last prompt token, since that state chooses the first new token.
    """

    layers: tuple[int, ...]
    tokens: Scope
    vector: Float[Tensor, " hidden"]
    gain: float = 1.0
    reader: Float[Tensor, " hidden"] | None = None

    @classmethod
    def project_out(cls, layers: tuple[int, ...], tokens: Scope, vector: Tensor) -> "Intervention":
        """Makes the intervention that removes a state's component along `vector`."""
        return cls(layers, tokens, vector, gain=0.0, reader=-vector / vector.dot(vector))


class Editor:
    """Applies each row's intervention to the tokens in its scope.

    A symbol is a token with the number of its intervention (0 for none) in the high bits, so rows
    share a prefix exactly as long as their states are the same.
    """

    def __init__(self, by_row: Sequence[Intervention | None]) -> None:
        self.by_row = by_row
        distinct = dict.fromkeys(filter(None, by_row))
        self.numbers = {intervention: number for number, intervention in enumerate(distinct, 1)}
        layers = {layer for intervention in distinct for layer in intervention.layers}
        self.tables = {layer: self._table(layer) for layer in layers}
        self.current = torch.empty(0, dtype=torch.long)

    def symbols(self, row: int, tokens: Sequence[int], prompt_length: int, start: int = 0) -> Ints:
        """Returns the symbols of `tokens`, which stand at `start` in the row's text."""
        symbols = np.array(tokens, dtype=np.int64)
        if intervention := self.by_row[row]:
            scope = intervention.tokens
            first = 0 if scope == "all" else max(prompt_length - 1 - start, 0)
            stop = max(prompt_length - start, 0) if scope == "last_prompt" else None
            symbols[first:stop] |= self.numbers[intervention] << TOKEN_BITS
        return symbols

    def next_pass(self, symbols: Ints, device: torch.device) -> Tensor:
        """Notes what the next forward pass must change, and returns its token ids."""
        self.current = torch.from_numpy(symbols >> TOKEN_BITS)
        return torch.from_numpy(symbols & ((1 << TOKEN_BITS) - 1)).to(device)

    def applied(self, blocks: nn.ModuleList) -> AbstractContextManager[None]:
        """Returns a context in which the blocks' outputs are edited."""
        return visiting(blocks, self.tables, self._edit)

    def _table(self, layer: int) -> Float[Tensor, "number vector+reader+gain"]:
        width = len(next(iter(self.numbers)).vector)
        table = torch.zeros(len(self.numbers) + 1, 2 * width + 1)
        for intervention, number in self.numbers.items():
            if layer in intervention.layers:
                table[number, :width], table[number, -1] = intervention.vector, intervention.gain
                if intervention.reader is not None:
                    table[number, width:-1] = intervention.reader
        return table

    def _edit(self, layer: int, states: Tensor) -> Tensor | None:
        if not self.current.any():
            return None
        # With several GPUs, each layer has its own device.
        table = self.tables[layer] = self.tables[layer].to(states.device)
        width = states.shape[-1]
        # The safe path notes all tokens so far, as some models read them all again at times.
        numbers = self.current[:, -states.shape[1] :].to(states.device)
        vectors, readers, gains = table[numbers].split([width, width, 1], -1)
        amounts = gains + (states * readers).sum(-1, keepdim=True)
        return (states + amounts * vectors).to(states.dtype)
