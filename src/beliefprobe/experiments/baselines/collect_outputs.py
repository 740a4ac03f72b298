"""All that the baselines need from the model, in one load. Each part is saved as it ends."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.baselines.paraphrase_templates import STATES_FILE, paraphrase
from beliefprobe.experiments.baselines.specs import CollectOutputsSpec, ParaphraseFields
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.likelihood import Confidence, confidences
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.self_check import SelfCheck
from beliefprobe.lm.tokens import Encoder, Layout, load_tokenizer
from beliefprobe.pipeline.answering import Answerer
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import INDICES, layout_of
from beliefprobe.pipeline.probed_data import ProbedData, read_texts
from beliefprobe.pipeline.subsets import cv_splits, sample_rows
from beliefprobe.pipeline.weights import model_folder

SAMPLE_COLUMNS = ["row", "sample", "answer", "cut_off"]
CONFIDENCE_COLUMNS = ["id", *(field.name for field in fields(Confidence))]


def run(job: Job, spec: CollectOutputsSpec) -> None:
    """Saves further answers, the model's confidence in each response, and paraphrases' states."""
    examples = read_texts(spec.examples.folder, "row", "token_ids", *INDICES)
    tokenizer = load_tokenizer(model_folder(job.work, spec.model.identity))
    encoder = Encoder(tokenizer, spec.template_kwargs)
    if sampling := spec.sampling:
        answerer = Answerer(job, spec.model, sampling.decoding)
        lm = answerer.lm
        if not (job.folder / "samples.parquet").exists():
            problems = _usable_rows(examples, "prompt_end", sampling.max_rows, spec.seed)
            _sample_answers(job, answerer, problems, sampling.answers_per_problem)
    else:
        lm = load_job_model(job, spec.model)
    if not (job.folder / "confidence.parquet").exists():
        responses = _usable_rows(examples, "response_end", spec.max_confidence_rows, spec.seed)
        _save_confidence(job, lm, SelfCheck.of(encoder, spec.raw), responses)
    if paraphrasing := spec.paraphrasing:
        probed = paraphrasing.probed
        data = ProbedData.load(
            examples, probed.store.folder, probed.selection.folder, "response_end"
        )
        data = data.sample(paraphrasing.max_rows, spec.seed)
        if data.split.status == "ok":
            _save_paraphrase_states(job, lm, encoder, data, paraphrasing)


def encode_paraphrases(
    encoder: Encoder, row: Mapping[Any, Any], templates: Sequence[str]
) -> list[Layout]:
    """Tokenises a row of the data set once with each paraphrase of its response."""
    filled_template = row["text"] if isinstance(row["text"], str) else None
    messages, user_spans = json.loads(row["messages"]), json.loads(row["fields"])
    return [
        encoder.encode(row["prompt"], messages, filled_template, response, fields=user_spans)
        for response in paraphrase(row["response"], templates)
    ]


def _usable_rows(examples: pd.DataFrame, position: str, max_rows: int, seed: int) -> pd.DataFrame:
    """Samples among the rows that some analysis can judge, so that no model time is wasted."""
    eligible = np.zeros(len(examples), bool)
    for split in cv_splits(examples, position).values():
        if split.status == "ok":
            eligible |= split.labelled
    return examples.iloc[sample_rows(examples, eligible, max_rows, seed)]


def _sample_answers(job: Job, answerer: Answerer, examples: pd.DataFrame, count: int) -> None:
    prompts = [
        record | {"token_ids": record["token_ids"][: record["prompt_length"]], "sample": sample}
        for record in examples.drop_duplicates("row").to_dict("records")
        for sample in range(count)
    ]
    answers = [record for _, record in job.progress(answerer.answer(prompts), len(prompts))]
    table = pd.DataFrame(answers, columns=SAMPLE_COLUMNS)
    job.save("samples", table.sort_values(["row", "sample"]))


def _save_confidence(job: Job, lm: LanguageModel, check: SelfCheck, examples: pd.DataFrame) -> None:
    texts, ids = list(map(layout_of, examples.to_dict("records"))), examples.id.tolist()
    results = job.progress(confidences(lm, texts, check), len(texts))
    rows = [{"id": ids[index]} | asdict(confidence) for index, confidence in results]
    job.save("confidence", pd.DataFrame(rows, columns=CONFIDENCE_COLUMNS))


def _save_paraphrase_states(
    job: Job, lm: LanguageModel, encoder: Encoder, data: ProbedData, paraphrasing: ParaphraseFields
) -> None:
    """Leaves out an answer if any of its paraphrases would overflow the context."""
    chosen = data.examples.row.iloc[: paraphrasing.max_answers]
    rows = pd.read_parquet(paraphrasing.table / "rows.parquet").iloc[chosen]
    kept, texts = [], []
    for place, row in enumerate(rows.to_dict("records")):
        layouts = encode_paraphrases(encoder, row, paraphrasing.templates)
        if not lm.context or all(len(layout.token_ids) <= lm.context for layout in layouts):
            kept.append(place)
            texts += [Text.at(layout, ["response_end"]) for layout in layouts]
    layers = sorted(set(data.fold_layers.values()))
    states = np.empty((len(layers), len(texts), lm.config.hidden_size), np.float32)
    for index, by_position in job.progress(capture(lm, texts, layers), len(texts)):
        states[:, index] = by_position[0]
    with writing(job.folder / STATES_FILE) as draft:
        np.savez(draft, allow_pickle=False, rows=np.array(kept, int), layers=layers, states=states)
