"""The tables of the transfer experiment."""

from beliefprobe.engine.tables import STATUS, Table, with_interval
from beliefprobe.pipeline.tables import P_VALUE, ROWS

_METHOD = {"method": "`full`, `full_tuned`, `pls`, or a text control"}
_SOURCE_DATASET = {"source": "The data set that it is trained on; `dataset` is the tested one"}
_TESTED_ROWS = {"n": "The number of labelled rows that are tested"} | STATUS

TRANSFER = Table(
    "transfer",
    "method, source and tested data set",
    _METHOD
    | {"answers": "`own` for tasks that the model answers, or `given` for texts that it reads"}
    | _SOURCE_DATASET
    | with_interval("auc", "The AUC on the tested set's held-out folds")
    | with_interval("source_auc", "The AUC on the source's held-out folds")
    | _TESTED_ROWS,
)
TRANSFER_DIFFERENCES = Table(
    "transfer_differences",
    "comparison of two methods on a tested data set",
    _METHOD
    | _SOURCE_DATASET
    | {"against": "Another method from that source, or `in_domain`: this one from the tested set"}
    | with_interval("lead", "The first AUC minus the second, paired by row")
    | P_VALUE
    | _TESTED_ROWS,
)
GENERATION_GAP = Table(
    "generation_gap",
    "way of training and testing a probe on given answers and on the model's own",
    {
        "method": "`own`, `given`, `given_to_own` or `given_as_few`",
        "given": "The data set with the given answers",
    }
    | with_interval("auc", "The AUC on held-out folds")
    | with_interval("gap", "That AUC minus the one of `own`")
    | _TESTED_ROWS,
)
MODEL_TRANSFER = Table(
    "model_transfer",
    "source and tested model",
    {"source": "The model whose probe is moved, or the control `bag_of_words`"}
    | with_interval("auc", "The AUC on the states of `model`, which is the tested one")
    | with_interval("change", "That AUC minus the one of the tested model's own probe")
    | {"retained": "The ratio of those two AUCs, so that chance retains more than half"}
    | with_interval("lead", "The AUC minus that of a map onto `bag_of_words`")
    | _TESTED_ROWS,
)
MODEL_TRANSFER_DIFFERENCES = Table(
    "model_transfer_differences",
    "source, tested model and text control",
    {
        "source": "The model whose probe is moved",
        "against": "The text control",
        "rival_auc": "The AUC of a map onto that control",
    }
    | with_interval("lead", "The moved probe's AUC minus that one, paired by row")
    | P_VALUE
    | _TESTED_ROWS,
)
SCALING = Table(
    "scaling",
    "model and data set, where a study has several models",
    {"parameters": "The model's number of parameters", "probe": "The probe, one for all models"}
    | with_interval("auc", "Its AUC, with the layer chosen in the training folds")
    | {
        "depth": "The median share of the model's blocks up to and with a fold's layer",
        "depth_low": "The smallest share in any fold",
        "depth_high": "The largest",
        "against": "The smallest model; above 3 billion parameters, the smallest with that many",
        "against_parameters": "Its number of parameters",
    }
    | with_interval("gain", "The AUC minus that model's")
    | ROWS
    | STATUS,
)
