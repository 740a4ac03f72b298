"""Every table of the geometry experiment, for one model on one data set."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.experiments.geometry.classes import alignment, pictures
from beliefprobe.experiments.geometry.depth import dimensions, phases
from beliefprobe.experiments.geometry.formation import maps
from beliefprobe.experiments.geometry.samples import Tables, no_estimate, samples_of
from beliefprobe.experiments.geometry.spaces import spaces
from beliefprobe.experiments.geometry.sweep import sweeps
from beliefprobe.experiments.geometry.traces import Traces
from beliefprobe.experiments.geometry.trajectory import trajectories
from beliefprobe.experiments.geometry.variance import spectra
from beliefprobe.pipeline.probed_data import ProbedData

WHOLE_NUMBERS = [
    *("layer", "other_layer", "k", "components", "components_90", "token", "row", "label", "n"),
    *("assessment_rank", "execution_rank"),
]


def run(job: Job) -> None:
    traces = Traces.load(job.inputs["traces"])
    for name, table in measure(*samples_of(job), traces, job.settings["depth"]):
        job.save(name, table)
        job.note(f"{name}: {', '.join(table.status.unique())}")


def measure(
    everything: ProbedData, curated: ProbedData, traces: Traces, depth: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    done: Tables = {}
    traced = curated.take(traces.places)
    steps: list[tuple[ProbedData, Callable[[], Tables], list[str]]] = [
        (curated, partial(alignment, curated), ["cka"]),
        (curated, partial(pictures, curated), ["embedding", "neighbours"]),
        (traced, partial(spectra, curated, traces), ["spectrum", "participation"]),
        (traced, partial(trajectories, curated, traces), ["trajectory", "switch"]),
        (traced, partial(maps, curated, traces), ["formation"]),
        (
            everything,
            partial(sweeps, everything),
            ["layer_sweep", "dimension_sweep", "gains", "direction_similarity"],
        ),
        (everything, partial(spaces, everything), ["mean_difference", "curvature"]),
        (everything, partial(dimensions, everything), ["intrinsic_dimension"]),
        (everything, partial(phases, done, depth), ["phases"]),
    ]
    for data, step, names in steps:
        status = data.split.status
        done |= step() if status == "ok" else no_estimate(status, *names)
        yield from ((name, _tidy(done[name], data.subset)) for name in names)


def _tidy(table: pd.DataFrame, subset: str) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    status = table.pop("status") if "status" in table else "ok"
    table.insert(0, "subset", subset)
    # Rows without figures would otherwise turn these into decimals.
    return table.astype({name: "Int64" for name in WHOLE_NUMBERS if name in table}).assign(
        status=status
    )
