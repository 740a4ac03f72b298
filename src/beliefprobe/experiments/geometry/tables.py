"""The geometry experiment's tables. Each has a measure in `value`, and most have its `null`."""

from beliefprobe.engine.tables import STATUS, Table, with_interval
from beliefprobe.pipeline.tables import LAYER

SUBSET = {"subset": "The rows used: `all` or `curated`"}
COUNT = {"n": "The number of rows used"}
LAYER_PAIR = {"layer": "One layer", "other_layer": "The other"}
LABEL = {"label": "1 for right answers"}
K = {"k": "The number of PLS components"}
MAP_METHOD = {"method": "`t-SNE` or `UMAP`, fitted without the labels"}
KIND_OF_STATE = {
    "scaling": "`raw` or `standardised`",
    "unit": "`prompt_end`, `response_mean`, or one `response_token` of each text",
} | LABEL
VARIANT = {"variant": "How the bases are made: `uncentred`, `equal_rank` or `centred`"}
SHUFFLED = "The same with shuffled labels"
GAUSSIAN = "The same for as many points from a Gaussian of the same covariance"
UNCORRELATED = "The same with each feature shuffled on its own"


def _with_null(value: str, null: str) -> dict[str, str]:
    return with_interval("value", value) | with_interval("null", null)


def _table(name: str, rows: str, columns: dict[str, str]) -> Table:
    return Table(name, rows, SUBSET | columns | STATUS)


CKA = _table(
    "cka",
    "pair of layers, within or between the classes",
    {
        "classes": "Within `correct`, within `wrong`, or `between` them",
        "estimator": "`plain` or `debiased`",
    }
    | LAYER_PAIR
    | _with_null("The centred kernel alignment", "That between shuffled classes")
    | {"n": "The number of rows in each class"},
)
EMBEDDING = _table(
    "embedding",
    "point of a 2-D map of the states",
    LAYER
    | MAP_METHOD
    | {"row": "The row's place in `examples.parquet`"}
    | LABEL
    | {"x": "The first coordinate", "y": "The second"},
)
NEIGHBOURS = _table(
    "neighbours",
    "2-D map of the states",
    LAYER
    | MAP_METHOD
    | {"value": "The share of a point's ten nearest neighbours that are of its class"}
    | with_interval("null", SHUFFLED)
    | COUNT,
)
SPECTRUM = _table(
    "spectrum",
    "kind of state, class and number of principal components",
    LAYER
    | KIND_OF_STATE
    | {
        "components": "The number of leading components",
        "value": "Their share of the variance",
        "null": UNCORRELATED,
    }
    | COUNT,
)
PARTICIPATION = _table(
    "participation",
    "kind of state and class",
    LAYER
    | KIND_OF_STATE
    | _with_null("The participation ratio, corrected for sample size", UNCORRELATED)
    | {
        "plain": "The ratio without that correction, as in the paper",
        "bootstrap_mean": "Its mean over bootstrap resamples",
        "bootstrap_sd": "Its standard deviation over them",
        "components_90": "The number of components that hold 90% of the variance",
    }
    | COUNT,
)
TRAJECTORY = _table(
    "trajectory",
    "basis and token near the response's start",
    LAYER
    | VARIANT
    | {
        "basis": "`assessment` or `execution`, both made from other folds, or `random`",
        "token": "The token's place; 0 is the response's first",
    }
    | _with_null(
        "The share of the token's state that lies within the basis",
        "The same for a response copied from another problem",
    )
    | {"n": "The number of texts that have this token"},
)
SWITCH = _table(
    "switch",
    "pair of bases and kind of response",
    LAYER
    | VARIANT
    | {
        "response": "The row's `own`, or one `copied` from another problem",
        "assessment_rank": "The dimensions of the assessment basis",
        "execution_rank": "Those of the execution basis",
        "found": "Whether `before` is clearly negative and `after` clearly positive",
        "token": "The first token after the clearest step; 0 is the response's first",
        "sharpness": "The share of the rise that falls between the two tokens at the step",
    }
    | with_interval("before", "The fit to execution minus that to assessment, before the step")
    | with_interval("after", "The same after it")
    | COUNT,
)
FORMATION = _table(
    "formation",
    "layer and place in the question",
    LAYER
    | {
        "place": "The share of the question that has been read, or the prompt's `end`",
        "to_correct": "The mean cosine of right rows to their class's centroid at the prompt's end",
        "to_wrong": "The same for wrong rows",
        "value": "The cosine to a row's own centroid minus that to the other",
        "null": "The same with centroids of shuffled labels",
    }
    | with_interval("auc", "How well the difference of the two cosines tells the classes apart")
    | COUNT,
)
DIMENSION_SWEEP = _table(
    "dimension_sweep",
    "number of PLS components, at the layers chosen in the training folds",
    K
    | _with_null("The AUC on held-out folds", "The same for states with one planted direction")
    | with_interval("full_width", "The AUC of a tuned logistic probe on all features")
    | with_interval("lead", "`value` minus `full_width`, paired by row")
    | COUNT,
)
LAYER_SWEEP = _table(
    "layer_sweep",
    "layer and number of PLS components",
    LAYER | K | _with_null("The AUC on held-out folds", f"{SHUFFLED}, where `k` is 5") | COUNT,
)
GAINS = _table(
    "gains",
    "alternative to five PLS components at the chosen layer",
    {"choice": "What differs: `layer` or `k`", "against": "The alternative"}
    | with_interval("value", "The AUC gained over it, paired by row")
    | COUNT,
)
MEAN_DIFFERENCE = _table(
    "mean_difference",
    "space in which the difference of the class means is taken",
    {"space": "`raw`, `standardised`, or five components of `pca` or `pls`"}
    | _with_null("The AUC along that difference, on held-out folds", SHUFFLED)
    | COUNT,
)
CURVATURE = _table(
    "curvature",
    "reduced space",
    {"space": "Eight components of `pca` or `pls`"}
    | _with_null(
        "Geodesic over straight distance, on a graph of each held-out row's ten neighbours",
        GAUSSIAN,
    )
    | with_interval("excess", "`value` minus `null`")
    | {
        "joined": "The share of pairs that a path joins",
        "n": "The mean number of distinct states in a fold",
    },
)
INTRINSIC_DIMENSION = _table(
    "intrinsic_dimension",
    "layer",
    LAYER
    | _with_null("Levina and Bickel's estimate, from ten neighbours", GAUSSIAN)
    | {"n": "The number of distinct states"},
)
DIRECTION_SIMILARITY = _table(
    "direction_similarity",
    "pair of layers",
    LAYER_PAIR | _with_null("The cosine between their PLS probes' directions", SHUFFLED) | COUNT,
)
PHASES = _table(
    "phases",
    "measure and phase of the model's depth",
    {
        "measure": "`auc`, `intrinsic_dimension` or `direction_similarity`",
        "phase": "The part of the depth, which is split at 30% and 70%",
    }
    | _with_null("The measure's mean over the stored layers in it", "The mean of its null"),
)
TABLES = [
    CKA,
    EMBEDDING,
    NEIGHBOURS,
    SPECTRUM,
    PARTICIPATION,
    TRAJECTORY,
    SWITCH,
    FORMATION,
    DIMENSION_SWEEP,
    LAYER_SWEEP,
    GAINS,
    MEAN_DIFFERENCE,
    CURVATURE,
    INTRINSIC_DIMENSION,
    DIRECTION_SIMILARITY,
    PHASES,
]
