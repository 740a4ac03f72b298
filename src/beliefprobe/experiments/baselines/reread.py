"""All that the baselines need from the model, in one load. Each part is saved as it ends."""

import json
from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.baselines.paraphrase_templates import FILE, reworded
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.likelihood import Confidence, confidences
from beliefprobe.lm.load import LanguageModel
from beliefprobe.lm.self_check import SelfCheck
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.pipeline.answering import Answerer
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import INDICES, layout_of
from beliefprobe.pipeline.probed_data import ProbedData, read_texts
from beliefprobe.pipeline.subsets import cv_splits, sample_rows
from beliefprobe.pipeline.weights import model_folder

SAMPLE_COLUMNS = ["row", "sample", "answer", "cut_off"]


def run(job: Job) -> None:
    settings = job.settings
    examples = read_texts(job.inputs["examples"], "row", "token_ids", *INDICES)
    folder = model_folder(job.work, settings["model"])
    encoder = Encoder(load_tokenizer(folder), settings["template_kwargs"])
    if settings["sampled"]:
        answerer = Answerer(job)
        lm = answerer.lm
        if not (job.folder / "samples.parquet").exists():
            _sample_answers(job, answerer, _chosen(job, examples, "prompt_end", "sampled"))
    else:
        lm = load_job_model(job)
    if not (job.folder / "confidence.parquet").exists():
        check = SelfCheck.of(encoder, settings["raw"])
        _read_confidence(job, lm, check, _chosen(job, examples, "response_end", "reread"))
    if settings["paraphrased"]:
        data = ProbedData.load(
            examples, job.inputs["store"], job.inputs.get("selection"), "response_end"
        )
        data = data.sample(settings["rows"], settings["seed"])
        if data.split.status == "ok":
            _read_paraphrases(job, lm, encoder, data)


def _chosen(job: Job, examples: pd.DataFrame, position: str, limit: str) -> pd.DataFrame:
    """No model time goes to rows that no analysis could judge."""
    eligible = np.zeros(len(examples), bool)
    for split in cv_splits(examples, position).values():
        if split.status == "ok":
            eligible |= split.labelled
    return examples.iloc[sample_rows(examples, eligible, job.settings[limit], job.settings["seed"])]


def _sample_answers(job: Job, answerer: Answerer, examples: pd.DataFrame) -> None:
    prompts = [
        record | {"token_ids": record["token_ids"][: record["prompt_length"]], "sample": sample}
        for record in examples.drop_duplicates("row").to_dict("records")
        for sample in range(job.settings["samples"])
    ]
    answers = [record for _, record in job.progress(answerer.answer(prompts), len(prompts))]
    table = pd.DataFrame(answers, columns=SAMPLE_COLUMNS)
    job.save("samples", table.sort_values(["row", "sample"]))


def _read_confidence(job: Job, lm: LanguageModel, check: SelfCheck, examples: pd.DataFrame) -> None:
    texts, ids = list(map(layout_of, examples.to_dict("records"))), examples.id.tolist()
    found = job.progress(confidences(lm, texts, check), len(texts))
    rows = [{"id": ids[row]} | asdict(each) for row, each in found]
    job.save(
        "confidence", pd.DataFrame(rows, columns=["id", *(f.name for f in fields(Confidence))])
    )


def _read_paraphrases(job: Job, lm: LanguageModel, encoder: Encoder, data: ProbedData) -> None:
    sources = pd.read_parquet(job.inputs["table"] / "rows.parquet")
    asked = data.examples.row.iloc[: job.settings["paraphrased"]]
    kept, texts = [], []
    for place, source in enumerate(sources.iloc[asked].to_dict("records")):
        template = source["text"] if isinstance(source["text"], str) else None
        prompt = (source["prompt"], json.loads(source["messages"]), template)
        responses = reworded(source["response"], job.settings["paraphrases"])
        spans = json.loads(source["fields"])
        layouts = [encoder.encode(*prompt, response, fields=spans) for response in responses]
        if not lm.context or all(len(each.token_ids) <= lm.context for each in layouts):
            kept.append(place)
            texts += [Text.at(each, ["response_end"]) for each in layouts]
    layers = sorted(set(data.fold_layers.values()))
    states = np.empty((len(layers), len(texts), lm.config.hidden_size), np.float32)
    for row, found in job.progress(capture(lm, texts, layers), len(texts)):
        states[:, row] = found[0]
    with writing(job.folder / FILE) as draft:
        np.savez(draft, allow_pickle=False, rows=np.array(kept, int), layers=layers, states=states)
