"""Reads or rewrites the residual stream. Layer i follows block i; layer -1 enters block 0."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from jaxtyping import Float
from torch import Tensor, nn

Visit = Callable[[int, Float[Tensor, "batch token hidden"]], Tensor | None]


@contextmanager
def visiting(blocks: nn.ModuleList, layers: Iterable[int], visit: Visit) -> Iterator[None]:
    """Calls `visit(layer, states)` in each forward pass; a tensor that it returns replaces them."""

    def before(_: nn.Module, args: tuple, kwargs: dict[str, Any]) -> tuple[tuple, dict] | None:
        changed = visit(-1, args[0] if args else kwargs["hidden_states"])
        if changed is None:
            return None
        if args:
            return (changed, *args[1:]), kwargs
        return args, kwargs | {"hidden_states": changed}

    def after(layer: int, _: nn.Module, __: tuple, output: Any) -> Any:
        # Blocks return a tensor or a tuple, and indexing a tensor would pick a batch row.
        if isinstance(output, Tensor):
            return visit(layer, output)
        changed = visit(layer, output[0])
        return None if changed is None else (changed, *output[1:])

    with ExitStack() as handles:
        for layer in layers:
            if layer == -1:
                handle = blocks[0].register_forward_pre_hook(before, with_kwargs=True)
            else:
                handle = blocks[layer].register_forward_hook(partial(after, layer))
            handles.callback(handle.remove)
        yield
