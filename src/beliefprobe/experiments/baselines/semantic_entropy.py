"""Semantic entropy (Kuhn et al. 2023), in the discrete form of Farquhar et al. (2024)."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from pathlib import Path

import pandas as pd
from scipy.special import entr

from beliefprobe.data.records import keyword
from beliefprobe.engine.job import Job
from beliefprobe.experiments.baselines.specs import SemanticEntropySpec
from beliefprobe.graders.responses import without_thinking
from beliefprobe.pipeline.grade import check, grade_answers

__all__ = ["check", "run"]
Entails = Callable[[Sequence[tuple[str, str]]], list[bool]]
"""Says of each pair of texts whether the first entails the second."""


def run(job: Job, spec: SemanticEntropySpec) -> None:
    """Saves the semantic entropy of each example whose problem has sampled answers."""
    samples = pd.read_parquet(spec.outputs / "samples.parquet")
    # What the grader reads, never its verdict, which would give the label away.
    extracted = grade_answers(job, spec, samples).answer.mask(samples.cut_off.astype(bool))
    samples["final_answer"] = extracted.fillna(samples.answer.map(without_thinking))
    examples = pd.read_parquet(spec.examples / "examples.parquet", columns=["id", "row"])
    prompts = pd.read_parquet(spec.table / "rows.parquet", columns=["prompt"]).prompt
    entails = None
    if spec.nli:
        from beliefprobe.lm.entailment import Entailment

        entails = Entailment(Path(spec.nli.folder))
    problems = samples.groupby("row").final_answer
    entropies = {
        row: semantic_entropy(prompts[row], answers.tolist(), entails)
        for row, answers in job.progress(problems, problems.ngroups)
    }
    job.save("entropy", examples.assign(entropy=examples.row.map(entropies).astype(float)).dropna())


def semantic_entropy(question: str, answers: Sequence[str], entails: Entails | None) -> float:
    """Computes the entropy of the shares of answers that mean the same.

    They do if they read the same, or if each entails the other.
    """
    counts = Counter(map(keyword, answers))
    if entails:
        statements = {keyword(answer): f"{question} {answer}" for answer in answers}
        counts = _cluster(counts, statements, entails)
    # Sorted, so that equal shares give exactly equal scores.
    return float(entr([count / len(answers) for count in sorted(counts.values())]).sum())


def _cluster(counts: Counter[str], statements: Mapping[str, str], entails: Entails) -> Counter[str]:
    """Adds each answer to the first cluster whose first answer it entails and is entailed by."""
    pairs = list(permutations(counts, 2))
    verdicts = entails([(statements[first], statements[second]) for first, second in pairs])
    entailed = {pair for pair, verdict in zip(pairs, verdicts, strict=True) if verdict}
    clusters: Counter[str] = Counter()
    for answer, count in counts.items():
        equivalent = (first for first in clusters if {(first, answer), (answer, first)} <= entailed)
        clusters[next(equivalent, answer)] += count
    return clusters
