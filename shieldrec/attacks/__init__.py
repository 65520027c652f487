"""Shilling attacks as data. They write ratings and never talk to a service.

A named kind (`KINDS` maps names to classes) gives `Fakes`, a `Ratings` of the injected rows alone:

    targets = pick_targets(ratings, count=1, band="tail", seed=0)
    fakes = Average(size=0.05, filler=0.05, timing="burst")(ratings, targets=targets, seed=0)
    fakes.created, fakes.hijacked, fakes.targets, fakes.direction     # the ground truth
    more = Hijack(accounts=20, nuke=True)(ratings, targets=["50"], seed=1, beside=[fakes])
    poisoned = inject(ratings, fakes, more)                           # genuine rows first

Their rows in a table of accounts follow the attacker's budget:

    fakes = Sampling(accounts=20, devices=3, aged=5)(ratings, seed=0)
    accounts = inject_accounts(simulate_accounts(ratings), fakes)

An honest event (`EVENTS`) is called in the same way. Its rows are `honest`, and nobody is guilty of them:

    rush = Release()(ratings, seed=0)

Every kind is an `Attack`, whose parts combine freely:

    items     Uniform(top), ByPopularity(power), FromAudience(), Copied(keep), Spliced(share),
              and the learned Generated(steps) and Optimised(steps)
    values    GlobalNormal(spread), ItemNormal(spread), CopiedRatings(), Fixed(level), Opposite()
    selected  MostRated(count), Disliked(count), Favourites(count), Given(ids)
    length    a number of fillers, "real", RealLength(share, most); or filler=, a share of the items
    timing    Burst(hours, gap, start), Drip(days), Borrowed(hours), Sessions(minutes), or a name of these
    and       nuke, place, noise, user_shift, target_shift, stars

To attack one log many times, keep its statistics and stay below the ids:

    knowledge = Knowledge.of(ratings)
    attack = Attack(items=Spliced(), values=CopiedRatings(), length=RealLength(most=200), timing=Drip(7))
    owner, items, values, times, hosts = attack.forge(knowledge, 25, target_codes, rng)
"""

from shieldrec.attacks.accounts import inject_accounts, simulate_accounts
from shieldrec.attacks.attack import Attack
from shieldrec.attacks.event_rows import inject_events
from shieldrec.attacks.fakes import Fakes, inject
from shieldrec.attacks.honest_event import Event
from shieldrec.attacks.item_events import Breakage, Cult, Release
from shieldrec.attacks.items import ByPopularity, Copied, FromAudience, Spliced, Uniform
from shieldrec.attacks.kinds import (
    Average,
    Bandwagon,
    CoVisit,
    DriveBy,
    LoveHate,
    OneReview,
    Popular,
    PowerUser,
    Random,
    ReverseBandwagon,
    Sampling,
    Segment,
)
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.learned import Generated, Generative, Gradient, Optimised
from shieldrec.attacks.mix import EVENTS, KINDS, Framing, Mix
from shieldrec.attacks.plan import Fillers, Forged, Plan
from shieldrec.attacks.real_accounts import Hijack, Ring, Stolen
from shieldrec.attacks.selected import Disliked, Favourites, Given, MostRated
from shieldrec.attacks.signup_events import Classroom, Migration, Onboarding
from shieldrec.attacks.targets import BANDS, pick_targets
from shieldrec.attacks.templates import RealLength
from shieldrec.attacks.timing import TIMINGS, Borrowed, Burst, Drip, Sessions
from shieldrec.attacks.values import CopiedRatings, Fixed, GlobalNormal, ItemNormal, Opposite

__all__ = [
    "BANDS",
    "EVENTS",
    "KINDS",
    "TIMINGS",
    "Attack",
    "Average",
    "Bandwagon",
    "Borrowed",
    "Breakage",
    "Burst",
    "ByPopularity",
    "Classroom",
    "CoVisit",
    "Copied",
    "CopiedRatings",
    "Cult",
    "Disliked",
    "Drip",
    "DriveBy",
    "Event",
    "Fakes",
    "Favourites",
    "Fillers",
    "Fixed",
    "Forged",
    "Framing",
    "FromAudience",
    "Generated",
    "Generative",
    "Given",
    "GlobalNormal",
    "Gradient",
    "Hijack",
    "ItemNormal",
    "Knowledge",
    "LoveHate",
    "Migration",
    "Mix",
    "MostRated",
    "Onboarding",
    "OneReview",
    "Opposite",
    "Optimised",
    "Plan",
    "Popular",
    "PowerUser",
    "Random",
    "RealLength",
    "Release",
    "ReverseBandwagon",
    "Ring",
    "Sampling",
    "Segment",
    "Sessions",
    "Spliced",
    "Stolen",
    "Uniform",
    "inject",
    "inject_accounts",
    "inject_events",
    "pick_targets",
    "simulate_accounts",
]
