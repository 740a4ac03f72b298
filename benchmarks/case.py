"""One comparison, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.meters import PeakMemory

Run = Callable[[], Any]
SECONDS_PER_ROUND = 6


@dataclass(frozen=True)
class Case:
    size: str
    ours: Run
    peers: dict[str, Run]
    """Each peer in each of its configurations; the fastest counts."""
    agreement: Callable[[Any, Any], str]
    """Describes how alike our result and a peer's are, and raises if they are not."""
    matmul_seconds: Callable[[Any], float] | None = None
    """From our result: what its matrix products alone would take at this machine's best rate."""
    tokens: int = 0
    """Where the time added to each token is what counts."""
    steadier: Callable[[str], float] | None = None
    """A side's time by its name, where whole runs vary by more than the two sides differ."""
    rounds: int = 3
    """Short runs are repeated, ours and the peers' in turn, and each side's best time counts."""


def measure(case: Case) -> dict[str, Any]:
    runs = {"ours": case.ours, **case.peers}
    best, results, peaks = dict.fromkeys(runs, float("inf")), {}, {}
    began = time.perf_counter()
    for _ in range(case.rounds):
        for name, run in runs.items():
            with PeakMemory() as memory:
                start = time.perf_counter()
                results[name] = run()
                best[name] = min(best[name], time.perf_counter() - start)
            peaks[name] = max(peaks.get(name, 0), memory.megabytes)
        if time.perf_counter() - began > SECONDS_PER_ROUND * case.rounds:
            break
    if case.steadier:
        best = {name: case.steadier(name) for name in runs}
    ours, peer = best["ours"], min(case.peers, key=best.__getitem__)
    return {
        "size": case.size,
        "peer": peer,
        "ours_s": round(ours, 3),
        "peer_s": round(best[peer], 3),
        "ratio": round(best[peer] / ours, 3),
        "ours_mb": peaks["ours"],
        "peer_mb": peaks[peer],
        "matmul_share": case.matmul_seconds
        and round(case.matmul_seconds(results["ours"]) / ours, 2),
        "added_ms_a_token": round(1e3 * (ours - best[peer]) / case.tokens, 3)
        if case.tokens
        else None,
        "agreement": case.agreement(results["ours"], results[peer]),
        "all_peers_s": "; ".join(f"{name}: {best[name]:.2f}" for name in case.peers),
    }


def require(holds: bool, description: str) -> str:
    if not holds:
        raise AssertionError(f"The two sides disagree: {description}")
    return description
