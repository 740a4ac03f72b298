"""From the studied states to the borderline, the clusters, and the vectors to be removed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.components.angles import angles
from beliefprobe.experiments.components.borderline import (
    SMALLEST_SIDE,
    Search,
    borderlines,
    by_score,
    profiles,
    search,
    similarity_matrix,
    strata_of,
)
from beliefprobe.experiments.components.cluster_summary import describe, lengths_of, map_of
from beliefprobe.experiments.components.clusters import SIGNIFICANCE, examine
from beliefprobe.experiments.components.removal_arms import VECTORS, removed_vectors, tested_texts
from beliefprobe.experiments.components.sources import decodability, without_sources
from beliefprobe.experiments.components.states import Studied, sample
from beliefprobe.experiments.finetune.held_out import correlation, gathered
from beliefprobe.experiments.finetune.ridge import chosen
from beliefprobe.experiments.finetune.splits import OK, read_examples, splits_of
from beliefprobe.geometry.gram import Points

Reader = Callable[[int], Points]
MAIN = "centred"
MAX_CLUSTERED, LOW_ON_THE_MAP = 200, 25


def run(job: Job) -> None:
    studied, settings = Studied.of(job), job.settings
    status, examples = studied.status, studied.examples
    if status == OK and not len(borderlines(examples.score.to_numpy())):
        status = f"no borderline leaves {SMALLEST_SIDE} texts on each side"
    if status != OK:
        job.save("components", pd.DataFrame([{"status": status}]))
        return
    frozen = studied.frozen if studied.tuned else None
    tables, texts = analyse(examples, studied.states, studied.layers, settings, frozen)
    overview = tables["components"]
    overview["held_out_correlation_low"] = _held_out_correlation_low(job)
    if texts.cluster.any():
        rng, states = np.random.default_rng(settings["seed"]), studied.states(overview.layer[0])
        tested = tested_texts(texts, states, settings["tested"], rng)
        vectors = removed_vectors(texts, states, tested, settings["controls"], rng)
        tables["tested"] = tested.assign(row=texts.index[tested.place])
        with writing(job.folder / VECTORS) as draft:
            save_file({"vectors": vectors}, draft)
    for name, table in tables.items():
        if len(table):
            job.save(name, table)


def analyse(
    examples: pd.DataFrame,
    read: Reader,
    layers: Sequence[int],
    settings: Mapping[str, Any],
    frozen: Reader | None = None,
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """The tables, and the examples with their `side` and `cluster`."""
    scores, sources = examples.score.to_numpy(), examples.source.to_numpy()
    seed, draws = settings["seed"], settings["shuffles"]
    lengths = lengths_of(examples).to_numpy().clip(1)
    strata = strata_of(sources, lengths)

    def searched(reader: Reader, centred: bool) -> Search:
        points = ((n, profiles(without_sources(reader(n), sources), centred)) for n in layers)
        return search(points, scores, strata, draws, np.random.default_rng(seed))

    searches = {MAIN: searched(read, True), "uncentred": searched(read, False)}
    if frozen:
        searches["frozen"] = searched(frozen, True)
    best, rng = searches[MAIN].best(settings["high"]), np.random.default_rng(seed)
    layer, count = int(best.layer), int(best.high)
    states = read(layer)
    cleaned, (high, low) = without_sources(states, sources), np.split(by_score(scores), [count])

    clustered = sample(high, MAX_CLUSTERED, rng)
    vectors, own = cleaned[clustered] - cleaned[low].mean(0), examples.iloc[clustered]
    labels, facts = examine(
        vectors, sources[clustered], lengths[clustered], settings["most_clusters"], draws, rng
    )
    numbers = np.zeros(len(examples), int)
    numbers[clustered] = labels
    texts = examples.assign(
        side=np.where(scores >= scores[high[-1]], "high", "low"), cluster=numbers
    )
    mapped, points = [*clustered, *sample(low, LOW_ON_THE_MAP, rng)], profiles(cleaned, True)
    overview = {"status": OK, "layer": layer, "high": count, "low": len(low)} | facts
    return {
        "components": pd.DataFrame([overview]),
        "source_decodability": decodability(states, sources, seed),
        "borderline": pd.DataFrame([_found(name, each) for name, each in searches.items()]),
        "borderline_curves": pd.concat([_curves(name, each) for name, each in searches.items()]),
        "score_similarity": similarity_matrix(points, scores),
        "cluster_map": map_of(texts.iloc[mapped], points[mapped], seed),
        "cluster_angles": angles(vectors, labels, draws, rng),
        **describe(own, vectors, labels),
    }, texts


def _found(name: str, found: Search) -> dict[str, Any]:
    best = found.best()
    return {
        "states": name,
        "layer": int(best.layer),
        "high": int(best.high),
        **{column: best[column] for column in ("across", "within_high", "within_low")},
        "shuffled_median": np.median(found.null),
        "shuffled_bound": np.quantile(found.null, SIGNIFICANCE),
        "p_value": found.p_value,
    }


def _curves(name: str, found: Search) -> pd.DataFrame:
    """The two lines of the grid that pass through its least value."""
    grid, best = found.grid.assign(states=name), found.best()
    lines = {"high": grid[grid.layer == best.layer], "layer": grid[grid.high == best.high]}
    return pd.concat([rows.assign(along=along) for along, rows in lines.items()])


def _held_out_correlation_low(job: Job) -> float:
    """An adapter can memorise any scores, so only this shows that there is a trait to find."""
    examples = read_examples(job.inputs["examples"])
    fits = chosen(pd.read_parquet(job.inputs["ridge"] / "fits.parquet")).query("method == 'ridge'")
    return correlation(examples, gathered(fits, splits_of(examples), len(examples))).low
