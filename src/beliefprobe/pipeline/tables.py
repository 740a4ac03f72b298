"""The tables that the shared jobs write."""

from beliefprobe.engine.tables import STATUS, Table, with_interval

SUBSET = {"subset": "The rows used: `all`, `curated`, or `cut_off_as_wrong`"}
POSITION = {"position": "The token position that is read"}
LAYER = {"layer": "The layer that is read"}
METHOD = {"method": "The probe, control or detector"}
HELD_OUT_AUC = with_interval("auc", "The AUC on held-out folds") | {
    "balanced_accuracy": "The mean of the accuracies on right and on wrong answers"
}
ROWS = {"n": "The number of labelled rows"}
PERFORMANCE = HELD_OUT_AUC | {"positive_rate": "The share of right answers"} | ROWS | STATUS
P_VALUE = {"p_value": "The p-value of that difference"}
P_HOLM = {"p_holm": "That p-value after Holm's correction"}
PAIRED_DIFFERENCE = {
    "auc_difference": "The first method's AUC minus the second's, paired by row",
    "low": "The lower end of its 95% interval",
    "high": "The upper end",
    **P_VALUE,
    **P_HOLM,
}
SKIPPED_ROW = {"id": "The row's id", "origin": "Its file and line", "tokens": "Its length"}
SETTING = {"setting": "The probe's setting, as JSON"}

DATASETS = Table(
    "datasets",
    "model and data set",
    {
        "rows": "The number of rows",
        "groups": "The number of groups, each of which stays in one fold",
        "correct": "The number of right answers",
        "correct_example": "One of them",
        "wrong": "The number of wrong answers",
        "wrong_example": "One of them",
        "overlapping": "Rows that share text with another group",
        "unlabelled": "Rows without a label",
        "cut_off": "Answers that reached the token limit",
        "skipped": "Rows left out as too long",
        "responses": "`own`, `given` or `none`",
        "primary": "The primary position",
    },
)
CURATION = Table(
    "curation",
    "step of curation",
    {
        "step": "The step",
        "removed": "The rows that it removed",
        "correct": "Right answers that remain",
        "wrong": "Wrong answers that remain",
        "length_difference": "Right answers' mean length minus wrong ones', in standard deviations",
        "length_auc": "The AUC of length alone",
        "length_p_value": "The p-value of the difference, by Welch's test",
    },
)
LENGTHS = Table(
    "lengths",
    "subset, label and bin of lengths",
    SUBSET
    | {
        "label": "1 for right answers",
        "tokens_from": "The bin's shortest length",
        "rows": "The number of rows in it",
        "tokens_to": "The bin's longest length",
        "length": "Whether it is the prompt's length or the response's",
    },
)
SKIPPED = Table("skipped", "row that was left out as too long", SKIPPED_ROW)
PROBES = Table(
    "probes",
    "probe, subset, position and layer",
    SUBSET | POSITION | LAYER | {"probe": "The probe"} | HELD_OUT_AUC | ROWS | STATUS,
)
SUMMARY = Table(
    "summary",
    "method and subset, with its layer and setting chosen in the training folds",
    SUBSET | METHOD | PERFORMANCE,
)
BY_SOURCE = Table(
    "by_source",
    "method, subset and value of `source`",
    SUBSET | METHOD | {"source": "The value of the `source` role"} | PERFORMANCE,
)
POSITIONS = Table(
    "positions",
    "probe, subset and position, with the layer chosen in the training folds",
    SUBSET | POSITION | METHOD | PERFORMANCE,
)
CHOICES = Table(
    "choices",
    "fold of a probe, with the layer and setting that the other folds chose for it",
    SUBSET | POSITION | LAYER | METHOD | {"fold": "The fold"} | SETTING,
)
SETTINGS = Table(
    "settings",
    "setting of a probe at each layer",
    SUBSET | POSITION | LAYER | METHOD | SETTING | {"auc": "Its mean AUC over the folds"},
)
SCORED_SOURCES = Table(
    "scored_sources",
    "source of a scored data set",
    {
        "source": "The source",
        "rows": "Its number of texts",
        "scored": "Those with a score",
        "score_mean": "Their mean score",
        "score_sd": "Its standard deviation",
        "score_least": "The lowest score",
        "score_most": "The highest score",
        "median_tokens": "The median length",
    },
)
SCORED_SKIPPED = Table("scored_skipped", "scored text that was left out as too long", SKIPPED_ROW)
