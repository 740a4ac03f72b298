"""Reads a sample of texts again, token by token. What it keeps does not grow with their length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from jaxtyping import Float

from beliefprobe.core.positions import NOWHERE, Layout
from beliefprobe.engine.job import Job
from beliefprobe.experiments.geometry.samples import load_samples
from beliefprobe.experiments.geometry.specs import TraceSpec
from beliefprobe.experiments.geometry.traces import (
    CENTROIDS,
    QUESTION_SHARES,
    SAMPLED_TOKENS,
    Traces,
)
from beliefprobe.geometry.directions import centroids, cosines
from beliefprobe.lm.capture import Text, capture
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import INDICES, layout_of
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.subsets import read_examples

ReadStates = Callable[[list[Text], list[int]], Iterator[tuple[int, np.ndarray]]]
"""From texts and layers to each text's number and its states by span and layer, in any order."""
# A pass holds the states of all its texts, and texts that share a prompt take few tokens of it.
TEXTS_AT_ONCE = 64
NO_TOKEN = -1


def run(job: Job, spec: TraceSpec) -> None:
    """Saves the traces of equally many right and wrong texts from the curated sample."""
    data = load_samples(spec.sample).curated
    examples = read_examples(spec.sample.examples.folder, "token_ids", *INDICES).iloc[data.rows]
    answered = examples.response_length.to_numpy() > 0
    candidates = data.take(answered) if answered.any() else data
    sample = candidates.distinct().balanced(spec.max_texts)
    traces = Traces(places=np.flatnonzero(np.isin(data.rows, sample.rows)))
    if sample.split.status != "ok":
        job.note(f"Nothing to read: {sample.split.status}")
        traces.save(job.folder)
        return
    layouts = [layout_of(record) for record in examples.iloc[traces.places].to_dict("records")]
    lm = load_job_model(job, spec.model)

    def in_blocks(texts: list[Text], layers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            for row, states in capture(lm, texts[start : start + TEXTS_AT_ONCE], layers):
                yield start + row, states

    def read(texts: list[Text], layers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        return job.progress(in_blocks(texts, layers), len(texts))

    if answered.any():
        states = states_around_response_start(read, sample, layouts, spec.window, spec.context)
        traces = replace(traces, **states)
    # Where answers are given, the label is not the prompt's, and no belief forms along it.
    if data.position == "prompt_end":
        traces = replace(traces, cosines=cosines_along_question(read, data, sample, layouts))
    traces.save(job.folder)


def states_around_response_start(
    read: ReadStates, sample: ProbedData, layouts: list[Layout], window: int, context: int | None
) -> dict[str, np.ndarray]:
    """Reads the `prompt`, `response`, `sampled` and `copied` states that `Traces` describes."""
    rng, texts = sample.rng(), []
    for row, layout in enumerate(layouts):
        start = layout.prompt_length
        sampled = np.full(SAMPLED_TOKENS, NO_TOKEN)
        drawn = start + rng.permutation(layout.response_length)[:SAMPLED_TOKENS]
        sampled[: len(drawn)] = drawn
        wanted = [*range(start - window, start + window), *sampled]
        texts.append(_single_tokens(layout.token_ids[: layout.response_stop], wanted))
        with_copy = [*layout.token_ids[:start], *_another_response(sample, layouts, row, rng)]
        texts.append(_single_tokens(with_copy[:context], range(start, start + window)))

    copy_starts, kept = 2 * window + SAMPLED_TOKENS, np.empty(0)
    for number, states in read(texts, [sample.usual_layer]):
        if not kept.size:
            kept = np.empty((len(layouts), copy_starts + window, states.shape[-1]), np.float32)
        # Each row has two texts: with its own response, and then with the copied one.
        row, is_copy = divmod(number, 2)
        tokens = slice(copy_starts, None) if is_copy else slice(copy_starts)
        kept[row, tokens] = states[:, 0]
    parts = np.split(kept, [window, 2 * window, copy_starts], axis=1)
    return dict(zip(("prompt", "response", "sampled", "copied"), parts, strict=True))


def cosines_along_question(
    read: ReadStates, data: ProbedData, sample: ProbedData, layouts: list[Layout]
) -> Float[np.ndarray, "text layer share centroid"]:
    """Computes the cosine of states within each question to centroids from the other folds.

    Only cosines are kept, as the states of every layer would be many times the store's.
    """
    fold_centroids, texts = _centroids_without_each_fold(data), []
    for layout in layouts:
        lengths = [ceil(share * layout.question_length / 100) for share in QUESTION_SHARES]
        wanted = [layout.question_start + length - 1 if length else NO_TOKEN for length in lengths]
        prompt = layout.token_ids[: layout.prompt_length]
        texts.append(_single_tokens(prompt, [*wanted, layout.prompt_length - 1]))
    found = np.empty((len(texts), len(data.store.layers), len(QUESTION_SHARES) + 1, CENTROIDS))
    for row, states in read(texts, data.store.layers):
        found[row] = cosines(states.swapaxes(0, 1), fold_centroids[sample.split.folds[row]])
    return found


def _another_response(
    sample: ProbedData, layouts: list[Layout], row: int, rng: np.random.Generator
) -> Sequence[int]:
    """Draws another prompt's response from the row's fold, which its bases have not seen."""
    same_fold = sample.split.folds == sample.split.folds[row]
    donors = np.flatnonzero(same_fold & (sample.prompts != sample.prompts[row]))
    if not len(donors):
        return []
    donor = layouts[rng.choice(donors)]
    return donor.token_ids[donor.prompt_length : donor.response_stop]


def _centroids_without_each_fold(
    data: ProbedData,
) -> dict[int, Float[np.ndarray, "layer centroid hidden"]]:
    """Returns the two classes' centroids, and then those of shuffled labels."""
    correct, test_rows, rng = data.split.correct, data.split.test_rows(), data.rng()
    shuffled = {fold: rng.permutation(correct[~test]) for fold, test in test_rows.items()}
    by_fold: dict[int, list[np.ndarray]] = {fold: [] for fold in test_rows}
    for layer in data.store.layers:
        states = data.states(layer)
        for fold, test in test_rows.items():
            training = states[~test]
            real, null = centroids(training, correct[~test]), centroids(training, shuffled[fold])
            by_fold[fold].append(np.vstack([real, null]))
    return {fold: np.array(by_layer) for fold, by_layer in by_fold.items()}


def _single_tokens(tokens: Sequence[int], wanted: Sequence[int]) -> Text:
    """Asks for the state of each wanted token, and drops the text after the last of them."""
    spans = np.array([(at, at + 1) if 0 <= at < len(tokens) else NOWHERE for at in wanted])
    return Text(tokens[: max(1, spans.max())], spans)
