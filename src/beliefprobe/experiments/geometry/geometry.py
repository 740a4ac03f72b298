"""Takes every measure of the geometry experiment, for one model on one data set."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.geometry import tables
from beliefprobe.experiments.geometry.classes import measure_cka, measure_embeddings
from beliefprobe.experiments.geometry.depth import measure_intrinsic_dimension, summarise_phases
from beliefprobe.experiments.geometry.formation import measure_formation
from beliefprobe.experiments.geometry.pieces import Pieces, no_estimate
from beliefprobe.experiments.geometry.samples import Samples, load_samples
from beliefprobe.experiments.geometry.spaces import measure_spaces
from beliefprobe.experiments.geometry.specs import GeometrySpec
from beliefprobe.experiments.geometry.sweep import measure_sweeps
from beliefprobe.experiments.geometry.traces import Traces
from beliefprobe.experiments.geometry.trajectory import measure_trajectories
from beliefprobe.experiments.geometry.variance import measure_spectra
from beliefprobe.pipeline.probed_data import ProbedData

WHOLE_NUMBERS = [
    *("layer", "other_layer", "k", "components", "components_90", "token", "row", "label", "n"),
    *("assessment_rank", "execution_rank"),
]


def run(job: Job, spec: GeometrySpec) -> None:
    """Saves each table as soon as it is measured."""
    traces = Traces.load(spec.traces.folder)
    for table, piece in measure_all(load_samples(spec.sample), traces, spec.depth):
        job.save_table(table, piece)
        job.note(f"{table.name}: {', '.join(piece.status.unique())}")


def measure_all(
    samples: Samples, traces: Traces, depth: int
) -> Iterator[tuple[Table, pd.DataFrame]]:
    """Yields each table with its rows, or with one row that says why its sample is too small."""
    labelled, curated = samples
    traced = curated.take(traces.places)
    done: Pieces = {}
    # The rows that a measure needs enough of, the measure, and the tables that it fills.
    measures: list[tuple[ProbedData, Callable[[], Pieces], list[Table]]] = [
        (curated, partial(measure_cka, curated), [tables.CKA]),
        (curated, partial(measure_embeddings, curated), [tables.EMBEDDING, tables.NEIGHBOURS]),
        (
            traced,
            partial(measure_spectra, curated, traces),
            [tables.SPECTRUM, tables.PARTICIPATION],
        ),
        (
            traced,
            partial(measure_trajectories, curated, traces),
            [tables.TRAJECTORY, tables.SWITCH],
        ),
        (traced, partial(measure_formation, curated, traces), [tables.FORMATION]),
        (
            labelled,
            partial(measure_sweeps, labelled),
            [tables.LAYER_SWEEP, tables.DIMENSION_SWEEP, tables.GAINS, tables.DIRECTION_SIMILARITY],
        ),
        (labelled, partial(measure_spaces, labelled), [tables.MEAN_DIFFERENCE, tables.CURVATURE]),
        (labelled, partial(measure_intrinsic_dimension, labelled), [tables.INTRINSIC_DIMENSION]),
        (labelled, partial(summarise_phases, done, depth), [tables.PHASES]),
    ]
    for data, measure, filled in measures:
        if (status := data.split.status) == "ok":
            done |= measure()
        else:
            done |= no_estimate(status, *(table.name for table in filled))
        for table in filled:
            yield table, _with_subset_and_status(done[table.name], data.subset)


def _with_subset_and_status(piece: pd.DataFrame, subset: str) -> pd.DataFrame:
    piece = piece.reset_index(drop=True).assign(subset=subset)
    if "status" not in piece:
        piece["status"] = "ok"
    # Rows without an estimate would otherwise turn these into decimals.
    return piece.astype({name: "Int64" for name in WHOLE_NUMBERS if name in piece})
