"""Records from a data set on the Hugging Face hub."""

from collections.abc import Iterator
from itertools import islice

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.data.records import Record


def read_hub(settings: DatasetSettings) -> Iterator[Record]:
    """Yields the records of one split. It streams them if `scan` or `limit` is set."""
    import datasets

    source, scan = settings.hub_source, settings.scan
    name, split = source["hub"], source.get("split")
    try:
        # A stream leaves nothing on disk; a whole set goes to the cache, which works offline.
        loaded = datasets.load_dataset(
            name,
            source.get("config"),
            split=split,
            revision=source.get("revision"),
            streaming=bool(scan or settings.limit),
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
