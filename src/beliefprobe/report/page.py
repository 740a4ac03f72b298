"""The self-contained page. Every value is escaped, so text from users and models stays text."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from types import ModuleType
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from beliefprobe.report.claims.judge import applies, by_study

PACKAGES = ["beliefprobe", "torch", "transformers", "scikit-learn", "numpy", "snakemake"]


def render(
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, Any],
    sections: Sequence[tuple[Sequence[str], ModuleType]],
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
    for model, dataset, own in by_study(tables):
        present = [section for names, section in sections if applies(own, names)]
        answers = [answer for section in present for answer in section.findings(own, probes)]
        shown = {
            title: own[name].drop(columns=["model", "dataset"])
            for section in present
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
