"""The tables of how well each method predicts held-out scores."""

from beliefprobe.engine.tables import STATUS, Table, with_interval

METHOD = {"method": "`lora`, `ridge`, `bag_of_words`, `length`, `shuffled` or `mean`"}
BEST_EPOCH = {"mse_best_epoch": "LoRA's MSE if the held-out texts choose the epoch, which flatters"}

FINETUNE = Table(
    "finetune",
    "held-out fold of a scored data set, and method",
    METHOD
    | {
        "held_out": "The held-out group, or the fold's number if it has several",
        "mse": "The mean squared error on its texts",
        "n": "The number of its texts that have a score",
        "chosen_layer": "The layer that the method reads, as chosen in training",
        "epoch": "LoRA's epoch, as chosen in training",
    }
    | BEST_EPOCH
    | STATUS,
)
FINETUNE_SUMMARY = Table(
    "finetune_summary",
    "method that predicts scores",
    METHOD
    | {"mse": "The unweighted mean of the held-out folds' mean squared errors"}
    | BEST_EPOCH
    | {"folds": "The number of folds in that mean"}
    | STATUS
    | with_interval("correlation", "Of predictions with scores, within each fold and source"),
)
LEARNING_CURVES = Table(
    "learning_curves",
    "held-out fold and epoch of LoRA",
    {
        "held_out": "The held-out group or fold; empty for the adapter that has none",
        "epoch": "The epoch; 0 is the frozen model with a ridge head",
        "train_mse": "The mean squared error on the texts that it is fitted to",
        "validation_mse": "That on the training texts that are set aside",
        "mse": "That on the held-out texts",
        "chosen": "Whether this epoch is kept",
    },
)
RIDGE_LAYERS = Table(
    "ridge_layers",
    "layer of the ridge probe",
    {
        "layer": "The layer that is read",
        "inner_mse": "The mean squared error among the training folds, which chooses the layer",
        "mse": "That on the held-out folds",
    },
)
ALL = [FINETUNE, FINETUNE_SUMMARY, LEARNING_CURVES, RIDGE_LAYERS]
