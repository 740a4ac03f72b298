"""Copies several stores into one, so that nothing is extracted again."""

import numpy as np

from beliefprobe.core.blocks import block_count
from beliefprobe.core.store import DRAFT, NAME, Store, StoreWriter, seal
from beliefprobe.engine.job import Job


def run(job: Job) -> None:
    stores = [Store(folder / NAME) for folder in job.inputs["stores"]]
    positions = [p for p in stores[0].positions if all(p in each.positions for each in stores)]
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
                    [each[:, span] for each, span in zip(members, spans, strict=True)], 1
                )
                for members in arrays
            ]
            writer.write(block, np.stack(pieces))
    seal(job.folder / DRAFT, job.folder / NAME)
