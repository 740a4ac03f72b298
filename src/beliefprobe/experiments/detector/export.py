"""Writes each detector's folder, and scores a few responses sentence by sentence."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from beliefprobe.core.atomic import read_json
from beliefprobe.detection import fingerprint
from beliefprobe.detection.row_format import describe_template
from beliefprobe.detection.saved import CARD, load_detector, save_detector
from beliefprobe.detection.score_texts import score_sentences
from beliefprobe.detection.scorer import Scorer
from beliefprobe.engine.job import Job
from beliefprobe.experiments.detector.assess_detector import ASSESSED_CARD
from beliefprobe.experiments.detector.fit_detector import FIRST_FOLD
from beliefprobe.experiments.detector.specs import ExportSpec
from beliefprobe.experiments.detector.tables import SENTENCES
from beliefprobe.lm.likelihood import token_chances
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import INDICES, layout_of
from beliefprobe.pipeline.subsets import read_examples
from beliefprobe.pipeline.weights import model_folder

TRACED_PER_CLASS = 2
# Traces are for reading, so they favour responses of a few sentences.
READABLE_TOKENS = 120


def run(job: Job, spec: ExportSpec) -> None:
    """Saves each detector with its card, and with its model's fingerprint on a fixed text."""
    folder = model_folder(job.work, spec.model.identity)
    lm = load_job_model(job, spec.model)
    encoder = Encoder(load_tokenizer(folder), spec.chat_template_kwargs)
    tokens, sentences = fingerprint.fixed_tokens(encoder), pd.DataFrame()
    for detector in spec.detectors:
        card = {"when": detector.when, "model": _describe_model(spec, folder)}
        card |= read_json(detector.fitted / CARD)
        if card["status"] != "ok":
            save_detector(job.folder / detector.name, card)
            continue
        _, scorer, _ = load_detector(detector.fitted.folder)
        deepest = max(0, *(layer for _, layer in scorer.views))
        card |= read_json(detector.assessed / ASSESSED_CARD)
        card["wordings"] = {
            name: describe_template(settings, detector.when) for name, settings in spec.datasets
        }
        card["chat_template"] = encoder.chat.template
        card["witness"] = {"tokens": tokens, "layer": deepest}
        states = fingerprint.captured(lm, tokens, deepest)
        save_detector(job.folder / detector.name, card, scorer, witness=states)
        if detector.when == "after":
            _, without_first_fold, _ = load_detector(detector.fitted / FIRST_FOLD)
            rows = _rows_to_trace(spec.examples.folder)
            sentences = _trace(lm, encoder, without_first_fold, rows)
    job.save_table(SENTENCES, sentences)


def _describe_model(spec: ExportSpec, folder: Path) -> dict[str, Any]:
    facts = spec.model_facts
    return asdict(facts) | {
        # A local model's path, as the config gives it, holds only in the study's folder.
        "source": facts.source if facts.revision else str(folder),
        "dtype": spec.model.dtype,
        "fast_path": spec.model.fast_path,
        "chat_template_kwargs": spec.chat_template_kwargs,
    }


def _rows_to_trace(examples_folder: Path) -> pd.DataFrame:
    """Chooses a few right and wrong responses from the first fold."""
    examples = read_examples(examples_folder, "id", "prompt", "token_ids", *INDICES)
    rows = examples[(examples.fold == examples.fold.min()) & (examples.response_length > 0)]
    most_readable_first = rows.sort_values(
        "response_length", key=lambda lengths: (lengths - READABLE_TOKENS).abs(), kind="stable"
    )
    return most_readable_first.groupby("label").head(TRACED_PER_CLASS)


def _trace(lm: LanguageModel, encoder: Encoder, scorer: Scorer, rows: pd.DataFrame) -> pd.DataFrame:
    """Scores each response at the end of each sentence, beside the model's token confidence."""
    sentences = []
    for row in rows.to_dict("records"):
        layout = layout_of(row)
        chances = token_chances(lm, layout)
        sentences += [
            {
                "id": row["id"],
                "label": row["label"],
                "prompt": row["prompt"],
                "sentence": text,
                "p_correct": score,
                "token_confidence": float(chances[span].mean()),
            }
            for span, text, score in score_sentences(lm, scorer, layout, encoder.decode)
            if pd.notna(score)
        ]
    return pd.DataFrame(sentences)
