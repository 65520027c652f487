"""The usual names of events, and what each one weighs."""

import re
from collections.abc import Mapping
from math import isfinite
from numbers import Real
from typing import NamedTuple

from shieldrec.errors import InputError
from shieldrec.events import BOUGHT, CANCELLED, ENGAGED, REVIEWED, VIEWED

Weights = Mapping[str, float | str]


class EventType(NamedTuple):
    name: str
    bit: int
    weight: float


# The first pattern to fit a word decides, once `_VERB` and `_NOUN` are taken off it.
_TYPES = {
    EventType("view", VIEWED, 1): "view pv visit click select open read play listen watch stream seen detail "
    "browse download install",
    EventType("like", ENGAGED, 2): "like love wish(list)? save bookmark fav(ou?rite)? collect star follow "
    "subscribe share forward comment reply question upvote thumbs?up",
    EventType("review", REVIEWED, 2): "review rate rating",
    EventType("cart", ENGAGED, 3): "cart basket bag checkout pending processing (payment|shipping)info",
    EventType("purchase", BOUGHT, 5): "purchase order buy bought transaction sale sold pay paid payment "
    "rent booking apply checkin deliver shipp fulfill complete",
    EventType("cancellation", CANCELLED, 0): "cancell? cancell?ation return refund chargeback void",
    EventType("uncart", 0, -3): "(remove|delete)d?(from)?(cart|basket|bag) cartremov(e|al)",
    EventType("dislike", 0, -2): "un(like|follow|save|bookmark|star|subscribe|fav(ou?rite)?) dislike hide "
    "removed?(from)?wishlist downvote thumbs?down notinterested",
    EventType("ignore", 0, 0): "ignore impression search log(in|out) sign(in|out|up) register scroll skip "
    "session(start|end) firstvisit userengagement (view|select)(itemlist|promotion|cart|searchresults?)",
}
_VERB = "page|item|product|detail|order|purchase|add(ed)?(to)?|begin|start|complete|place|write|submit|"
_NOUN = "item|page|product|content|order|details?|created|add(ed)?|started|completed?|placed|submitted|"
TYPES = {kind.name: kind for kind in _TYPES}


def usual_type(word: str) -> EventType | None:
    """What `word` usually means, whatever its letter case and punctuation."""
    plain = _plain(word)
    for verb, noun in (("", ""), (_VERB, _NOUN)):
        for kind, names in _TYPES.items():
            if re.fullmatch(f"({verb})({names.replace(' ', '|')})(s|e?d|red)?({noun})", plain):
                return kind
    return None


class EventTypes:
    """The usual types under the caller's `weights`, which map a word to its weight or to a usual type.

    The weight of a type's own name, such as "purchase", holds for its other words too. A cancellation weighs
    as much as the heaviest purchase, and "uncart" as a cart, but negative.
    """

    def __init__(self, weights: Weights | None) -> None:
        if not isinstance(weights, Mapping | None):
            raise InputError(f"weights is {weights!r}: give a mapping, such as {{'view': 1, 'purchase': 5}}.")
        self.given = {_plain(str(word)): _checked(word, one) for word, one in (weights or {}).items()}
        numbers = {word: one for word, one in self.given.items() if not isinstance(one, str)}
        purchases = [one for word, one in numbers.items() if usual_type(word) == TYPES["purchase"]]
        self.weights = {name: kind.weight for name, kind in TYPES.items()} | numbers
        undone = {"cancellation": max(purchases, default=self.weights["purchase"])}
        undone["uncart"] = self.weights["cart"]
        self.weights |= {name: -weight for name, weight in undone.items()} | numbers

    def of(self, word: str) -> EventType | None:
        """None for a word that is neither usual nor given. One that is only given a weight counts as a view,
        or above a view's weight as a like."""
        given = self.given.get(_plain(word))
        kind = usual_type(given if isinstance(given, str) else word)
        if isinstance(given, float):
            return (kind or TYPES["like" if given > self.weights["view"] else "view"])._replace(weight=given)
        return kind and self.usual(kind.name)

    def usual(self, name: str) -> EventType:
        return TYPES[name]._replace(weight=self.weights[name])


def _plain(word: str) -> str:
    return re.sub(r"[\W_]", "", word[:100].lower()) or word


def _checked(word: str, weight: object) -> float | str:
    if isinstance(weight, Real) and isfinite(weight):
        return float(weight)
    if isinstance(weight, str) and usual_type(weight):
        return weight
    raise InputError(f"The weight of {word!r} is {weight!r}: give a number, or one of {', '.join(TYPES)}.")
