"""Copies several stores into one, so that nothing is extracted again."""

import numpy as np

from beliefprobe.core.blocks import block_count
from beliefprobe.core.store import DRAFT, NAME, Store, StoreWriter, seal
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.specs import CombineSpec

RESULTS_VERSION = 1


def run(job: Job, spec: CombineSpec) -> None:
    stores = [Store(member / NAME) for member in spec.stores]
    positions = [
        name for name in stores[0].positions if all(name in store.positions for store in stores)
    ]
    arrays = [[store.array(position) for store in stores] for position in positions]
    *starts, rows = np.cumsum([0, *(array.shape[1] for array in arrays[0])]).tolist()
    writer = StoreWriter(
        job.folder / DRAFT, positions, stores[0].layers, rows, arrays[0][0].shape[2]
    )
    for block in range(block_count(rows)):
        if not writer.has(block):
            first, stop = block * writer.block_rows, (block + 1) * writer.block_rows
            spans = [slice(max(first - start, 0), max(stop - start, 0)) for start in starts]
            pieces = [
                np.concatenate(
                    [array[:, span] for array, span in zip(members, spans, strict=True)], 1
                )
                for members in arrays
            ]
            writer.write(block, np.stack(pieces))
    seal(job.folder / DRAFT, job.folder / NAME)
