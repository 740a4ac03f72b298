"""The one error that users see as a message, without a traceback."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can fix: the message names the file, row or key, and the remedy."""


class AlreadyReported(InputError):
    """A subprocess has printed the message."""


@contextmanager
def as_message(status: int = 1) -> Iterator[None]:
    """Ends the process with the message. Snakemake would print a traceback for any exception."""
    try:
        yield
    except (InputError, OSError) as error:
        if not isinstance(error, AlreadyReported):
            print(f"Error: {error}", file=sys.stderr, flush=True)
        sys.stdout.flush()
        os._exit(status)


def suggest(word: str, known: Iterable[str]) -> str:
    """Returns a sentence that offers the nearest known word, or lists them all."""
    by_lower = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_lower.values())}."
