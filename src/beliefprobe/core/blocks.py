"""Blocks of consecutive rows: the unit of memory, of resuming and of sharing among shards."""

from math import ceil

MAX_ROWS = 256
# Blocks do not depend on the number of shards, so results do not either. Three GPUs get even work.
COUNT_MULTIPLE = 3


def block_rows(rows: int) -> int:
    """Returns the size of a block when this many rows are split. The last may be smaller."""
    blocks = COUNT_MULTIPLE * ceil(rows / (COUNT_MULTIPLE * MAX_ROWS))
    return ceil(rows / blocks)


def block_count(rows: int) -> int:
    """Returns the number of blocks that this many rows are split into."""
    return ceil(rows / block_rows(rows))


def shard_name(index: int, count: int) -> str:
    """Names a shard, such as `1of3` for index 0."""
    return f"{index + 1}of{count}"


def blocks_of(shard: str, blocks: int) -> range:
    """Returns the blocks that a shard computes. Shards take blocks in turn."""
    number, count = map(int, shard.split("of"))
    return range(number - 1, blocks, count)
