"""The specs of the transfer experiment's jobs."""

from beliefprobe.engine.spec import Fields, Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.transfer import tables
from beliefprobe.pipeline.specs import ProbedInputs


class ProbedDataset(Fields):
    """A data set that takes part, and the position at which it is read."""

    name: str
    position: str
    probed: ProbedInputs


class ProbedModel(Fields):
    """A model that takes part, and its size."""

    name: str
    parameters: int
    layers: int
    probed: ProbedInputs


class TransferSpec(Spec):
    """Transfer between one model's data sets."""

    rule = "transfer"

    answers: str
    """`own` or `given`."""
    pairs: list[tuple[str, str]]
    max_rows: int
    seed: int
    datasets: list[ProbedDataset]

    def tables(self) -> list[Table]:
        return [tables.TRANSFER, tables.TRANSFER_DIFFERENCES]


class GenerationGapSpec(Spec):
    """A probe on given answers, beside one on the model's own."""

    rule = "generation_gap"

    given_name: str
    max_rows: int
    seed: int
    own: ProbedInputs
    given: ProbedInputs

    def tables(self) -> list[Table]:
        return [tables.GENERATION_GAP]


class ModelTransferSpec(Spec):
    """Transfer between the models that read one data set."""

    rule = "model_transfer"

    primary: str
    probe: str
    max_rows: int
    seed: int
    models: list[ProbedModel]

    def tables(self) -> list[Table]:
        return [tables.MODEL_TRANSFER, tables.MODEL_TRANSFER_DIFFERENCES, tables.SCALING]
