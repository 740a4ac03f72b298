"""The tables of what erasure does to a probe, and to the model's answers."""

from beliefprobe.engine.tables import STATUS, Table, with_interval
from beliefprobe.experiments.steering.tables import effect_tables

ERASURE = Table(
    "erasure",
    "way to split the rows, eraser, and probe that is refitted after it",
    {
        "splits": "Whether eraser and probe are fitted on the `same_rows`, or on `three_splits`",
        "eraser": "`none`, `pls`, `leace` or `random`",
        "probe": "`logistic` or `svc`",
        **with_interval("auc", "The refitted probe's AUC on held-out folds"),
        "planted_auc": "Its mean over data sets with one planted direction",
        "excess_low": "The lower end of the 95% interval of `auc` minus `planted_auc`",
        "excess_high": "The upper end",
        "p_holm": "The p-value of that difference, after Holm's correction",
        "p_random": "The p-value of the AUC being lower than after the random eraser",
        "n": "The number of labelled rows",
        "verdict": "Whether the one direction holds all that it reads; `measured` where untested",
        **STATUS,
    },
)
GENERATION = effect_tables("erasure_generation")
