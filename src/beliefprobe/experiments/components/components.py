"""From the studied states to the borderline, the clusters, and the vectors to be removed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from beliefprobe.core.atomic import writing
from beliefprobe.engine.job import Job
from beliefprobe.experiments.components import borderline, cluster_summary, tables
from beliefprobe.experiments.components.angles import cluster_angles
from beliefprobe.experiments.components.borderline import MIN_TEXTS_PER_SIDE, Search, profiles
from beliefprobe.experiments.components.clusters import examine_clusters
from beliefprobe.experiments.components.removal_arms import VECTORS, choose_texts, removed_vectors
from beliefprobe.experiments.components.sources import source_decodability, without_sources
from beliefprobe.experiments.components.specs import ComponentsSpec, SearchFields
from beliefprobe.experiments.components.states import Sample, subsample
from beliefprobe.experiments.finetune.held_out import (
    out_of_fold_predictions,
    within_source_correlation,
)
from beliefprobe.experiments.finetune.ridge import best_fits, read_fits
from beliefprobe.experiments.finetune.splits import OK, read_scored_examples, splits_of
from beliefprobe.geometry.gram import Points
from beliefprobe.stats.auc import SIGNIFICANCE

StatesByLayer = Callable[[int], Points]
MAX_CLUSTERED_TEXTS = 200
MAX_LOW_TEXTS_ON_MAP = 25


def run(job: Job, spec: ComponentsSpec) -> None:
    """Saves the search's tables, the clusters without their names, and what `removal` needs."""
    sample = Sample.draw(spec.sample, spec.tuned)
    status = sample.status
    if status == OK and not len(borderline.borderlines(sample.examples.score.to_numpy())):
        status = f"no borderline leaves {MIN_TEXTS_PER_SIDE} texts on each side"
    found = {"components": pd.DataFrame([{"status": status}])}
    if status == OK:
        frozen = sample.frozen_states if sample.tuned else None
        found, texts = analyse(sample.examples, sample.states, sample.layers, spec.search, frozen)
        found["components"]["held_out_correlation_low"] = _held_out_correlation_low(spec)
        if texts.cluster.any():
            _save_removal_arms(job, spec, texts, sample.states(found["components"].layer[0]))
    for table in tables.OF_THE_SEARCH:
        job.save_table(table, found.get(table.name, pd.DataFrame()))
    for table in tables.OF_THE_CLUSTERS:
        job.save(table.name, found.get(table.name, pd.DataFrame()))


def analyse(
    examples: pd.DataFrame,
    states_at: StatesByLayer,
    layers: Sequence[int],
    settings: SearchFields,
    frozen_states_at: StatesByLayer | None = None,
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Finds the borderline, and clusters the texts above it.

    Returns the tables by name, and the examples with their `side` and `cluster`.
    """
    scores, sources = examples.score.to_numpy(), examples.source.to_numpy()
    lengths = cluster_summary.lengths_of(examples).to_numpy().clip(1)
    strata = borderline.strata_of(sources, lengths)

    def search(read: StatesByLayer, centred: bool) -> Search:
        by_layer = (
            (layer, profiles(without_sources(read(layer), sources), centred)) for layer in layers
        )
        rng = np.random.default_rng(settings.seed)
        return borderline.search_borderlines(by_layer, scores, strata, settings.shuffles, rng)

    searches = {
        "centred": search(states_at, centred=True),
        "uncentred": search(states_at, centred=False),
    }
    if frozen_states_at:
        searches["frozen"] = search(frozen_states_at, centred=True)
    best = searches["centred"].best(settings.high)
    layer = int(best.layer)
    high, low = np.split(borderline.highest_first(scores), [int(best.high)])
    states = states_at(layer)
    cleaned = without_sources(states, sources)

    rng = np.random.default_rng(settings.seed)
    clustered = subsample(high, MAX_CLUSTERED_TEXTS, rng)
    vectors = cleaned[clustered] - cleaned[low].mean(0)
    labels, tests = examine_clusters(
        vectors,
        sources[clustered],
        lengths[clustered],
        settings.most_clusters,
        settings.shuffles,
        rng,
    )
    clusters = np.zeros(len(examples), int)
    clusters[clustered] = labels
    sides = np.where(scores >= scores[high[-1]], "high", "low")
    texts = examples.assign(side=sides, cluster=clusters)

    points = profiles(cleaned, centred=True)
    mapped = [*clustered, *subsample(low, MAX_LOW_TEXTS_ON_MAP, rng)]
    overview = {"status": OK, "layer": layer, "high": len(high), "low": len(low)} | tests
    found = {
        "components": pd.DataFrame([overview]),
        "source_decodability": source_decodability(states, sources, settings.seed),
        "borderline": pd.DataFrame([_minimum(*named) for named in searches.items()]),
        "borderline_curves": pd.concat([_curves(*named) for named in searches.items()]),
        "score_similarity": borderline.similarity_matrix(points, scores),
        "clusters": cluster_summary.summarise_clusters(texts.iloc[clustered], labels),
        "exemplars": cluster_summary.exemplars(texts.iloc[clustered], vectors, labels),
        "cluster_map": cluster_summary.cluster_map(
            texts.iloc[mapped], points[mapped], settings.seed
        ),
        "cluster_angles": cluster_angles(vectors, labels, settings.shuffles, rng),
    }
    return found, texts


def _minimum(name: str, search: Search) -> dict[str, Any]:
    best = search.best()
    return {
        "states": name,
        "layer": int(best.layer),
        "high": int(best.high),
        "across": best.across,
        "within_high": best.within_high,
        "within_low": best.within_low,
        "shuffled_median": np.median(search.null),
        "shuffled_bound": np.quantile(search.null, SIGNIFICANCE),
        "p_value": search.p_value,
    }


def _curves(name: str, search: Search) -> pd.DataFrame:
    """Returns the two lines of the grid that pass through its least value."""
    grid, best = search.grid.assign(states=name), search.best()
    lines = {"high": grid[grid.layer == best.layer], "layer": grid[grid.high == best.high]}
    return pd.concat([rows.assign(along=along) for along, rows in lines.items()])


def _held_out_correlation_low(spec: ComponentsSpec) -> float:
    """An adapter can memorise any scores, so only this shows that there is a trait to find."""
    examples = read_scored_examples(spec.sample.examples)
    fits = best_fits(read_fits(spec.ridge)).query("method == 'ridge'")
    predictions = out_of_fold_predictions(fits, splits_of(examples), len(examples))
    return within_source_correlation(examples, predictions).low


def _save_removal_arms(job: Job, spec: ComponentsSpec, texts: pd.DataFrame, states: Points) -> None:
    rng = np.random.default_rng(spec.search.seed)
    tested = choose_texts(texts, states, spec.tested, rng)
    vectors = removed_vectors(texts, states, tested, spec.controls, rng)
    job.save("tested", tested.assign(row=texts.index[tested.place]))
    with writing(job.folder / VECTORS) as draft:
        save_file({"vectors": vectors}, draft)
