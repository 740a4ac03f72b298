"""Stand-in GPUs: CPU tensors whose storage is marked with a card, and torch's rules for cards.

Only torch is changed. transformers and accelerate place and join the model with their own code,
and beliefprobe takes its CUDA branches. Speed, memory use and CUDA's own kernels are not covered.
"""

import os
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode

SUPPORT = Path(__file__).parent
TOTAL_BYTES = 48 * 2**30
CPU = torch.device("cpu")
# torch lets these take tensors from different devices.
ACROSS_DEVICES = {
    *("copy_", "expand_as", "view_as", "backward", "_has_compatible_shallow_copy_type"),
    "__set__",
}
COPYING_FACTORIES = {"tensor", "as_tensor", "asarray"}


def tensors_in(values):
    """As torch's own `tree_leaves`, which would take most of a tiny model's time."""
    found = []
    for value in values:
        if isinstance(value, torch.Tensor):
            found.append(value)
        elif isinstance(value, list | tuple):
            found += tensors_in(value)
    return found


def card_of(tensor):
    return getattr(tensor.untyped_storage(), "card", CPU)


def put_on(card, result):
    for tensor in tensors_in([result]):
        tensor.untyped_storage().card = card
    return result


def as_device(name):
    device = torch.device("cuda", name) if isinstance(name, int) else torch.device(name)
    return torch.device("cuda", device.index or 0) if device.type == "cuda" else device


class Cards(TorchFunctionMode):
    """Runs each torch function on the CPU, after the checks that torch would make of devices."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        if function is torch.device and isinstance(args[0], int):
            return as_device(args[0])
        if name == "__get__" and not args[0].is_meta:
            return self._attribute(function, args[0])
        if name in ("to", "cpu", "cuda", "type_as") and not args[0].is_meta:
            return self._move(name, args, kwargs)
        if kwargs.get("device") is not None and function is not torch.device:
            return self._create(function, name, args, kwargs)
        tensors = tensors_in([*args, *kwargs.values()])
        if not tensors or any(tensor.is_meta for tensor in tensors) or name in ACROSS_DEVICES:
            return function(*args, **kwargs)
        if name.startswith("_foreach_") or name.startswith("_fused_"):
            return self._for_each(function, args, kwargs)
        card = self._common_card(name, args, kwargs, tensors)
        if card == CPU:
            return function(*args, **kwargs)
        if name == "bmm" and kwargs.pop("out_dtype", None):
            assert args[0].dtype == args[1].dtype != torch.float32
            args = [matrix.float() for matrix in args]
        return put_on(card, function(*args, **kwargs))

    def _attribute(self, getter, tensor):
        if (name := getattr(getter.__self__, "__name__", "")) in ("shape", "dtype", "ndim"):
            return getter(tensor)
        card = card_of(tensor)
        facts = {"device": card, "is_cuda": card != CPU, "is_cpu": card == CPU}
        return facts[name] if name in facts else put_on(card, getter(tensor))

    def _move(self, name, args, kwargs):
        tensor, *wishes = args
        card = {"cpu": CPU, "cuda": as_device(0)}.get(name, card_of(tensor))
        dtype = kwargs.get("dtype") or tensor.dtype
        for wish in [*wishes, kwargs.get("device")]:
            if isinstance(wish, torch.Tensor):
                card, dtype = card_of(wish), wish.dtype
            elif isinstance(wish, torch.dtype):
                dtype = wish
            elif wish is not None and not isinstance(wish, bool):
                card = as_device(wish)
        if card.type == "meta":
            return tensor.to(card, dtype)
        copy = card != card_of(tensor) or kwargs.get("copy", False)
        return put_on(card, tensor.to(dtype, copy=copy))

    def _create(self, function, name, args, kwargs):
        card = as_device(kwargs["device"])
        if card.type != "cuda":
            return function(*args, **kwargs)
        result = function(*args, **kwargs | {"device": CPU})
        return put_on(card, result.clone() if name in COPYING_FACTORIES else result)

    def _for_each(self, function, args, kwargs):
        """Each tensor of the first list goes with those at its place in the others."""
        results = function(*args, **kwargs)
        for result, first in zip(results or (), args[0], strict=False):
            put_on(card_of(first), result)
        return results

    def _common_card(self, name, args, kwargs, tensors):
        card = card_of(tensors[0])
        if name in ("numpy", "__array__") and card != CPU and not kwargs.get("force"):
            raise TypeError(f"can't convert {card} device type tensor to numpy")
        if name in ("__getitem__", "__setitem__"):
            indices = tensors_in([args[1]])
            if any(card_of(index) not in (CPU, card) for index in indices):
                raise RuntimeError(f"indices should be either on cpu or on {card}")
            # Assigning to a slice copies across devices; assigning at indices does not.
            if name == "__getitem__" or not indices:
                return card
            tensors = [tensors[0], *tensors_in(args[2:])]
        # A single number on the CPU may meet any device.
        cards = {card_of(tensor) for tensor in tensors if tensor.ndim or card_of(tensor) != CPU}
        if len(cards) > 1:
            raise RuntimeError(f"{name}: expected all tensors on the same device, found {cards}")
        return cards.pop() if cards else CPU


@contextmanager
def gpus(count, free_bytes=2**28):
    """Makes torch see `count` cards, each with this much memory free."""
    properties = SimpleNamespace(
        name="Stand-in",
        major=8,
        minor=6,
        total_memory=TOTAL_BYTES,
        memory_clock_rate=8 * 10**6,
        memory_bus_width=384,
    )
    answers = {
        "is_available": True,
        "device_count": count,
        "current_device": 0,
        "mem_get_info": (free_bytes, TOTAL_BYTES),
        "memory_reserved": 0,
        "memory_allocated": 0,
        "get_device_properties": properties,
        "get_device_name": properties.name,
        "get_device_capability": (properties.major, properties.minor),
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "set_device": None,
        "synchronize": None,
        "device": nullcontext(),
        "current_accelerator": torch.device("cuda"),
        "current_device_index": 0,
        "get_memory_info": (free_bytes, TOTAL_BYTES),
        "current_stream": SimpleNamespace(is_capturing=lambda: False),
    }
    with ExitStack() as stack:
        for module, name in product((torch.cuda, torch.accelerator), answers):
            if hasattr(module, name):
                stack.enter_context(patch.object(module, name, _answering(answers[name])))
        # A torch function mode holds for one thread only.
        stack.enter_context(patch.dict(os.environ, HF_DEACTIVATE_ASYNC_LOAD="1"))
        stack.enter_context(Cards())
        yield


def _answering(answer):
    return lambda *_, **__: answer


def environment():
    """Variables that give each job with GPUs as many stand-in cards as the scheduler shows it."""
    paths = [str(SUPPORT / "faults"), os.getenv("PYTHONPATH", "")]
    return {"STANDIN_GPUS": str(SUPPORT), "PYTHONPATH": os.pathsep.join(filter(None, paths))}
