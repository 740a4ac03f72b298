"""The tables of the baselines experiment."""

from beliefprobe.engine.tables import STATUS, Table, with_interval
from beliefprobe.pipeline.tables import P_HOLM, P_VALUE, ROWS

BASELINES = Table(
    "baselines",
    "baseline, beside logistic regression in 8-D PLS space on the same rows",
    {
        "position": "The token position that the probe reads",
        "method": "The baseline. `logistic` is the probe itself",
        "family": "`classifier`, `unsupervised`, `output`, `text` or `sampling`",
    }
    | with_interval("auc", "The baseline's AUC on held-out folds")
    | with_interval("probe_auc", "The probe's AUC on the rows that the baseline scores")
    | with_interval("lead", "The probe's AUC minus the baseline's, paired by row")
    | P_VALUE
    | P_HOLM
    | {"tied": "For an output or sampling baseline, the share of rows with the commonest score"}
    | ROWS
    | STATUS,
)
FEW_LABELS = Table(
    "few_labels",
    "method and number of labels",
    {
        "method": "`centroid`, or a text control",
        "labels": "The number of labels that each fold's fit may use",
        "all_labels": "Whether those are all of the training folds' labels",
    }
    | with_interval("auc", "The AUC on held-out folds, as a mean over the draws of labels")
    | with_interval("lead", "The centroid's AUC minus this control's")
    | ROWS
    | STATUS,
)
PARAPHRASES = Table(
    "paraphrases",
    "method that is trained on the given answers and tested on their paraphrases",
    {"method": "`probe`, or a text control", "auc_original": "Its AUC on the answers as given"}
    | with_interval("auc", "Its AUC on their paraphrases")
    | with_interval("change", "The second AUC minus the first")
    | with_interval("lead", "The probe's AUC on the paraphrases minus this control's")
    | with_interval(
        "ratio",
        "The squared distance between the class means, over the variance among one answer's "
        "paraphrases, in standardised space",
    )
    | {
        "ratio_shuffled": "That ratio's mean with shuffled labels",
        "n": "The number of answers that are paraphrased",
    }
    | STATUS,
)
SAE = Table(
    "sae",
    "data set of a model that has a sparse autoencoder",
    {
        "layer": "The layer that the SAE reads",
        "centred": "Whether each state's mean was removed, as that reconstructs it better",
        "reconstructed": "The share of the states' variance that the SAE gives back",
        "active_features": "The number of features that fire on any row",
        "best_feature": "The feature that correlates most with the label, over all rows",
        "explained_in_sample": "The share of the label's variance that it explains there",
        "explained_shuffled": "The best feature's share with shuffled labels, as a mean",
    }
    | with_interval("explained", "The held-out share of the training folds' best feature")
    | ROWS
    | STATUS,
)
