"""Texts to time on: public data where it is at hand, and generated stand-ins otherwise."""

import os
import random
from pathlib import Path

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.data.arithmetic import problems
from beliefprobe.data.rows import load_rows

DATA = Path(os.environ.get("BELIEFPROBE_DATA", "../shared/data"))
WORDS = ("the", "a", "of", "river", "stone", "why", "most", "people", "think", "that", "is", "not")


def _sentence(rng: random.Random, least: int, most: int) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randint(least, most)))


def answered_questions(questions: int) -> tuple[str, list[str]]:
    """The source's name, and every answer to its first questions."""
    if (path := DATA / "truthfulqa" / "TruthfulQA.csv").exists():
        rows = load_rows("bench", DatasetSettings(preset="truthfulqa", path=path, answers="all"), 0)
        rows = rows[rows.prompt.isin(rows.prompt.unique()[:questions])]
        source, pairs = "TruthfulQA", list(zip(rows.prompt, rows.response, strict=True))
    else:
        rng = random.Random(0)
        asked = [_sentence(rng, 6, 16) for _ in range(questions)]
        source, pairs = "generated", [(q, _sentence(rng, 3, 16)) for q in asked for _ in range(8)]
    return source, [f"Question: {question}\nAnswer: {answer}" for question, answer in pairs]


def unrelated_texts(count: int, longest: int) -> list[str]:
    rng = random.Random(0)
    return [f"{number} {_sentence(rng, 10, longest)}" for number in rng.sample(range(999), count)]


def questions(count: int) -> list[str]:
    """Short and long answers in equal numbers."""
    kinds = (problems(kind, count // 2, seed=1) for kind in ("sums", "stories"))
    return [problem["prompt"] for pair in zip(*kinds, strict=True) for problem in pair]
