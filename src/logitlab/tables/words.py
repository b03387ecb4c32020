"""Columns of words, and which spellings stand for the same value."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints, mixed

# Two spellings are both in earnest when the rarer has this many rows, and this share of the two.
EARNEST_ROWS, EARNEST_SHARE = 5, 0.02
# What fewer rows than this share may be someone's own, and stays out of Git.
FEWEST_SHARING = 5
ANSWERS = {"y", "n", "t", "f", "m", "w", "no", "ok", "ja", "si", "na"}
TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Words:
    """A column of words, as codes into its spellings. The spelling "" is a missing value."""

    codes: Ints
    spellings: Sequence[str]

    @staticmethod
    def of(strings: Iterable[str]) -> Words:
        places: dict[str, int] = {}
        codes = [places.setdefault(string, len(places)) for string in strings]
        return Words(np.array(codes, np.int32), list(places))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Words:
        return replace(self, codes=self.codes[rows])

    def compact(self) -> Words:
        """Without the spellings that no row has."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return Words(codes.astype(np.int32), [self.spellings[code] for code in used.tolist()])

    def strings(self) -> list[str]:
        return [self.spellings[code] for code in self.codes.tolist()]

    def missing(self) -> Bools:
        is_blank: Bools = np.array([not spelling for spelling in self.spellings], bool)
        return is_blank[self.codes]

    def index_in(self, levels: Levels) -> Ints:
        """Each row's place among `levels`, or −1."""
        return np.array(list(map(levels.place, self.spellings)), np.intp)[self.codes]

    def counts(self) -> dict[str, int]:
        """The rows of each spelling that occurs."""
        rows: dict[str, int] = defaultdict(int)
        totals = np.bincount(self.codes)
        for code in totals.nonzero()[0].tolist():
            rows[self.spellings[code]] += int(totals[code])
        return dict(rows)


Frame = dict[str, Floats | Words]


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def key(name: str) -> str:
    """One spelling for `Yes`, `yes ` and `YES`, and for an accent composed or not."""
    return " ".join(unicodedata.normalize("NFKD", name).lower().split())


def level_key(spelling: str, exact: bool = False) -> str:
    """Also one for `2` and `2.0`. An `exact` column merges only what looks the same."""
    return tidy(spelling) if exact else _without_zeros(key(spelling))


def _without_zeros(spelling: str) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", spelling) if spelling.endswith("0") else spelling


def amount(spelling: str) -> float | None:
    """The number that a level spells, if any."""
    plain = re.sub(r"[$€£¥₹]|(?<=\d),(?=\d{3}\b)", "", spelling)
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?%?", plain):
        return TRUTH.get(spelling.lower())
    value = float(plain.removesuffix("%")) / (100 if plain.endswith("%") else 1)
    return value if abs(value) < 2**53 else None  # longer codes would collide


class Levels:
    """Finds a spelling among a category's levels."""

    def __init__(self, names: Sequence[str], exact: bool = False) -> None:
        self._exact = exact
        places = list(enumerate(names))[::-1]
        self._by_name = {name: at for at, name in places}
        self._by_key = {level_key(name, exact): at for at, name in places}
        # Spreadsheets and pandas make 2134 of 02134, 2.0 of 2, and 1 of True.
        self._by_amount = {
            value: at
            for at, name in sorted(places, key=lambda place: -len(place[1]))
            if (value := amount(name)) is not None and (not exact or value.is_integer())
        }

    def place(self, spelling: str) -> int:
        if (at := self._by_name.get(spelling)) is None:
            at = self._by_key.get(level_key(spelling, self._exact))
        if at is None and self._by_amount and (value := amount(spelling)) is not None:
            at = self._by_amount.get(value)
        return -1 if at is None else at


def spellings_by_level(counts: Mapping[str, int], exact: bool) -> dict[str, list[str]]:
    """Each value under its commonest spelling, with all its spellings, the commonest first."""
    by_key = defaultdict(list)
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        by_key[level_key(spelling, exact)].append(spelling)
    return {
        tidy(same[0]) if exact else _without_zeros(tidy(same[0])): same for same in by_key.values()
    }


def merged(counts: Mapping[str, int], exact: bool = False) -> dict[str, int]:
    """Rows by value, the commonest first."""
    rows = {
        level: sum(counts[spelling] for spelling in spellings)
        for level, spellings in spellings_by_level(counts, exact).items()
    }
    return dict(sorted(rows.items(), key=lambda level: (-level[1], level[0])))


def spelling_matters(counts: Mapping[str, int]) -> bool:
    """Whether spellings that would merge are evidently different values: `AA`, `Aa` and `aa`, or
    the codes `345.1` and `345.10`."""
    return _zeros_matter(counts) or _case_matters(counts)


def _zeros_matter(spellings: Iterable[str]) -> bool:
    """Whether two codes spell one number. `2` and `2.0` are what a spreadsheet makes of one."""
    by_amount = defaultdict(set)
    for spelling in spellings:
        if (value := amount(spelling)) is not None and spelling.lower() not in TRUTH:
            by_amount[value].add(key(spelling))
    return any(
        len(set(map(_without_zeros, same))) > 1 or sum("." in code for code in same) > 1
        for same in by_amount.values()
        if len(same) > 1
    )


def _case_matters(counts: Mapping[str, int]) -> bool:
    common = {spelling: rows for spelling, rows in counts.items() if rows >= EARNEST_ROWS}
    rivals = [
        earnest
        for level, same in spellings_by_level(common, False).items()
        if len(earnest := _earnest(same, counts)) > 1 and level.lower() not in ANSWERS
    ]
    if any(map(_are_deliberate, rivals)):
        return True
    short = [len(same[0]) for same in rivals if len(same[0]) <= 2]
    # `NY`, `ny`, `CA` and `ca` come from two sources, each with a habit of its own.
    is_habit = len(short) > 1 and min(short) == 2
    return bool(short) and not is_habit


def _earnest(spellings: list[str], counts: Mapping[str, int]) -> list[str]:
    least = EARNEST_SHARE * sum(counts[spelling] for spelling in spellings)
    return list({_without_zeros(tidy(name)) for name in spellings if counts[name] >= least})


def _are_deliberate(rivals: list[str]) -> bool:
    """Genotypes, and what no habit with the Shift key gives: `mW`, `aB` and `Ab`, `DCe` and `DcE`.
    `PhD` beside `phd` and `PHD` is one word."""
    mixed_case = [name for name in rivals if name not in (name.lower(), name.upper())]
    odd = [name for name in mixed_case if name not in (name.title(), name.capitalize())]
    is_genotype = re.fullmatch(r"(([a-z])\2+[ /]?)+|([a-z])/\3", rivals[0].lower())
    length = len(rivals[0])
    return bool(
        is_genotype
        or (len(odd) > 1 and length <= 8)
        or (odd and length <= 3 and (len(mixed_case) > 1 or length == 2))
    )


def in_order(names: Iterable[str]) -> list[str]:
    """Sorted as numbers if they all are, and otherwise as words."""
    amounts = {name: amount(name) for name in names}
    if None in amounts.values():
        return sorted(amounts, key=lambda name: (key(name), name))
    return sorted(amounts, key=lambda name: (amounts[name] or 0.0, name))


def hashes(values: Floats | Words, exact: bool = False) -> Hashes:
    """The same for the same value, on any machine."""
    if not isinstance(values, Words):
        return mixed(np.fmin(values + 0.0, np.inf).view(np.uint64))  # one NaN, one zero
    from pandas.util import hash_array

    keys = values.spellings if exact else list(map(level_key, values.spellings))
    return np.asarray(hash_array(np.array(keys, object), categorize=False)[values.codes])
