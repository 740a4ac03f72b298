"""One comparison, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Run = Callable[[], Any]
# Short runs are repeated, ours and the peers' in turn, and each side's best time counts.
MOST_ROUNDS, SECONDS_A_CASE = 3, 30


@dataclass(frozen=True)
class Case:
    size: str
    ours: Run
    peers: dict[str, Run]
    """Each peer in each of its configurations; the fastest counts."""
    agreement: Callable[[Any, Any], str]
    """Describes how alike our result and a peer's are, and raises if they are not."""


def measure(case: Case) -> dict[str, Any]:
    runs = {"ours": case.ours, **case.peers}
    best, results = dict.fromkeys(runs, float("inf")), {}
    began = time.perf_counter()
    for _ in range(MOST_ROUNDS):
        for name, run in runs.items():
            start = time.perf_counter()
            results[name] = run()
            best[name] = min(best[name], time.perf_counter() - start)
        if time.perf_counter() - began > SECONDS_A_CASE:
            break
    peer = min(case.peers, key=best.__getitem__)
    return {
        "size": case.size,
        "peer": peer,
        "ours_s": round(best["ours"], 3),
        "peer_s": round(best[peer], 3),
        "ratio": round(best[peer] / best["ours"], 2),
        "agreement": case.agreement(results["ours"], results[peer]),
        "all_peers_s": "; ".join(f"{name}: {best[name]:.2f}" for name in case.peers),
    }


def require(holds: bool, description: str) -> str:
    if not holds:
        raise AssertionError(f"The two sides disagree: {description}")
    return description
