"""Reads or rewrites the residual stream. Layer i follows block i; layer -1 enters block 0.

Threads may share a model, so a hook acts only on the forward passes of the thread that installed
it. A generator that yields inside one of these blocks must be resumed by that same thread.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Lock, get_ident
from typing import Any

from jaxtyping import Float
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

Visit = Callable[[int, Float[Tensor, "batch token hidden"]], Tensor | None]
# torch numbers all hooks from one unguarded counter.
_REGISTERING = Lock()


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
                handle = hook_thread(blocks[0].register_forward_pre_hook, before, with_kwargs=True)
            else:
                handle = hook_thread(blocks[layer].register_forward_hook, partial(after, layer))
            handles.enter_context(handle)
        yield


def hook_thread(
    register: Callable[..., RemovableHandle], hook: Callable[..., Any], **options: bool
) -> RemovableHandle:
    """Registers a hook that other threads' forward passes skip."""
    thread = get_ident()

    # Any arguments fit, as a pass that meets a hook half removed leaves out its `kwargs`.
    def in_thread(*arguments: Any) -> Any:
        return hook(*arguments) if get_ident() == thread else None

    with _REGISTERING:
        return register(in_thread, **options)
