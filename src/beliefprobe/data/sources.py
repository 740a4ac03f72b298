"""A data set's records, numbered, reshaped by its preset and checked for the columns it names."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.data.arithmetic import problems
from beliefprobe.data.files import read_file
from beliefprobe.data.hub import read_hub
from beliefprobe.data.records import Record, TooDeep, as_text, keyword
from beliefprobe.data.reshape import RESHAPERS

SYNTHETIC_COUNT = 300
HUB_RECORDS_CHECKED = 100
# The pool is larger than `limit`, since whole groups have to be fitted into that.
MIN_POOL, POOL_PER_ROW = 10_000, 3

Reshaped = tuple[int, list[tuple[str, Record]]]
"""A record's number, and the rows that it gives."""


def read_records(
    settings: DatasetSettings, named: dict[str, str], seed: int
) -> Iterator[tuple[str, Record]]:
    """Yields each row's id and record.

    `named` maps each column needed to the setting that names it.
    """
    number = 0
    for where, records in _sources(settings, named, seed):
        checked = len(records) if isinstance(records, list) else HUB_RECORDS_CHECKED
        # Skipped records are counted too, so that an id is a place in the source.
        reshaped = (
            (at, _reshape(record, settings)) for at, record in enumerate(records, number + 1)
        )
        kept: Iterable[Reshaped] = ((at, rows) for at, rows in reshaped if rows)
        head = list(islice(kept, checked))
        _check_columns([rows[0][1] for _, rows in head], where, named, settings)
        kept = chain(head, kept)
        if settings.hub_source and settings.limit:
            kept = _pool(kept, settings, settings.limit, seed)
        for at, (suffix, record) in ((at, row) for at, rows in kept for row in rows):
            column = settings.columns.id
            name = record.text(column).strip() if column else str(at)
            if not name:
                raise record.fault(f"the id '{column}' is empty. Fill it in, or drop `id`.")
            yield name + suffix, record
        number += checked


def _pool(
    records: Iterable[Reshaped], settings: DatasetSettings, limit: int, seed: int
) -> list[Reshaped]:
    """A seeded sample of a whole stream for `limit` to draw from, held in bounded memory.

    These are the records with the least hashes. A group shares one hash, so it stays whole.
    """
    size = max((settings.entry and settings.entry.min_pool) or MIN_POOL, POOL_PER_ROW * limit)
    roles = settings.roles
    asked = [roles[role] for role in ("context", "prompt", "messages") if role in roles]

    def rank(reshaped: Reshaped) -> tuple[bytes, bytes]:
        number, [(_, record), *_] = reshaped
        group = keyword(record.text(roles["group"])) if "group" in roles else ""
        texts = [as_text(record.get(column)) for column in asked]
        return _hash(seed, group or texts), _hash(seed, number)

    pool = heapq.nsmallest(size + 1, records, key=rank)
    if len(pool) > size:
        cut_group = rank(pool[-1])[0]
        pool = [reshaped for reshaped in pool if rank(reshaped)[0] != cut_group] or pool
    return sorted(pool, key=lambda reshaped: reshaped[0])


def _hash(seed: int, value: object) -> bytes:
    return hashlib.sha256(ascii((seed, value)).encode()).digest()


def _sources(
    settings: DatasetSettings, columns: Iterable[str], seed: int
) -> Iterator[tuple[str, Iterable[Record]]]:
    if kind := settings.synthetic:
        made = enumerate(problems(kind, settings.limit or SYNTHETIC_COUNT, seed), 1)
        yield kind, [Record(f"{kind}, problem {number}", cells) for number, cells in made]
    elif settings.hub_source:
        yield settings.hub_source["hub"], read_hub(settings)
    for path in settings.files:
        yield str(path), read_file(path, columns, settings.sheet, settings.encoding)


def _reshape(record: Record, settings: DatasetSettings) -> list[tuple[str, Record]]:
    """The rows that a record gives, each with the suffix of its id."""
    entry = settings.entry
    if entry is None or entry.reshape is None:
        return [("", record)]
    try:
        derived = RESHAPERS[entry.reshape](record)
    except TooDeep as error:
        raise record.fault(str(error)) from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise record.fault(
            f"it lacks the layout of the preset '{settings.preset}' ({error!r}). "
            "Give the upstream file, or drop `preset` and name the `columns`."
        ) from error
    if derived is None:
        return []
    cells = record.cells | derived
    if not (settings.given_answers and settings.has_response):
        return [("", Record(record.origin, cells))]
    max_answers = None if settings.answers == "all" else 1
    return [
        (
            f"-{side}{number}",
            Record(record.origin, cells | {"given_answer": answer, "is_right": side == "right"}),
        )
        for side in ("right", "wrong")
        for number, answer in enumerate(derived[side][:max_answers], 1)
    ]


def _check_columns(
    records: list[Record], where: str, named: dict[str, str], settings: DatasetSettings
) -> None:
    """A column may be missing from some records, as a label is in a partly labelled log."""
    if not records:
        fitting = f" that fit the preset '{settings.preset}'" if settings.preset else ""
        raise InputError(f"{where} has no rows{fitting}. Check that it is the right one.")
    for column, key in named.items():
        if not any(record.has(column) for record in records):
            names = list(dict.fromkeys(name for record in records[:100] for name in record.names()))
            hint = suggest(column, names[:40])
            raise InputError(f"{where} has no column '{column}', which {key} names. {hint}")
