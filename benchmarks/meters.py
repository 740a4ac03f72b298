"""Peak memory, and the machine's best matmul rate."""

import threading
import time
from contextlib import suppress
from functools import cache

import psutil
import torch

from beliefprobe.lm.kernels import speed_up_for_cpu

SECONDS_BETWEEN_SAMPLES = 0.1


class PeakMemory:
    """What a run adds: to the GPU if it uses one, or else to this process and its children."""

    def __enter__(self) -> "PeakMemory":
        if torch.cuda.is_available():
            torch.cuda.reset_peak_memory_stats()
            self.on_gpu = torch.cuda.memory_allocated()
        self.start = self.peak = _resident()
        self.ended = threading.Event()
        self.sampler = threading.Thread(target=self._sample)
        self.sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.ended.set()
        self.sampler.join()
        gpu = torch.cuda.is_available() and torch.cuda.max_memory_allocated() - self.on_gpu
        self.megabytes = round((gpu or max(self.peak, _resident()) - self.start) / 1e6)

    def _sample(self) -> None:
        while not self.ended.wait(SECONDS_BETWEEN_SAMPLES):
            self.peak = max(self.peak, _resident())


def _resident() -> int:
    total, own = 0, psutil.Process()
    for process in [own, *own.children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


@cache
@torch.inference_mode()
def matmul_rate(dtype: torch.dtype) -> float:
    """Operations a second, by the faster of torch's default product and the packed one."""
    on_gpu = torch.cuda.is_available()
    size, options = (
        8192 if on_gpu else 2048,
        {"dtype": dtype, "device": "cuda" if on_gpu else "cpu"},
    )
    plain, packed = (torch.nn.Sequential(torch.nn.Linear(size, size, **options)) for _ in "ab")
    if not on_gpu:
        speed_up_for_cpu(packed, to_decode=True)
    rows, seconds = torch.randn(size, size, **options), []
    for layer in [plain, packed] * 5:
        start = time.perf_counter()
        layer(rows)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * size**3 / min(seconds)
