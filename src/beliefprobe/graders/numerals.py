"""Numbers as people write them: separators, currency, fractions, LaTeX and words."""

import re
from decimal import Decimal
from fractions import Fraction

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
NUMERAL = re.compile(
    r"(?P<minus>(?<![\w)%-])-)?(?<![^\W_])(?<![\d^])(?<!\d\.)"
    r"(?:(?:(?P<whole>\d+) )?(?P<top>\d+)/(?P<bottom>0*[1-9]\d*)(?![.,]?\d)"
    r"|(?P<decimal>(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<!\.)\.\d+)"
    r"(?:e[-+]?\d{1,3}(?!\d))?))"
    rf"(?: (?P<scale>{'|'.join(_SCALES)})\b)?",
    re.IGNORECASE,
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"<<[^<>]*>>", ""),  # GSM8K's calculator notes
        (r"\{,\}|,\\!\s*", ","),
        (r"(?<=\d)(?:\\,|[\u2009\u202f\xa0])(?=\d{3}(?!\d))", ","),
        (r"[\u2212\u2013]", "-"),
        (r"\\[dt]?frac\s*\{(-?\d+)\}\{(\d+)\}", r" \1/\2"),
        (r"\\[dt]?frac\s*\{([^{}]*)\}\{([^{}]*)\}", r" \1 / \2"),
        (r"\\(?:text|math)bf\{([^{}]*)\}", r"**\1**"),
        (r"\\(?:text|mathrm|mbox)\{([^{}]*)\}", r" \1"),
        (r"\\(?:times|cdot)|\xd7", " * "),
        (r"\\div|\xf7", " / "),
        (r"\\approx|\u2248", "="),
        (r"(?<=\d)\s+[*x]\s+10\^\{?(-?\d{1,3})\}?", r"e\1"),
        (r"\\?[$€£¥₹]|\\[()\[\]]|\\(?=%)", ""),
        (r"[ \t]+", " "),
    ]
]
_UNITS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
    "|fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_UNITS.split("|"))} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split("|"), start=2)
}
_SPELLED = re.compile(
    rf"\b(?:(?:{_UNITS}|{_TENS})\b(?:(?:[ -]hundred(?: and)?)?[ -](?=(?:{_UNITS}|{_TENS})\b)"
    r"|[ -]hundred\b)?)+",
    re.IGNORECASE,
)


def normalise_numbers(text: str) -> str:
    """Rewrites a text's numbers in the one notation that `NUMERAL` reads."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def words_to_digits(text: str) -> str:
    """Rewrites spelled numbers, such as `forty-two`, in digits."""
    return _SPELLED.sub(_spelled_value, text)


def _spelled_value(spelled: re.Match[str]) -> str:
    total = 0
    for word in re.findall("[a-z]+", spelled[0].lower()):
        total = total * 100 if word == "hundred" else total + _WORD_VALUES.get(word, 0)
    return str(total)


def value(numeral: re.Match[str]) -> Fraction:
    """Returns the exact value of a match of `NUMERAL`."""
    if numeral["decimal"]:
        size = _exact(numeral["decimal"].replace(",", ""))
    else:
        size = _exact(numeral["whole"] or "0") + _exact(numeral["top"]) / _exact(numeral["bottom"])
    size *= _SCALES.get((numeral["scale"] or "").lower(), 1)
    return -size if numeral["minus"] else size


def _exact(digits: str) -> Fraction:
    # Decimal takes the thousands of digits that a looping model writes; int() refuses them.
    return Fraction(Decimal(digits))
