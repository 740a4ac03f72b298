"""The specs of erasure's own jobs. Its arms are answered, graded and compared by steering's."""

from beliefprobe.engine.spec import Spec
from beliefprobe.engine.tables import Table
from beliefprobe.experiments.erasure.tables import ERASURE
from beliefprobe.experiments.steering.settings import Subset
from beliefprobe.experiments.steering.specs import TrialsSpec
from beliefprobe.pipeline.specs import ProbedInputs


class EraseSpec(Spec):
    rule = "erase"

    seed: int
    subset: Subset
    position: str
    rows: int
    planted: int
    margin: float
    probed: ProbedInputs

    def tables(self) -> list[Table]:
        return [ERASURE]


class ErasureArmsSpec(TrialsSpec):
    rule = "erasure_arms"
