"""Figures of the regression: errors by held-out fold, learning curves, and the probe by layer."""

from collections.abc import Iterator

import pandas as pd

from beliefprobe.report.figures.style import GREY, Drawing, Panels, colour
from beliefprobe.report.rows import Tables

MARKERS = {"lora": "o", "ridge": "s", "bag_of_words": "^", "length": "v", "mean": "D"}
CURVES = {"train_mse": "training", "validation_mse": "set aside", "mse": "held out"}
OVERALL = "mean of these"


def draw(tables: Tables) -> Iterator[Drawing]:
    """Draws the error by held-out fold and by layer, and LoRA's learning curves."""
    if len(errors := tables["finetune"].query("status == 'ok'")):
        yield _errors(errors)
    if len(tables["ridge_layers"]):
        yield _layers(tables["ridge_layers"])
    if len(tables["learning_curves"]):
        yield _curves(tables["learning_curves"])


def _errors(table: pd.DataFrame) -> Drawing:
    panels = Panels(table, height=1.4 + 0.35 * min(10, table.held_out.nunique()))
    for axes, rows in panels:
        names = [*rows.held_out.unique(), OVERALL]
        for index, (method, marker) in enumerate(MARKERS.items()):
            if errors := rows.mse[rows.method == method].tolist():
                offset = 0.13 * (index - len(MARKERS) // 2)
                heights = [place + offset for place in range(len(names))]
                errors.append(sum(errors) / len(errors))
                label = method.replace("_", " ")
                axes.plot(errors, heights, marker, color=colour(index), label=label)
        for place in range(1, len(names)):
            axes.axhline(place - 0.5, color=GREY, lw=0.3)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    caption = "Error on each held-out fold. Layer, penalty and epoch were chosen without it."
    return Drawing("finetune", "finetune", caption, panels.finish("Mean squared error", "Held out"))


def _layers(table: pd.DataFrame) -> Drawing:
    panels = Panels(table)
    for axes, rows in panels:
        axes.plot(rows.layer, rows.inner_mse, "o-", color=colour(1), label="training folds")
        axes.plot(rows.layer, rows.mse, "o-", color=colour(2), label="held out")
    caption = "The ridge probe at each layer. Only the training folds choose the layer."
    figure = panels.finish("Layer", "Mean squared error", integer_x=True)
    return Drawing("ridge_layers", "ridge_layers", caption, figure)


def _curves(table: pd.DataFrame) -> Drawing:
    titles = table.held_out.map(lambda name: f"without {name}" if name else "all texts")
    table = table.assign(study=table.model + " · " + table.dataset + "\n" + titles)
    panels = Panels(table, ("study",), height=2.3)
    for axes, rows in panels:
        for index, (column, label) in enumerate(CURVES.items()):
            axes.plot(rows.epoch, rows[column], "o-", color=colour(index), label=label)
        axes.axvline(rows.epoch[rows.chosen].iloc[0], color=GREY, ls=":", label="chosen")
        axes.set_ylim(0, None)
    caption = (
        "Learning curves of LoRA. Epoch 0 is the frozen model with a ridge head. Training texts "
        "that were set aside choose the epoch."
    )
    figure = panels.finish("Epoch", "Mean squared error", integer_x=True)
    return Drawing("learning_curves", "learning_curves", caption, figure)
