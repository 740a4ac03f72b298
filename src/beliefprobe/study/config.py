"""The whole config: the shared keys, and one key for each experiment that has settings."""

import importlib
import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import Field, ValidationError, create_model

from beliefprobe.config.study import BaseStudy, describe_error
from beliefprobe.core.errors import InputError
from beliefprobe.experiments import EXPERIMENTS
from beliefprobe.pipeline.experiment import Experiment

KNOWN: list[Experiment] = [
    importlib.import_module(f"beliefprobe.experiments.{name}.plan").EXPERIMENT
    for name in EXPERIMENTS
]


def _experiment_keys() -> dict[str, Any]:
    keys = {}
    for experiment in KNOWN:
        if settings := experiment.settings:
            description = (inspect.getdoc(settings) or "").partition("\n\n")[0]
            keys[experiment.name] = (settings, Field(settings(), description=description))
    return keys


Study: type[BaseStudy] = create_model("Study", __base__=BaseStudy, **_experiment_keys())


def read_study(config: Mapping[str, Any]) -> BaseStudy:
    """Validates a config. A mistake in it gives one message, which names the key."""
    known = {
        "experiments": [experiment.name for experiment in KNOWN if not experiment.always],
        "methods": {method for experiment in KNOWN for method in experiment.methods},
    }
    try:
        return Study.model_validate(dict(config), context=known)
    except ValidationError as error:
        raise InputError("In the config, " + describe_error(error.errors()[0], config)) from None
