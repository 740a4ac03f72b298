"""How much of the label's variance a single feature of a sparse autoencoder explains."""

import numpy as np
from scipy import sparse

from beliefprobe.engine.job import Job
from beliefprobe.experiments.baselines.autoencoder import Autoencoder
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate, with_interval
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import columns, cross_validated_interval

COLUMNS = [
    *("layer", "centred", "reconstructed", "active_features", "best_feature"),
    *("explained_in_sample", "explained_shuffled", *with_interval("explained")),
]
SHUFFLES = 10


def run(job: Job) -> None:
    settings, about = job.settings, job.settings["sae"]
    paths = job.inputs["examples"], job.inputs["store"], job.inputs.get("selection")
    data = ProbedData.load(*paths, settings["primary"]).sample(settings["rows"], settings["seed"])
    row = {"layer": about["layer"]} | count_columns(data.split)
    if data.split.status == "ok":
        autoencoder, states = Autoencoder(about), data.states(about["layer"])
        # TransformerLens may remove each state's mean, and `cfg.json` does not always say so.
        readings = [autoencoder.read(x) for x in (states, states - states.mean(1, keepdims=True))]
        centred = readings[1][1] > readings[0][1]
        features, reconstructed = readings[centred]
        row |= {"centred": centred, "reconstructed": reconstructed}
        row |= single_features(features, data.split, settings["seed"])
    job.save("sae", tabulate([row], COLUMNS))


def single_features(features: sparse.csr_array, split: CVSplit, seed: int) -> Row:
    """The best of thousands is high by luck, so each fold's is chosen on the other folds."""
    features = features.astype(np.float64)
    held_out = []
    for fold in split.judged_folds:
        seen = _correlations(features, split.only(split.folds != fold))
        best = np.abs(seen).argmax()
        unseen = _correlations(features[:, [best]], split.only(split.folds == fold))[0]
        held_out.append(np.sign(seen[best]) * unseen)
    correlation = cross_validated_interval(held_out)
    explained = correlation.transformed(lambda bound: np.clip(bound, 0, 1) ** 2)
    everywhere = np.square(_correlations(features, split))
    lucky = (_correlations(features, split.shuffled(seed + draw)) for draw in range(SHUFFLES))
    return {
        "active_features": len(np.unique(features.indices)),
        "best_feature": int(everywhere.argmax()),
        "explained_in_sample": everywhere.max(),
        "explained_shuffled": np.mean([np.square(each).max() for each in lucky]),
    } | columns("explained", explained)


def _correlations(features: sparse.csr_array, split: CVSplit) -> np.ndarray:
    """Of each feature with the label; 0 for a feature that does not vary."""
    rows, labels = features[split.labelled], split.labels[split.labelled]
    squares = rows.power(2).mean(0)
    variances = squares - np.square(rows.mean(0))
    spreads = np.sqrt(np.where(variances > 1e-12 * squares, variances, np.inf))
    return (labels - labels.mean()) @ rows / (len(labels) * labels.std() * spreads)
