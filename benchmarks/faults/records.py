"""Changes to JSON records. An object is held as a list of members, so that a key can repeat."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from benchmarks.faults import ENOUGH, misspelt

Path = tuple[str, ...]
"""Keys from the root, with `ITEM` for any index of an array and `ENTRY` for any key of a map."""
ITEM, ENTRY = "[]", "*"

FEW_VALUES = 20
_SCALARS = {"string": "text", "number": 7, "boolean": True, "null": None}


class Members(list):
    """A JSON object, as a list of [key, value]."""

    def keys(self) -> list[str]:
        return [key for key, _ in self]


def parse(line: str) -> Any:
    return json.loads(line, object_pairs_hook=lambda pairs: Members(map(list, pairs)))


def spell(value: Any) -> str:
    if isinstance(value, Members):
        return "{" + ",".join(f"{json.dumps(key)}:{spell(item)}" for key, item in value) + "}"
    return "[" + ",".join(map(spell, value)) + "]" if isinstance(value, list) else json.dumps(value)


def _type(value: Any) -> str:
    names = {Members: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    return names.get(type(value), "number")


class Rules:
    """What the training records show at each path."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.types: dict[Path, Counter[str]] = defaultdict(Counter)
        self.keys: dict[Path, Counter[str]] = defaultdict(Counter)
        self.sizes: dict[Path, set[int]] = defaultdict(set)
        self.categories: dict[Path, set[str]] = {}
        """The values of each field of few strings, of which none is in one record alone."""
        self.maps: set[Path] = set()
        """Objects with at least five keys that were seen once, being a quarter of their keys."""
        pending = [((), [(number, parse(line)) for number, line in enumerate(lines)])]
        while pending:
            path, found = pending.pop()
            self._count(path, found)
            below = defaultdict(list)
            for number, value in found:
                for step, holder, index in self.children(path, value):
                    below[step].append((number, holder[index]))
            pending += below.items()

    def _count(self, path: Path, found: list[tuple[int, Any]]) -> None:
        self.types[path].update(_type(value) for _, value in found)
        for _, value in found:
            if isinstance(value, Members):
                self.keys[path].update(value.keys())
                self.sizes[path].add(len(value))
        once = list(self.keys[path].values()).count(1)
        if once >= max(5, len(self.keys[path]) / 4):
            self.maps.add(path)
        strings = Counter(text for _, text in {x for x in found if isinstance(x[1], str)})
        is_few = 0 < len(strings) <= FEW_VALUES and min(strings.values()) > 1
        if is_few and self.types[path]["string"] >= ENOUGH:
            self.categories[path] = set(strings)

    def children(self, path: Path, value: Any) -> Iterator[tuple[Path, list, int]]:
        """The path of each value directly in this one, and the list and index that hold it."""
        if isinstance(value, Members):
            for member in value:
                yield (*path, ENTRY if self.is_entry(path, member[0]) else member[0]), member, 1
        elif isinstance(value, list):
            yield from (((*path, ITEM), value, index) for index in range(len(value)))

    def is_entry(self, path: Path, key: str) -> bool:
        """Whether the key is data. A map may also have a fixed key, which nearly all hold."""
        return path in self.maps and self.keys[path][key] < 0.9 * self.types[path]["object"]

    def is_required(self, path: Path, key: str) -> bool:
        return self.keys[path][key] == self.types[path]["object"] >= ENOUGH

    def is_record(self, path: Path) -> bool:
        return path not in self.maps and self.types[path]["object"] >= ENOUGH

    def is_closed(self, path: Path) -> bool:
        """Whether no key was seen just once, so that a new one is not to be expected."""
        return self.is_record(path) and 1 not in self.keys[path].values()


class _Site(NamedTuple):
    """A value of the record."""

    path: Path
    holder: list
    index: int
    parent: Any

    @property
    def value(self) -> Any:
        return self.holder[self.index]


class Planter:
    """Changes one record once, at a random place among those where the rules allow it.

    Each change gives the path that it touched, or None if the record has no such place.
    """

    def __init__(self, rules: Rules, line: str, generator: random.Random) -> None:
        self.rules, self.generator, self.record = rules, generator, parse(line)
        self.sites = [_Site((), [self.record], 0, None)]
        for site in self.sites:
            self.sites += (_Site(*x, site.value) for x in rules.children(site.path, site.value))
        self.objects = [site for site in self.sites if isinstance(site.value, Members)]
        self.members = [
            site
            for site in self.sites
            if isinstance(site.parent, Members) and site.path[-1] != ENTRY
        ]

    def _pick(self, sites: list[_Site], allows: Callable[[_Site], object]) -> _Site | None:
        return next(filter(allows, self.generator.sample(sites, len(sites))), None)

    def _is_required(self, site: _Site) -> bool:
        return self.rules.is_required(site.path[:-1], site.path[-1])

    def _insert(self, members: Members, member: list) -> None:
        members.insert(self.generator.randint(0, len(members)), member)

    def missing_key(self) -> Path | None:
        if site := self._pick(self.members, self._is_required):
            site.parent.remove(site.holder)
        return site and site.path

    def misspelt_key(self) -> Path | None:
        """The key is required, or its object is closed."""
        closed = self.rules.is_closed
        if site := self._pick(self.members, lambda s: self._is_required(s) or closed(s.path[:-1])):
            taken = {*self.rules.keys[site.path[:-1]], *site.parent.keys()}
            site.holder[0] = misspelt(site.holder[0], taken, self.generator)
        return site and site.path

    def misplaced_key(self) -> Path | None:
        """It moves to an object that never has it. It is required, or that object is closed."""

        def target(site: _Site) -> _Site | None:
            return self._pick(
                self.objects,
                lambda other: (
                    other.path[: len(site.path)] != site.path
                    and self.rules.is_record(other.path)
                    and site.path[-1] not in {*self.rules.keys[other.path], *other.value.keys()}
                    and (self._is_required(site) or self.rules.is_closed(other.path))
                ),
            )

        if site := self._pick(self.members, target):
            self._insert(target(site).value, site.holder)
            site.parent.remove(site.holder)
        return site and site.path

    def repeated_key(self) -> Path | None:
        if site := self._pick(self.members, lambda s: self.rules.is_record(s.path[:-1])):
            self._insert(site.parent, site.holder)
        return site and site.path

    def wrong_type(self) -> Path | None:
        """Where all values had one type, a scalar of another."""

        def has_one_type(site: _Site) -> bool:
            types = self.rules.types[site.path]
            return site.path[-1] != ENTRY and types[_type(site.value)] == types.total() >= ENOUGH

        if site := self._pick(self.sites[1:], has_one_type):
            others = [value for name, value in _SCALARS.items() if name != _type(site.value)]
            site.holder[site.index] = self.generator.choice(others)
        return site and site.path

    def unknown_category(self) -> Path | None:
        def is_category(site: _Site) -> bool:
            is_known = site.path in self.rules.categories and isinstance(site.value, str)
            return is_known and site.path[-1] != ENTRY

        if site := self._pick(self.sites[1:], is_category):
            known = self.rules.categories[site.path]
            site.holder[site.index] = misspelt(site.value, known, self.generator)
        return site and site.path

    def reordered_keys(self) -> Path:
        for site in self.objects:
            self.generator.shuffle(site.value)
        return ()

    def new_entry(self) -> Path | None:
        """In a map whose size varies, a copy of an entry under a key that was never seen."""

        def can_grow(site: _Site) -> bool:
            return site.path[-1] == ENTRY and len(self.rules.sizes[site.path[:-1]]) > 1

        if site := self._pick(self.sites[1:], can_grow):
            taken = {*self.rules.keys[site.path[:-1]], *site.parent.keys()}
            self._insert(site.parent, [misspelt(site.holder[0], taken, self.generator), site.value])
        return site and site.path


Change = Callable[[Planter], Path | None]

FAULTS: dict[str, Change] = {
    "a missing key": Planter.missing_key,
    "a misspelt key": Planter.misspelt_key,
    "a misplaced key": Planter.misplaced_key,
    "a repeated key": Planter.repeated_key,
    "a wrong type": Planter.wrong_type,
    "an unknown category": Planter.unknown_category,
}


class Planted(NamedTuple):
    original: int
    """The index of the record that was changed."""
    path: str
    line: str


def plant(change: Change, rules: Rules, lines: Sequence[str], tries: int) -> list[Planted]:
    """Changed copies of the records, which are taken in turn, and again if they are few."""
    generator, planted = random.Random(0), []
    for turn in range(tries):
        planter = Planter(rules, lines[turn % len(lines)], generator)
        if (path := change(planter)) is not None:
            planted.append(Planted(turn % len(lines), "/" + "/".join(path), spell(planter.record)))
    return planted
