"""The tables of the borderline, the clusters of high texts, and their removal."""

from beliefprobe.engine.tables import STATUS, Table, with_interval

CLUSTER = {
    "cluster": "The cluster's number, from 1 for the largest; 0 is none",
    "cluster_name": "Its name in `components.names`, or else its number",
}
TEXT = {"id": "The text's id", "source": "Its source", "score": "Its score"}
STATES = {"states": "The search: `centred`, `uncentred`, or centred on the `frozen` model"}
GRID_POINT = {
    "layer": "The layer that is read",
    "high": "The number of texts above the borderline",
    "across": "The mean correlation between a low and a high text",
    "within_high": "That between two high texts",
    "within_low": "That between two low texts",
}
# Empty where the high texts form no two clusters.
CLUSTER_TESTS = {
    "silhouette": "The best split's silhouette",
    "silhouette_gaussian": "Its 95th percentile in Gaussian clouds of the same covariance",
    "p_clusters": "The p-value of the silhouette against those clouds",
    "stability": "The mean adjusted Rand index between these clusters and a subsample's",
    "silhouette_beyond": "The best silhouette once source and length are regressed out",
    "silhouette_beyond_gaussian": "Its 95th percentile in Gaussian clouds",
    "p_beyond": "Its p-value against those clouds",
    "agreement_beyond": "The adjusted Rand index between the clusters before and after that",
    "source_share": "The share of the variation in source that the clusters explain",
    "p_source": "Its p-value against shuffled clusters",
    "length_share": "The share of the variation in log length that the clusters explain",
    "p_length": "Its p-value against shuffled clusters",
}

COMPONENTS = Table(
    "components",
    "model and scored data set",
    STATUS
    | {
        "layer": "The layer at which the high texts are clustered",
        "high": "The number of high texts",
        "low": "The number of low texts",
        "outcome": "What the clusters are: `components`, `one`, `source`, `length` or `unclear`",
        "clusters": "The number of clusters in the best split",
    }
    | CLUSTER_TESTS
    | {"held_out_correlation_low": "The ridge probe's `correlation_low` in `finetune_summary`"},
    optional=tuple(CLUSTER_TESTS),
)
SOURCE_DECODABILITY = Table(
    "source_decodability",
    "classifier of the source, before and after the sources' means are removed",
    {"reader": "The classifier: `linear` or `neighbours`", "removal": "`before` or `after`"}
    | with_interval("accuracy", "The balanced accuracy on held-out texts")
    | {"chance": "The balanced accuracy of a guess"},
)
BORDERLINE = Table(
    "borderline",
    "search, at the layer and borderline where low and high texts are least alike",
    STATES
    | GRID_POINT
    | {
        "shuffled_median": "The median of the least `across` that it finds for shuffled scores",
        "shuffled_bound": "The 5th percentile of that",
        "p_value": "The p-value of `across` against those shuffles",
    },
)
BORDERLINE_CURVES = Table(
    "borderline_curves",
    "point on the two curves through a search's minimum",
    GRID_POINT
    | {
        "shuffled_low": "The 2.5th percentile of `across` here, for shuffled scores",
        "shuffled_high": "Its 97.5th percentile",
    }
    | STATES
    | {"along": "What varies along the curve: `high` or `layer`"},
)
SCORE_SIMILARITY = Table(
    "score_similarity",
    "pair of bins of score, of which there are up to 50",
    {
        "rank": "The rank of the first bin's lowest score, from 0",
        "other_rank": "That of the second bin",
        "correlation": "The mean correlation between their texts",
    },
)
CLUSTERS = Table(
    "clusters",
    "cluster of high texts",
    CLUSTER
    | {
        "n": "Its number of texts",
        "score_mean": "Their mean score",
        "median_tokens": "Their median length",
        "sources": "How many come from each source",
        "words": "The words that most set them apart from the other high texts",
    },
)
EXEMPLARS = Table(
    "exemplars",
    "text among the three nearest to its cluster's centre",
    CLUSTER | TEXT | {"text": "The text, shortened"},
)
CLUSTER_MAP = Table(
    "cluster_map",
    "text on the t-SNE map",
    TEXT
    | {"side": "`high` or `low`"}
    | CLUSTER
    | {"x": "Its first coordinate", "y": "Its second coordinate"},
)
CLUSTER_ANGLES = Table(
    "cluster_angles",
    "pair of clusters",
    CLUSTER
    | {
        "other": "The other cluster's number",
        "other_name": "Its name",
        "angle": "The angle between their vectors, in degrees",
        "random_low": "Its 2.5th percentile in random splits of the same texts",
        "random_high": "Its 97.5th percentile",
    }
    | with_interval("corrected", "The angle, corrected for noise"),
)
REMOVAL = Table(
    "removal",
    "removed vector and kind of text",
    {
        "removed": "The number of the cluster whose vector is projected out",
        "removed_name": "Its name",
        "kind": "The texts: the `high` ones in `cluster`, low ones `near` it, or `other` low ones",
    }
    | CLUSTER
    | {"n": "The number of these texts", "rmse_before": "Their RMSE with nothing removed"}
    | with_interval("delta", "The change in their RMSE")
    | {
        "sem": "Its standard error",
        "random": "The mean change that a random direction makes",
        "random_low": "The lower end of the range in which 95% of random directions would fall",
        "random_high": "The upper end",
    },
)

OF_THE_SEARCH = [COMPONENTS, SOURCE_DECODABILITY, BORDERLINE, BORDERLINE_CURVES, SCORE_SIMILARITY]
OF_THE_CLUSTERS = [CLUSTERS, EXEMPLARS, CLUSTER_MAP, CLUSTER_ANGLES]
"""The last job adds the user's names to these, so that renaming a cluster runs no model."""
