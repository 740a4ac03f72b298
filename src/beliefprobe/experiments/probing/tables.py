"""The tables that compare probes with each other and with their controls."""

from beliefprobe.engine.tables import STATUS, Table, with_interval
from beliefprobe.pipeline.tables import P_HOLM, P_VALUE, PAIRED_DIFFERENCE, SUBSET

COMPARISONS = Table(
    "comparisons",
    "probe, subset, and control or logistic probe",
    SUBSET
    | {"method": "The probe", "against": "The method that it is compared with"}
    | PAIRED_DIFFERENCE,
)
LINEARITY = Table(
    "linearity",
    "non-linear probe and subset",
    SUBSET
    | {
        "method": "The non-linear probe",
        "layers": "The layers that it shares with `logistic`, among which both choose",
        "auc": "Its AUC on held-out folds",
        "logistic_auc": "That of `logistic`",
    }
    | with_interval("lead", "The first AUC minus the second, paired by row")
    | P_VALUE
    | STATUS
    | P_HOLM,
)
