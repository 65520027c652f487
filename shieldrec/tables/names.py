"""The usual names of columns.

Each role has tiers of names, best first. Two columns that match the same tier are ambiguous.
"""

import re
from collections.abc import Mapping

Vocabulary = Mapping[str, tuple[str, ...]]

USER = (
    "user",
    "userid uid useridx",
    "(reviewer|customer|member|account|rater|visitor|client|author|reader|buyer|person|profile)(id)?",
    "(user|reviewer|customer|profile|screen)name users",
)
ITEM = (
    "item",
    "itemid iid itemidx",
    "(movie|product|book|artist|joke|song|track|business|article|anime|game|film|recipe|video|app|beer)id "
    "asin isbn isbn1[03] sku",
    "movie product book artist joke song track business article game film recipe video "
    "(parent|variant)(asin|sku|itemid|productid) rated items",
    "title (item|movie|product|book)(title|name)",
)
TIME = (
    "timestamp",
    "unix(review)?time(stamp)? epoch ts timestamp(ms|s|utc)",
    "time datetime (rated|created|reviewed|posted)(at|on)?",
    "date when day",
    "eventtime(stamp)?",
    "(?!timezone|.*(update|candidate|release|birth))((time|date).*|.*(time|date|timestamp))",
)
LABEL = ("label", "(is)?(fake|spam|spammer|shill|shiller|attacker|fraud|bot|rumou?r)", "class groundtruth")
COUNTS = "(play|listen|view|click|purchase)(s|count) counts? quantity"
ID = ("id", *USER, "(message|node|vertex|post|root)(id)?")

RATINGS: Vocabulary = {
    "user": (*USER, "(customer|client|member)(no|number|code) userpseudoid"),
    "item": (*ITEM, "(stock|product|item|article)(no|number|code) contentid"),
    "rating": (
        "rating",
        "ratings overall stars? (star|book|user|review|movie|product|item)rating ratingvalue",
        f"(review)?score rate grade vote {COUNTS}",
        "value weight preference liked?",
        "rating(val|num|score) my(rating|score)",
    ),
    "timestamp": TIME,
}
# Columns that never say what the user thought of the item: a saved index, an id, an order, a label for fakes.
NOT_RATINGS = (
    "(unnamed0|index|level0|.*id|rank|pos(ition)?|seq(uence)?|split|fold|campaign|attack|flagged|filtered)? "
    + LABEL[1]
)
# Nor do words under these names.
CONTEXT = (
    ".*(country|region|city|store|shop|zone|lang|locale|currency|device|platform|browser|agent|session).* "
    ".*(channel|source|referrer|category|genre|brand|colou?r|size|payment|title|name|url).* "
    "os ip set page (week)?day month notes? remarks?"
)
# Dates of something other than the row.
OTHER_DATES = ".*(release|birth|dob|publi|regist|signup|join|since|expir|export|account).*"
# A column of events is known by such a name, or else by its words.
EVENT = "(user)?(event|action|behaviou?r|activity|interaction)(type|name|kind)?"
QUANTITY = "quantity qty units (order|item|product)(quantity|qty) (quantity|qty|units)(ordered|sold)"
PURCHASED = "(is)?(verified|steam)purchased? verified(buyer)?"
# Beside events, a column with such a name holds a price or a weight, and no stars.
NOT_STARS = "value weight preference"
LABELS: Vocabulary = {"id": ID, "label": LABEL}
SCORES: Vocabulary = {"id": ID, "score": ("score", "evidence suspicion probability")}
ITEMS: Vocabulary = {
    "item": (*ITEM[:3], "id", ITEM[3]),
    "title": ("title", f"name {ITEM[4]}"),
    "genres": ("genres?", "category categories", "tags?"),
}
EDGES: Vocabulary = {
    "source": (
        "source",
        "(src|from|source|follower|trustor|truster|rater)(node|user)?(id)? (node|user)[1a]",
        *USER,
    ),
    "target": (
        "target",
        "(dst|dest|destination|to|target|followee|followed|trustee|ratee|rated|friend)(node|user)?(id)? "
        "(node|user)[2b]",
    ),
    "weight": ("weight", "rating value trust"),
    "time": TIME,
}
FORWARDS: Vocabulary = {
    "message": ("message", "(message|post|tweet|status)(id)? mid", "id"),
    "parent": ("parent", "parent(message|post)?id (forward|repost|retweet)of"),
    "user": USER,
    "time": TIME,
}
PROFILES: Vocabulary = {"id": ID, "label": LABEL}


def matches(name: str, tier: str) -> bool:
    """Whether `name` is in `tier`, whatever its letter case, punctuation and RecBole type."""
    plain = re.sub(r":(token|float)(_seq)?$|[\W_]", "", name[:100].lower())
    return re.fullmatch(tier.replace(" ", "|"), plain) is not None


def roles_named(cells: list[str], vocabulary: Vocabulary) -> int:
    """How many roles have a usual name among `cells`."""
    return sum(any(matches(cell, " ".join(tiers)) for cell in cells) for tiers in vocabulary.values())
