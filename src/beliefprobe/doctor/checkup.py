"""What to check on one machine, and the process that checks it there.

`python -m beliefprobe.doctor.checkup FILE` reads a checkup and writes its findings beside it.
"""

import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.atomic import read_json, write_json
from beliefprobe.core.gpus import GPUS_VARIABLE
from beliefprobe.doctor import folder, gpu_checks
from beliefprobe.doctor.findings import Finding, examine
from beliefprobe.graders import sandbox


class ModelToLoad(BaseModel):
    name: str
    identity: str
    dtype: str
    gpus: int
    fast_path: bool


class Checkup(BaseModel):
    work: Path
    gpus: int = 0
    gpu_memory_gb: float = 0
    models: list[ModelToLoad] = []
    xgboost_on_gpu: bool = False
    sandboxes: list[GraderSettings] | None = None
    """The study's `code` graders, or None if this machine never grades."""

    def save(self, path: Path) -> list[str]:
        """Writes the checkup, and returns the command that runs it."""
        write_json(path, self.model_dump(mode="json"))
        offline = ["HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_PROGRESS_BARS=1"]
        python = [sys.executable, "-P", "-m", __name__]
        return ["env", f"{GPUS_VARIABLE}={self.gpus}", *offline, *python, str(path.resolve())]

    def findings(self, scratch: Path) -> Iterator[Finding]:
        """Runs each check on this machine, and yields what it finds."""
        yield examine("lock", folder.check_lock, scratch)
        if self.sandboxes is not None:
            yield from examine_sandboxes(self.sandboxes)
        if self.gpus:
            driver = examine(
                "driver", gpu_checks.check_driver, self.gpus, remedy=gpu_checks.TORCH_REMEDY
            )
            yield driver
            if driver.passed:
                yield from self._examine_cards()
        for model in self.models:
            files = examine(f"model {model.name}", _check_files, self.work, model)
            yield files
            if files.passed and (not self.gpus or driver.passed):
                remedy = "Check that transformers alone can load and run this model here."
                yield examine(f"path of {model.name}", _check_path, self.work, model, remedy=remedy)

    def _examine_cards(self) -> Iterator[Finding]:
        dtypes = sorted({"float32", *(model.dtype for model in self.models)})
        for number in range(self.gpus):
            card = (number, self.gpu_memory_gb, dtypes)
            yield examine(
                f"card {number}", gpu_checks.check_card, *card, remedy=gpu_checks.TORCH_REMEDY
            )
        if self.xgboost_on_gpu:
            yield examine("xgboost", gpu_checks.check_xgboost, remedy=gpu_checks.XGBOOST_REMEDY)


def examine_sandboxes(graders: list[GraderSettings]) -> Iterator[Finding]:
    """Checks each grader's sandbox, or with none the default one, whose fault is no failure."""
    for grader in graders or [GraderSettings(name="code")]:
        finding = examine("sandbox", _check_sandbox, grader)
        if not graders and not finding.passed:
            finding = Finding("sandbox", True, f"This study needs none. Otherwise: {finding.text}")
        yield finding


def saved_findings(path: Path) -> list[Finding]:
    """Returns what the checkup saved in `path` has found so far."""
    found = _findings_file(path)
    return [Finding(**finding) for finding in read_json(found)] if found.exists() else []


def _check_sandbox(grader: GraderSettings) -> str:
    sandbox.check(grader)
    return "A program runs in it, and sees none of this machine's files."


def _check_files(work: Path, model: ModelToLoad) -> str:
    from beliefprobe.pipeline.weights import model_folder

    return f"Its files are in {model_folder(work, model.identity)}."


def _check_path(work: Path, model: ModelToLoad) -> str:
    import torch

    from beliefprobe.lm.load import load_model
    from beliefprobe.pipeline.weights import model_folder

    # The model before this one must leave the cards first.
    gc.collect()
    torch.cuda.empty_cache()
    os.environ[GPUS_VARIABLE] = str(model.gpus)
    weights = model_folder(work, model.identity)
    path = load_model(weights, model.dtype, fast_path=model.fast_path, check=True).path
    return f"It loads without the network, and takes the {path.name} path. {path.reason}"


def _findings_file(path: Path) -> Path:
    return path.with_suffix(".findings.json")


def _run(path: Path) -> None:
    checkup = Checkup.model_validate(read_json(path))
    found = []
    # Saved one by one, as a broken driver can end the process.
    for finding in checkup.findings(path.parent):
        found.append(vars(finding))
        write_json(_findings_file(path), found)


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
