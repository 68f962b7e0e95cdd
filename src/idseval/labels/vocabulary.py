"""The distinct labels of one column, cleaned, with those that cannot be labels set apart."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from idseval import limits
from idseval.errors import InputError, listing, quote
from idseval.labels.spelling import (
    ClassMap,
    clean,
    is_any_attack,
    is_benign_word,
    is_unlabelled_word,
    key_of,
    named_key,
)
from idseval.named import as_tuple
from idseval.read.presets import Preset
from idseval.typedefs import Label


class Seen(NamedTuple):
    """How often a value occurs, and where first."""

    rows: float
    place: str


class LabelColumn(NamedTuple):
    """All that the label rules know of a column: what to call it, and its distinct raw values."""

    name: str
    seen: Mapping[Any, Seen]


@dataclass(frozen=True)
class Meaning:
    """What the user, or a data set's preset, says about labels."""

    benign: tuple[object, ...] = ()
    positive: object | None = None
    classes: ClassMap | None = None
    relabel: tuple[tuple[str, str], ...] = ()
    from_preset: bool = False
    flags: Mapping[Label, bool] = field(default_factory=dict)
    """Where a second column names the attacks, whether each label of the first is benign."""
    may_lack_attacks: bool = False
    """Whether `positive` need not occur, as among the rows that a threshold is tuned on."""

    @classmethod
    def of(cls, benign: object = None, positive: object = None) -> "Meaning":
        """`benign` is one label or several."""
        if benign is positive is None:
            return _UNSAID
        return cls(as_tuple(benign), positive)

    @cached_property
    def named(self) -> set[Label]:
        """The keys of the labels that the options name."""
        return {named_key(label) for label in (*self.benign, self.positive) if label is not None}

    def read(self, raw: object, place: str) -> Label | None:
        """The label in a cell; None if it is missing."""
        if isinstance(raw, tuple):
            return _categorised(raw[0], raw[1], place, self)
        return _read_label(raw, place, self, self.named)

    def under(self, preset: Preset | None) -> "Meaning":
        """With what a recognised data set adds."""
        return replace(self, relabel=preset.relabel, from_preset=True) if preset else self

    def declared(self, labels: Collection[object]) -> set[Label]:
        """The keys of labels named in an option, after any mapping to classes."""
        categories = self.classes.category if self.classes else {}
        return {key_of(categories.get(key, key)) for key in map(named_key, labels)}


_UNSAID = Meaning()


def not_a_label(place: str, value: object) -> InputError:
    return InputError(f"{place}: {quote(value)} is a fraction, not a label. {limits.SCORES_HINT}")


@dataclass
class Vocabulary:
    """`key` maps each raw value to its label's key, or to None where it is missing or unreadable."""

    column: str
    key: dict[Any, Label | None] = field(default_factory=dict)
    spelling: dict[Label, Label] = field(default_factory=dict)
    rows: dict[Label, float] = field(default_factory=dict)
    place: dict[Label, str] = field(default_factory=dict)
    unlabelled: set[Label] = field(default_factory=set)

    @property
    def keys(self) -> set[Label]:
        return self.spelling.keys() - self.unlabelled

    @classmethod
    def of(cls, labels: LabelColumn, meaning: Meaning, truth: "Vocabulary | None" = None) -> "Vocabulary":
        """Clean a column's values. For a detector's column, `truth` is the truth's vocabulary."""
        column, seen = labels
        if len(seen) > limits.CLASSES:
            raise limits.too_many_labels(column)
        declared = meaning.named
        self = cls(column)
        spellings: dict[Label, Counter[Label]] = {}
        for raw, (rows, place) in seen.items():
            label = meaning.read(raw, place)
            key = self.key[raw] = None if label is None else key_of(label)
            if label is not None and key is not None:
                spellings.setdefault(key, Counter())[label] += int(rows)
                self.rows[key] = self.rows.get(key, 0) + rows
                self.place.setdefault(key, place)
        # The most common spelling is shown, so that the order of the rows does not matter.
        self.spelling = {key: min(uses, key=lambda s: (-uses[s], str(s))) for key, uses in spellings.items()}
        self.unlabelled = set(filter(is_unlabelled_word, self.spelling)) - declared
        vouched = declared | (truth.keys if truth else set()) | set(meaning.classes.category if meaning.classes else ())
        self._forget(self._strays(is_truth=truth is None) - vouched)
        if meaning.classes:
            self._map_to_classes(meaning.classes, declared)
        return self

    def _strays(self, *, is_truth: bool) -> set[Label]:
        """Words among numbers, or numbers among names: damaged cells, which must not become attacks."""
        numbers = {key for key in self.keys if isinstance(key, int)}
        names = {key for key in self.keys - numbers if not is_benign_word(key) and not is_any_attack(key)}
        if not numbers or not names or (numbers == {0} and is_truth):  # 0 may stand for a blank category
            return set()
        mostly_numbers = sum(map(self.rows.__getitem__, numbers)) >= sum(map(self.rows.__getitem__, names))
        return names if mostly_numbers else {number for number in numbers if number != 0}

    def _forget(self, keys: set[Label]) -> None:
        self.key = {raw: None if key in keys else key for raw, key in self.key.items()}
        self.spelling = {key: label for key, label in self.spelling.items() if key not in keys}

    def _map_to_classes(self, classes: ClassMap, declared: set[Label]) -> None:
        if self.keys <= {0, 1} and not self.keys <= classes.category.keys():
            return  # flags name no attack
        unmapped = [
            self.spelling[key]
            for key in self.keys - classes.category.keys() - declared
            if not (is_benign_word(key) or key == 0 or (isinstance(key, str) and is_any_attack(key)))
        ]
        if unmapped:
            raise InputError(
                f"--classes has no class for {listing(sorted(unmapped, key=str), 20)} in {self.column}. "
                "Add a line for each to the map."
            )
        label = {key: classes.category.get(key, spelling) for key, spelling in self.spelling.items()}
        self.key = {raw: None if key is None else key_of(label[key]) for raw, key in self.key.items()}
        self.place = {key_of(label[key]): self.place[key] for key in reversed(label)}
        self.spelling = {key_of(category): category for category in label.values()}
        self.unlabelled = set(filter(is_unlabelled_word, self.spelling)) - declared


def _read_label(raw: object, place: str, meaning: Meaning, declared: set[Label]) -> Label | None:
    if isinstance(raw, str):
        raw = next((label for pattern, label in meaning.relabel if re.search(pattern, raw, re.IGNORECASE)), raw)
    label = clean(raw)
    if isinstance(label, float):
        raise not_a_label(place, raw)
    if label is None and named_key(raw) in declared:
        return str(raw or "").strip()
    return label


def _categorised(raw: object, category: object, place: str, meaning: Meaning) -> Label | None:
    """A flow's label from a binary column and one that names attacks. The binary one has the last word."""
    label = _read_label(raw, place, meaning, meaning.named)
    name = _read_label(category, place, meaning, set())
    if label is None or (is_unlabelled_word(label) and key_of(label) not in meaning.named):
        return label
    says_benign = isinstance(name, str) and is_benign_word(name)
    if meaning.flags.get(key := key_of(label), key == 0 or is_benign_word(key)):
        return name if says_benign else label if is_benign_word(label) else "benign"
    if isinstance(name, str) and not (says_benign or is_unlabelled_word(name)):
        return name
    return label if isinstance(label, str) and key_of(label) not in meaning.named else "attack"
