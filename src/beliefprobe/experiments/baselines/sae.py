"""How much of the label's variance a single feature of a sparse autoencoder explains."""

import numpy as np
from scipy import sparse

from beliefprobe.engine.job import Job
from beliefprobe.experiments.baselines.autoencoder import Autoencoder
from beliefprobe.experiments.baselines.specs import SaeSpec
from beliefprobe.experiments.baselines.tables import SAE
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import columns, cross_validated_interval

SHUFFLES = 10


def run(job: Job, spec: SaeSpec) -> None:
    """Saves the table `sae`."""
    layer = spec.checkpoint.layer
    data = ProbedData.load(spec.examples.folder, spec.store.folder, None, spec.primary)
    data = data.sample(spec.max_rows, spec.seed)
    row = {"layer": layer} | count_columns(data.split)
    if data.split.status == "ok":
        autoencoder, states = Autoencoder(spec.checkpoint), data.states(layer)
        # TransformerLens may remove each state's mean, and `cfg.json` does not always say so.
        as_stored = autoencoder.encode(states)
        centred = autoencoder.encode(states - states.mean(1, keepdims=True))
        is_centred = centred.reconstructed > as_stored.reconstructed
        features, reconstructed = centred if is_centred else as_stored
        row |= {"centred": is_centred, "reconstructed": reconstructed}
        row |= _measure_best_feature(features, data.split, spec.seed)
    job.save_table(SAE, tabulate([row], SAE))


def _measure_best_feature(features: sparse.csr_array, split: CVSplit, seed: int) -> Row:
    """The best of thousands is high by luck, so each fold's is chosen on the other folds."""
    features = features.astype(np.float64)
    held_out = []
    for fold in split.judged_folds:
        in_training = _correlations(features, split.only(split.folds != fold))
        best = np.abs(in_training).argmax()
        in_test = _correlations(features[:, [best]], split.only(split.folds == fold))[0]
        held_out.append(np.sign(in_training[best]) * in_test)
    correlation = cross_validated_interval(held_out)
    explained = correlation.transformed(lambda bound: np.clip(bound, 0, 1) ** 2)
    in_sample = np.square(_correlations(features, split))
    best_by_luck = [
        np.square(_correlations(features, split.shuffled(seed + draw))).max()
        for draw in range(SHUFFLES)
    ]
    return {
        "active_features": len(np.unique(features.indices)),
        "best_feature": int(in_sample.argmax()),
        "explained_in_sample": in_sample.max(),
        "explained_shuffled": np.mean(best_by_luck),
    } | columns("explained", explained)


def _correlations(features: sparse.csr_array, split: CVSplit) -> np.ndarray:
    """Correlates each feature with the label. A feature that does not vary gets 0."""
    rows, labels = features[split.labelled], split.labels[split.labelled]
    squares = rows.power(2).mean(0)
    variances = squares - np.square(rows.mean(0))
    spreads = np.sqrt(np.where(variances > 1e-12 * squares, variances, np.inf))
    return (labels - labels.mean()) @ rows / (len(labels) * labels.std() * spreads)
