"""Small hand-made tables for testing the rules of claims, and every experiment's claims."""

import importlib
import pkgutil

import pandas as pd

from beliefprobe import experiments

YES, NO, CONTROL, OPEN = "supported", "contradicted", "explained_by_control", "inconclusive"
EXPERIMENT_NAMES = [
    module.name for module in pkgutil.iter_modules(experiments.__path__) if module.ispkg
]


def parts(name):
    """Imports the module of this name from every experiment."""
    return [
        importlib.import_module(f"{experiments.__name__}.{experiment}.{name}")
        for experiment in EXPERIMENT_NAMES
    ]


def all_claims():
    return [claim for module in parts("claims") for claim in module.CLAIMS]


def evidence_for(claim_id, tables):
    [claim] = [claim for claim in all_claims() if claim.id == claim_id]
    return claim.judge(tables, ["logistic", "svc"])


def table(*rows, **shared):
    """Makes a table in which every float gets an interval of 0.02 on either side."""
    rows = [{"subset": "all", "status": "ok", "n": 500} | shared | row for row in rows]
    bounds = [
        {
            f"{name}_{end}": value + 0.02 * sign
            for name, value in row.items()
            for end, sign in (("low", -1), ("high", 1))
            if isinstance(value, float)
        }
        for row in rows
    ]
    return pd.DataFrame([extra | row for extra, row in zip(bounds, rows, strict=True)])


def by(column, name="value", **values):
    return [{column: key, name: value} for key, value in values.items()]
