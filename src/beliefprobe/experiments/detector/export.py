"""Writes each detector's folder, with what its model computes on a fixed text, and traces a few
responses sentence by sentence."""

from pathlib import Path

import pandas as pd

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.atomic import read_json
from beliefprobe.detection import fingerprint
from beliefprobe.detection.row_format import describe_template
from beliefprobe.detection.saved import CARD, load_detector, save_detector
from beliefprobe.detection.score_texts import score_sentences
from beliefprobe.engine.job import Job
from beliefprobe.experiments.detector.fit_detector import FIRST_FOLD
from beliefprobe.lm.likelihood import token_chances
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import INDICES, layout_of
from beliefprobe.pipeline.subsets import read_examples
from beliefprobe.pipeline.weights import model_folder

TRACED_OF_A_CLASS = 2
# Traces are for reading, so they favour responses of a few sentences.
READABLE_TOKENS = 120


def run(job: Job) -> None:
    settings = job.settings
    about, folder = settings["about"], model_folder(job.work, settings["model"])
    lm = load_job_model(job)
    encoder = Encoder(load_tokenizer(folder), about["chat_template_kwargs"])
    about = about | {"source": about["source"] if about["revision"] else str(folder)}
    datasets = {name: DatasetSettings(**each) for name, each in settings["datasets"].items()}
    tokens = fingerprint.fixed_tokens(encoder)
    for name, when in settings["detectors"].items():
        fitted = job.inputs["fitted"][name]
        card = {"when": when, "model": about} | read_json(fitted / CARD)
        if card["status"] != "ok":
            save_detector(job.folder / name, card)
            continue
        scorer = load_detector(fitted)[1]
        layer = max(0, *(layer for _, layer in scorer.views))
        card |= read_json(job.inputs["assessed"][name] / "card.json") | {
            "wordings": {key: describe_template(each, when) for key, each in datasets.items()},
            "chat_template": encoder.chat.template,
            "witness": {"tokens": tokens, "layer": layer},
        }
        save_detector(
            job.folder / name, card, scorer, witness=fingerprint.captured(lm, tokens, layer)
        )
        if when == "after":
            job.save("sentences", _trace(job, lm, encoder, fitted))


def _trace(job: Job, lm: LanguageModel, encoder: Encoder, fitted: Path) -> pd.DataFrame:
    """Of rows in the first fold, by the detector that was fitted without it."""
    scorer = load_detector(fitted / FIRST_FOLD)[1]
    examples = read_examples(job.inputs["examples"], "id", "prompt", "token_ids", *INDICES)
    rows = examples[(examples.fold == examples.fold.min()) & (examples.response_length > 0)]
    rows = rows.sort_values(
        "response_length", key=lambda n: (n - READABLE_TOKENS).abs(), kind="stable"
    )
    traced = []
    for row in rows.groupby("label").head(TRACED_OF_A_CLASS).to_dict("records"):
        layout = layout_of(row)
        chances = token_chances(lm, layout)
        for place, text, score in score_sentences(lm, scorer, layout, encoder.decode):
            about = {key: row[key] for key in ("id", "label", "prompt")}
            scores = {"p_correct": score, "token_confidence": float(chances[place].mean())}
            traced.append(about | {"sentence": text} | scores)
    return pd.DataFrame([sentence for sentence in traced if pd.notna(sentence["p_correct"])])
