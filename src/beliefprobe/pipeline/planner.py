"""What planning hands to each experiment: the study, and each model's run on each data set."""

from dataclasses import dataclass, field
from typing import TypeVar

from beliefprobe.config.base import Settings
from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.config.layers import choose_layers
from beliefprobe.config.study import BaseStudy
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.engine.graph import Plan
from beliefprobe.engine.machine import Machine
from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline.facts import Facts
from beliefprobe.pipeline.specs import DecodingFields, ModelFields, ProbedInputs
from beliefprobe.pipeline.workload import Workload

Kind = TypeVar("Kind", bound=Settings)


@dataclass(frozen=True)
class ModelRun:
    """One model on one data set, with what the shared jobs make of it."""

    model: str
    dataset: str
    settings: DatasetSettings
    workload: Workload
    primary: str
    generates: bool
    layers: list[int]
    """All that are stored."""
    positions: list[str]
    examples: Artifact
    store: Artifact
    prompts: Artifact | None
    """The tokenised prompts. Like `table`, None for a combined data set."""
    table: Artifact | None
    loading: ModelFields
    decoding: DecodingFields | None
    """None unless the model answers this very data set."""
    fits: dict[str, Artifact] = field(default_factory=dict)
    """By probe. Like `selections` and `controls`, only for labelled data."""
    selections: dict[str, Artifact] = field(default_factory=dict)
    controls: Artifact | None = None

    @property
    def names(self) -> list[str]:
        """The values of the wildcards `model` and `dataset`."""
        return [self.model, self.dataset]

    def path(self, name: str) -> str:
        """Returns where a file of this run is published, under `results`."""
        return "/".join([*self.names, name])

    def probed_by(self, probe: str) -> ProbedInputs:
        """Returns the rows, their states, and the layers that this probe chose."""
        selection = self.selections[probe]
        return ProbedInputs(examples=self.examples, store=self.store, selection=selection)


@dataclass(frozen=True)
class Planner:
    """The plan so far, and all that it is made from."""

    plan: Plan
    study: BaseStudy
    facts: Facts
    machine: Machine

    def settings(self, kind: type[Kind]) -> Kind:
        """Returns an experiment's part of the config, by its class."""
        return next(value for _, value in self.study if type(value) is kind)

    def probe_layers(self, model: str, probe: str | None = None) -> list[int]:
        """Returns the probe's own layers if it has any, or else the study's."""
        depth = self.facts.models[model].layers
        if probe and (layers := self.study.probes[probe].layers):
            return choose_layers(layers, depth, f"probes.{probe}.layers", model)
        return choose_layers(self.study.layers, depth, "layers", model)

    def widest_probe(self, model: str) -> str:
        """Returns the first of the probes that try the most layers, whose choices others use."""
        return max(self.study.probes, key=lambda name: len(self.probe_layers(model, name)))

    def check_dataset(self, name: str, key: str, must_generate: bool) -> None:
        """Refuses the config's `key` unless it names labelled data, or problems to answer."""
        datasets = self.study.datasets
        if name not in datasets:
            raise InputError(f"{key}: unknown data set '{name}'. {suggest(name, datasets)}")
        if datasets[name].scored:
            raise InputError(f"{key}: '{name}' has scores, and this needs right and wrong answers.")
        if must_generate and not datasets[name].generates:
            raise InputError(
                f"{key}: '{name}' is not a set of problems that the model answers itself."
            )
