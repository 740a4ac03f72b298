"""The specs of the baselines' jobs."""

from typing import Any

from beliefprobe.engine.spec import Artifact, Fields, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.baselines.tables import BASELINES, FEW_LABELS, PARAPHRASES, SAE
from beliefprobe.pipeline.specs import DecodingFields, GradingSpec, ModelSpec, ProbedInputs
from beliefprobe.pipeline.tables import SUMMARY


class SamplingFields(Fields):
    """The further answers that semantic entropy needs."""

    max_rows: int
    answers_per_problem: int
    decoding: DecodingFields


class ParaphraseFields(Fields):
    """The given answers that are paraphrased, and how."""

    max_answers: int
    templates: list[str]
    max_rows: int
    """The size of the baselines' sample of rows, whose first answers these are."""
    table: Artifact
    probed: ProbedInputs


class EntailmentModel(Fields):
    """The files of a natural language inference model."""

    folder: str
    content: str | None
    """The fingerprint of a user's folder. A hub model's folder is named after its commit."""


class SaeEncoding(Fields):
    """How a sparse autoencoder encodes a state, under the names of SAELens' `cfg.json`."""

    architecture: str
    k: int | None
    normalize_activations: str
    apply_b_dec_to_input: bool
    rescale_acts_by_decoder_norm: bool


class SaeCheckpoint(Fields):
    """A sparse autoencoder that has been checked against its model."""

    encoding: SaeEncoding
    layer: int
    weights_file: str
    content: str
    """The fingerprint of its folder."""


class CollectOutputsSpec(ModelSpec):
    """All that the baselines need from the model on one data set."""

    rule = "collect_outputs"

    template_kwargs: dict[str, Any]
    raw: bool
    """Whether prompts follow the user's `template`, and not the chat template."""
    max_confidence_rows: int
    seed: int
    examples: Artifact
    sampling: SamplingFields | None
    paraphrasing: ParaphraseFields | None


class SemanticEntropySpec(GradingSpec):
    """The entropy of each problem's sampled answers."""

    rule = "semantic_entropy"

    nli: EntailmentModel | None
    examples: Artifact
    outputs: Artifact


class BaselinesSpec(Spec):
    """The comparisons of the probe with its baselines on one data set."""

    rule = "baselines"

    primary: str
    max_rows: int
    seed: int
    label_counts: list[int]
    draws: int
    paraphrase_templates: list[str]
    """Empty where no answer is paraphrased."""
    probed: ProbedInputs
    outputs: dict[str, Artifact]
    """Like `entropies`, by the prefix of their rows' ids, which only a combined data set has."""
    entropies: dict[str, Artifact]

    def tables(self) -> list[Table]:
        tables = [BASELINES, FEW_LABELS]
        if self.outputs:
            tables.append(SUMMARY)
        if self.paraphrase_templates:
            tables.append(PARAPHRASES)
        return tables


class SaeSpec(Spec):
    """The check of a sparse autoencoder's single features on one data set."""

    rule = "sae"

    checkpoint: SaeCheckpoint
    primary: str
    max_rows: int
    seed: int
    examples: Artifact
    store: Artifact

    def tables(self) -> list[Table]:
        return [SAE]
