"""Figures of the geometry experiment. Each shows its null."""

from collections.abc import Iterator

from beliefprobe.experiments.geometry import figures_classes as geometry_classes
from beliefprobe.experiments.geometry import figures_manifold as geometry_manifold
from beliefprobe.experiments.geometry import figures_traces as geometry_traces
from beliefprobe.report.figures.style import Drawing, Tables


def draw(tables: Tables) -> Iterator[Drawing]:
    for module in (geometry_manifold, geometry_classes, geometry_traces):
        for name, (source, make) in module.FIGURES.items():
            if "status" in tables[source] and len(table := tables[source].query("status == 'ok'")):
                # Plotting needs plain numbers, and none is missing where the status is ok.
                whole = [c for c in table.select_dtypes("Int64") if table[c].notna().all()]
                figure, caption = make(table.astype(dict.fromkeys(whole, int)), tables)
                yield Drawing(name, source, caption, figure)
