"""The self-contained page. Every value is escaped, so text from users and models stays text."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from types import ModuleType
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

PACKAGES = ["beliefprobe", "torch", "transformers", "scikit-learn", "numpy", "snakemake"]


def render(
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, Any],
    sections: Sequence[ModuleType],
    probes: Sequence[str],
    about: Mapping[str, Any],
) -> str:
    environment = Environment(
        loader=PackageLoader("beliefprobe.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    studies = []
    for model, dataset in tables["datasets"][["model", "dataset"]].itertuples(index=False):
        own = {
            name: table[(table.model == model) & (table.dataset == dataset)]
            for name, table in tables.items()
        }
        answers = [answer for section in sections for answer in section.findings(own, probes)]
        shown = {
            title: own[name].drop(columns=["model", "dataset"])
            for section in sections
            for title, name in section.SHOWN.items()
            if len(own[name])
        }
        studies.append({"model": model, "dataset": dataset, "tables": shown, "findings": answers})
    packages = {name: version(name) for name in PACKAGES}
    template = environment.get_template("report.html")
    return template.render(studies=studies, figures=figures, about=about, packages=packages)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 5e-4 else f"{value:.3f}"
    return str(value)
