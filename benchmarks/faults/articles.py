"""Changes to XML articles, in lxml's trees. The text around an element stays where it was."""

import copy
import gzip
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from lxml import etree

from benchmarks.faults import ENOUGH

Element = Any


def parse(path: Path) -> Element:
    parser = etree.XMLParser(remove_comments=True, remove_pis=True)
    return etree.fromstring(gzip.decompress(path.read_bytes()), parser)


class Rules:
    """What the training articles show of each element's children."""

    def __init__(self, roots: Iterable[Element]) -> None:
        self.seen: Counter[str] = Counter()
        self.holding: dict[str, Counter[str]] = defaultdict(Counter)
        """For a parent's name and a child's, how many such parents have such a child."""
        self.repeats: set[tuple[str, str]] = set()
        for element in (element for root in roots for element in root.iter()):
            children = Counter(child.tag for child in element)
            self.seen[element.tag] += 1
            self.holding[element.tag].update(children.keys())
            self.repeats.update((element.tag, tag) for tag, n in children.items() if n > 1)

    def is_required(self, element: Element) -> bool:
        parent = element.getparent()
        is_usual = self.holding[parent.tag][element.tag] == self.seen[parent.tag] >= ENOUGH
        return is_usual and len(parent.findall(element.tag)) == 1

    def is_single(self, element: Element) -> bool:
        parent = element.getparent().tag
        is_common = self.holding[parent][element.tag] >= ENOUGH
        return is_common and (parent, element.tag) not in self.repeats

    def is_foreign(self, parent: Element, tag: str) -> bool:
        return self.seen[parent.tag] >= ENOUGH and not self.holding[parent.tag][tag]


class Planter:
    """Changes a copy of an article once. Each change says whether it found a place.

    If `strict`, the change breaks one of the rules. Otherwise it falls on any element, and may
    well leave a valid article.
    """

    def __init__(self, rules: Rules, root: Element, strict: bool, generator: random.Random) -> None:
        self.rules, self.strict, self.generator = rules, strict, generator
        self.root = copy.deepcopy(root)
        self.elements = list(self.root.iterdescendants())
        generator.shuffle(self.elements)

    def _pick(self, breaks_rule: Callable[[Element], bool]) -> Element | None:
        return next((x for x in self.elements if not self.strict or breaks_rule(x)), None)

    def missing(self) -> bool:
        """The only child of its name, which every such parent had."""
        if (element := self._pick(self.rules.is_required)) is not None:
            _detach(element)
        return element is not None

    def renamed(self) -> bool:
        """It takes the name of another element of the article, which no such parent had."""
        for element in self.elements:
            tag = self.generator.choice(self.elements).tag
            is_fault = not self.strict or self.rules.is_foreign(element.getparent(), tag)
            if tag != element.tag and is_fault:
                element.tag = tag
                return True
        return False

    def misplaced(self) -> bool:
        """It moves among the children of another element, of a name that never held it."""
        for element in self.elements:
            parent = self.generator.choice(self.elements).getparent()
            is_inside = element is parent or element in parent.iterancestors()
            is_fault = not self.strict or self.rules.is_foreign(parent, element.tag)
            if is_fault and not is_inside and parent is not element.getparent():
                _detach(element)
                parent.insert(self.generator.randint(0, len(parent)), element)
                return True
        return False

    def doubled(self) -> bool:
        """A copy goes beside a child of which no such parent had two."""
        if (element := self._pick(self.rules.is_single)) is not None:
            twin = copy.deepcopy(element)
            twin.tail = None
            element.addprevious(twin)
        return element is not None

    def dangling(self) -> bool:
        """A `rid` that named an `id` gets digits added, until it names none."""
        ids = {element.get("id") for element in self.root.iter()} - {None}
        for element in self.elements:
            if element.get("rid") in ids:
                while element.get("rid") in ids:
                    element.set("rid", element.get("rid") + str(self.generator.randrange(10)))
                return True
        return False


def _detach(element: Element) -> None:
    parent, before = element.getparent(), element.getprevious()
    if before is None:
        parent.text = (parent.text or "") + (element.tail or "")
    else:
        before.tail = (before.tail or "") + (element.tail or "")
    element.tail = None
    parent.remove(element)


_CHANGES = Planter.missing, Planter.renamed, Planter.misplaced, Planter.doubled

FAULTS: dict[str, tuple[Callable[[Planter], bool], bool]] = {
    **{f"a {change.__name__} element": (change, True) for change in _CHANGES},
    "a dangling reference": (Planter.dangling, True),
    **{f"any element {change.__name__}": (change, False) for change in _CHANGES},
}


def plant(fault: str, rules: Rules, roots: Iterable[Element]) -> list[Element]:
    """A changed copy of each article that has a place for the fault."""
    (change, strict), generator = FAULTS[fault], random.Random(0)
    planters = (Planter(rules, root, strict, generator) for root in roots)
    return [planter.root for planter in planters if change(planter)]
