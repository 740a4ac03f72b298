"""Records from a data set on the Hugging Face hub."""

from collections.abc import Iterator
from itertools import islice

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.data.records import Record
from beliefprobe.errors import InputError, suggest

LEAST_SCAN = 10_000
SCAN_PER_ROW = 3


def records_to_scan(settings: DatasetSettings) -> int | None:
    """How many of the first records are read; None is all of them."""
    if settings.scan or not settings.limit:
        return settings.scan
    least = (settings.entry and settings.entry.scan) or LEAST_SCAN
    return max(least, SCAN_PER_ROW * settings.limit)


def read_hub(settings: DatasetSettings) -> Iterator[Record]:
    import datasets

    source, scan = settings.hub_source, records_to_scan(settings)
    name, split = source["hub"], source.get("split")
    try:
        # A stream fetches only what is read; a whole set goes to the cache, which works offline.
        loaded = datasets.load_dataset(
            name,
            source.get("config"),
            split=split,
            revision=source.get("revision"),
            streaming=scan is not None,
        )
        if split is None:
            if len(loaded) > 1:
                raise InputError(f"'{name}' has several splits: set `split`. {suggest('', loaded)}")
            split, loaded = next(iter(loaded.items()))
        for number, cells in enumerate(islice(loaded, scan), 1):
            yield Record(f"{name}, split '{split}', record {number}", cells)
    except InputError:
        raise
    except Exception as error:
        # datasets passes on the errors of its HTTP client, of fsspec and of Arrow, with no
        # common base.
        reason = " ".join(str(error).split()) or type(error).__name__
        raise InputError(
            f"cannot load '{name}' from the hub ({reason}). Check `hub`, `config` and `split`; "
            "run `hf auth login` if it is gated; without a network, give a local file as `path`."
        ) from error
