"""One shard's activations. It never sees a label, so regrading costs no model time."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from beliefprobe.core.blocks import blocks_of
from beliefprobe.core.positions import POSITIONS
from beliefprobe.core.store import DRAFT, StoreWriter
from beliefprobe.engine.job import Job
from beliefprobe.lm.capture import Text, capture
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import Layouts, layout_of
from beliefprobe.pipeline.specs import ExtractSpec

RESULTS_VERSION = 1


def run(job: Job, spec: ExtractSpec) -> None:
    texts, layers = Layouts(spec.tokens.folder), spec.layers
    positions = _positions_found(texts, spec.positions)
    lm = load_job_model(job, spec.model)
    width = lm.config.hidden_size
    writer = StoreWriter(job.folder / DRAFT, positions, layers, texts.rows, width)
    blocks = blocks_of(job.part, texts.blocks)
    pending = [block for block in blocks if not writer.has(block)]
    job.note(f"{len(pending)} of {len(blocks)} blocks to do")

    def save(block: int, states: np.ndarray) -> None:
        writer.write(block, states)
        job.note(f"Saved block {block}")

    def rows(background: ThreadPoolExecutor) -> Iterator[None]:
        saving: Future[None] = background.submit(lambda: None)
        for block in pending:
            block_texts = [Text.at(layout_of(record), positions) for record in texts.block(block)]
            states = np.empty((len(positions), len(layers), len(block_texts), width), np.float32)
            for row, found in capture(lm, block_texts, layers):
                states[:, :, row] = found
                yield
            saving.result()
            saving = background.submit(save, block, states)
        saving.result()

    with ThreadPoolExecutor(1) as background:
        for _ in job.progress(rows(background), texts.rows_in(pending)):
            pass


def _positions_found(texts: Layouts, wanted: list[str]) -> list[str]:
    """Those that at least one text has."""
    missing = set(wanted)
    for block in range(texts.blocks):
        for layout in map(layout_of, texts.block(block)):
            missing = {name for name in missing if not range(*POSITIONS[name](layout))}
    return [name for name in wanted if name not in missing]
