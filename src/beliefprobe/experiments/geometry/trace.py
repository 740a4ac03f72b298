"""Reads a sample of texts again, token by token. What it keeps does not grow with their length."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np

from beliefprobe.core.positions import NOWHERE, Layout
from beliefprobe.engine.job import Job
from beliefprobe.experiments.geometry.samples import samples_of
from beliefprobe.experiments.geometry.traces import QUESTION_SHARES, SAMPLED_TOKENS, Traces
from beliefprobe.geometry.directions import centroids, cosines
from beliefprobe.lm.capture import Text, capture
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import INDICES, layout_of
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.subsets import read_examples

Reader = Callable[[list[Text], list[int]], Iterator[tuple[int, np.ndarray]]]
# A pass holds the states of all its texts, and texts that share a prompt take few tokens of it.
TEXTS_AT_ONCE = 64


def run(job: Job) -> None:
    settings, data = job.settings, samples_of(job)[1]
    examples = read_examples(job.inputs["examples"], "token_ids", *INDICES).iloc[data.rows]
    answered = examples.response_length.to_numpy() > 0
    sample = data.take(answered | ~answered.any()).distinct().balanced(settings["traced"])
    places = np.flatnonzero(np.isin(data.rows, sample.rows))
    if sample.split.status != "ok":
        job.note(f"Nothing to read: {sample.split.status}")
        Traces(places).save(job.folder)
        return
    layouts = [layout_of(record) for record in examples.iloc[places].to_dict("records")]
    lm = load_job_model(job)

    def in_blocks(texts: list[Text], layers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            for row, states in capture(lm, texts[start : start + TEXTS_AT_ONCE], layers):
                yield start + row, states

    def read(texts: list[Text], layers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        return job.progress(in_blocks(texts, layers), len(texts))

    found: dict[str, Any] = {}
    if answered.any():
        found |= around_the_start(read, sample, layouts, settings["window"], settings["context"])
    # Where answers are given, the label is not the prompt's, and no belief forms along it.
    if data.position == "prompt_end":
        found["cosines"] = along_the_question(read, data, sample, layouts)
    Traces(places, **found).save(job.folder)


def around_the_start(
    read: Reader, sample: ProbedData, layouts: list[Layout], window: int, context: int | None
) -> dict[str, np.ndarray]:
    rng, texts = sample.rng(), []
    for row, own in enumerate(layouts):
        start, prompt = own.prompt_length, own.token_ids[: own.prompt_length]
        anywhere = np.full(SAMPLED_TOKENS, -1)
        drawn = start + rng.permutation(own.response_length)[:SAMPLED_TOKENS]
        anywhere[: len(drawn)] = drawn
        wanted = [*range(start - window, start + window), *anywhere]
        texts.append(_single_tokens(own.token_ids[: own.response_stop], wanted))
        # From the same fold, so that no basis that judges it has seen it.
        same_fold = sample.split.folds == sample.split.folds[row]
        donors = np.flatnonzero(same_fold & (sample.prompts != sample.prompts[row]))
        donor = layouts[rng.choice(donors)] if len(donors) else None
        copied = donor.token_ids[donor.prompt_length : donor.response_stop] if donor else []
        texts.append(_single_tokens([*prompt, *copied][:context], range(start, start + window)))

    kept = np.empty(0)
    for number, states in read(texts, [sample.usual_layer]):
        if not kept.size:
            kept = np.empty((len(layouts), 3 * window + SAMPLED_TOKENS, states.shape[-1]), "f")
        row, is_copy = divmod(number, 2)
        kept[row, slice(-window, None) if is_copy else slice(-window)] = states[:, 0]
    parts = np.split(kept, [window, 2 * window, 2 * window + SAMPLED_TOKENS], axis=1)
    return dict(zip(("prompt", "response", "sampled", "copied"), parts, strict=True))


def along_the_question(
    read: Reader, data: ProbedData, sample: ProbedData, layouts: list[Layout]
) -> np.ndarray:
    """Only cosines are kept, as the states of every layer would be many times the store's."""
    targets, texts = _centroids_without_each_fold(data), []
    for own in layouts:
        lengths = [ceil(share * own.question_length / 100) for share in QUESTION_SHARES]
        wanted = [own.question_start + length - 1 if length else -1 for length in lengths]
        prompt = own.token_ids[: own.prompt_length]
        texts.append(_single_tokens(prompt, [*wanted, own.prompt_length - 1]))
    found = np.empty((len(texts), len(data.store.layers), len(QUESTION_SHARES) + 1, 4))
    for row, states in read(texts, data.store.layers):
        found[row] = cosines(states.swapaxes(0, 1), targets[sample.split.folds[row]])
    return found


def _centroids_without_each_fold(data: ProbedData) -> dict[int, np.ndarray]:
    correct, rng = data.split.correct, data.rng()
    shuffled = {
        fold: rng.permutation(correct[~test]) for fold, test in data.split.test_rows().items()
    }
    found: dict[int, list[np.ndarray]] = {fold: [] for fold in shuffled}
    for layer in data.store.layers:
        states = data.states(layer)
        for fold, test in data.split.test_rows().items():
            both = [centroids(states[~test], each) for each in (correct[~test], shuffled[fold])]
            found[fold].append(np.vstack(both))
    return {fold: np.array(layers) for fold, layers in found.items()}


def _single_tokens(tokens: Sequence[int], wanted: Sequence[int]) -> Text:
    spans = np.array([(at, at + 1) if 0 <= at < len(tokens) else NOWHERE for at in wanted])
    return Text(tokens[: max(1, spans.max())], spans)
