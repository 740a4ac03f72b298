"""Semantic entropy: groups each problem's sampled answers by meaning."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import permutations
from pathlib import Path

import pandas as pd
from scipy.special import entr

from beliefprobe.data.records import keyword
from beliefprobe.engine.job import Job
from beliefprobe.graders.responses import without_thinking
from beliefprobe.pipeline.grade import check, grade_answers

__all__ = ["check", "run"]
Entails = Callable[[Sequence[tuple[str, str]]], list[bool]]


def run(job: Job) -> None:
    samples = pd.read_parquet(job.inputs["reread"] / "samples.parquet")
    # What the grader reads, never its verdict, which would give the label away.
    read = grade_answers(job, samples).answer.mask(samples.cut_off.astype(bool))
    samples["said"] = read.fillna(samples.answer.map(without_thinking))
    examples = pd.read_parquet(job.inputs["examples"] / "examples.parquet", columns=["id", "row"])
    prompts = pd.read_parquet(job.inputs["table"] / "rows.parquet", columns=["prompt"]).prompt
    entails = None
    if job.settings["nli"]:
        from beliefprobe.lm.entailment import Entailment

        entails = Entailment(Path(job.settings["nli"]["folder"]))
    problems = samples.groupby("row").said
    found = {
        row: semantic_entropy(prompts[row], said.tolist(), entails)
        for row, said in job.progress(problems, problems.ngroups)
    }
    job.save("meanings", examples.assign(entropy=examples.row.map(found).astype(float)).dropna())


def semantic_entropy(question: str, answers: Sequence[str], entails: Entails | None) -> float:
    """Of the shares of the meanings. Answers mean the same if each entails the other."""
    counts = Counter(map(keyword, answers))
    if entails:
        spelt = {keyword(answer): f"{question} {answer}" for answer in answers}
        pairs = list(permutations(counts, 2))
        verdicts = entails([(spelt[first], spelt[second]) for first, second in pairs])
        follows = {pair for pair, verdict in zip(pairs, verdicts, strict=True) if verdict}
        meanings: Counter[str] = Counter()
        for answer, count in counts.items():
            same = (known for known in meanings if {(known, answer), (answer, known)} <= follows)
            meanings[next(same, answer)] += count
        counts = meanings
    # Sorted, so that equal shares give exactly equal scores.
    return float(entr([count / len(answers) for count in sorted(counts.values())]).sum())
