"""From a label cell to 1 (correct), 0 (wrong) or None (unlabelled)."""

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.data.records import Record, keyword
from beliefprobe.errors import InputError

SYNONYMS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "y"), "yes"),
    **dict.fromkeys(("0", "0.0", "false", "f", "n"), "no"),
}


def _word(text: str) -> str:
    word = keyword(text)
    return SYNONYMS.get(word, word)


class Labels:
    def __init__(self, settings: DatasetSettings) -> None:
        self.yes_is_correct = "correct" in settings.roles
        self.column = settings.roles.get("correct") or settings.roles.get("wrong")
        own: dict[str, bool | None] = {}
        for word, meaning in settings.values.items():
            if own.setdefault(_word(word), meaning) != meaning:
                raise InputError(f"`values` gives '{word}' and a word like it opposite meanings.")
        self.meanings = {"yes": True, "no": False, "": None} | own

    def of(self, record: Record) -> int | None:
        if self.column is None:
            return None
        cell = record.text(self.column)
        if _word(cell) not in self.meanings:
            raise record.fault(
                f"unknown label '{cell[:60]}' in '{self.column}'. Use 1/0, true/false or yes/no, "
                "leave it empty, or map it to true, false or null under `values`."
            )
        is_yes = self.meanings[_word(cell)]
        return None if is_yes is None else int(is_yes == self.yes_is_correct)
