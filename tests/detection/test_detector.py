from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

from shieldrec import Detector, InputError, Ratings, attacks, datasets, read_ratings, scan
from shieldrec.evaluation.protocol import split
from shieldrec.files import read_labels


def f1(truth, found):
    return 2 * len(set(truth) & set(found)) / (len(truth) + len(found))


def by_user(verdict):
    return verdict.users.sort_values("user", ignore_index=True)


def test_a_campaign_is_found_with_its_target_and_reasons(fitted, campaign):
    verdict = fitted[1]
    assert f1(campaign.created, verdict.flagged) > 0.95
    assert verdict.campaigns[["item", "direction"]].to_numpy().tolist() == [[campaign.targets[0], "push"]]
    flagged = verdict.users["flagged"]
    assert verdict.users.loc[flagged, "reason"].str.contains(f"push item {campaign.targets[0]}").all()
    assert ((verdict.users["score"] > 0.5) == flagged).all()


def test_a_clean_log_loses_nothing(genuine):
    assert len(scan(genuine).clean(genuine)) == len(genuine)


def test_row_order_and_threads_do_not_matter(fitted, poisoned):
    shuffled = poisoned.take(np.random.default_rng(0).permutation(len(poisoned)))
    assert_frame_equal(by_user(scan(shuffled, threads=1)), by_user(fitted[1]))


def test_renamed_ids_are_found_as_well(poisoned, campaign):
    names = pd.Index([f"u{n}" for n in np.random.default_rng(0).permutation(poisoned.n_users)])
    verdict = scan(replace(poisoned, user_ids=names, item_ids=pd.RangeIndex(poisoned.n_items)[::-1]))
    assert f1(names[poisoned.user_ids.isin(campaign.created)], verdict.flagged) > 0.95


@pytest.mark.parametrize("form", ["untimed", "dates", "implicit", "other scale"])
def test_other_forms_of_log(poisoned, campaign, form):
    frame = poisoned.to_frame()
    frame = {
        "untimed": frame.drop(columns="timestamp"),
        "dates": frame.assign(timestamp=frame["timestamp"] // 86400 * 86400),
        "implicit": frame.drop(columns="rating"),
        "other scale": frame.assign(rating=frame["rating"] * 5 - 15),
    }[form]
    verdict = scan(frame)
    assert f1(campaign.created, verdict.flagged) > 0.9
    assert verdict.timed == (form != "untimed")


def test_lists_outrank_the_evidence(fitted, poisoned, genuine, campaign):
    spared, blocked = campaign.created[0], genuine.user_ids[0]
    detector = Detector(allow=[spared], block=[blocked])
    detector.model = fitted[0].model
    verdict = detector.scan(poisoned)
    assert spared not in [*verdict.flagged, *verdict.dropped["user"]]
    assert "block-list" in verdict.explain(blocked)
    assert blocked in verdict.flagged


def test_a_budget_of_nothing_flags_nobody(poisoned):
    assert scan(poisoned, false_alarms=0).flagged == []


def test_worthless_outside_evidence_costs_no_genuine_user(fitted, poisoned, campaign):
    noise = dict(zip(poisoned.user_ids, np.random.default_rng(0).normal(size=poisoned.n_users), strict=True))
    flagged = fitted[0].scan(poisoned, evidence=noise).flagged
    assert set(flagged) <= set(campaign.created)
    assert f1(campaign.created, flagged) > 0.9


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"seed": -1}, "seed is -1"),
        ({"false_alarms": 5}, "false_alarms is 5"),
        ({"allow": "196"}, "give a list"),
        ({"allow": ["1"], "block": [1]}, "both allow and block"),
        ({"without": ["magic"]}, "'magic'"),
        ({"threads": 0}, "threads is 0"),
        ({"device": "abacus"}, "device is 'abacus'"),
    ],
)
def test_bad_settings_are_named(genuine, settings, words):
    with pytest.raises(InputError, match=words):
        Detector(**settings).fit(genuine)


def test_bad_input_is_named(genuine):
    with pytest.raises(InputError, match="Too little data"):
        scan(genuine.take(np.arange(40)))
    with pytest.raises(InputError, match="No id in labels"):
        scan(genuine, labels={"nobody": 1})
    with pytest.raises(InputError, match="not fitted"):
        Detector().scan(genuine)


def test_clean_movielens_is_left_alone(ml100k):
    assert len(scan(ml100k).flagged) <= 1


@pytest.mark.parametrize(
    "attack",
    [
        attacks.Bandwagon(size=0.01, filler=0.05),
        attacks.Popular(size=0.05),
        attacks.Sampling(size=0.15),
        attacks.Segment(size=0.05),
        attacks.Generative(size=0.1),
        attacks.ReverseBandwagon(size=0.25),
    ],
    ids=lambda attack: type(attack).__name__,
)
def test_attacks_on_movielens(ml100k, attack):
    fakes = attack(ml100k, seed=7)
    verdict = scan(attacks.inject(ml100k, fakes))
    assert f1(fakes.created, verdict.flagged) > 0.9
    assert (fakes.targets[0], fakes.direction) in set(
        verdict.campaigns.set_index(["item", "direction"]).index
    )


def test_a_small_campaign_does_not_vouch_for_itself_through_its_camouflage(ml100k):
    fakes = attacks.Segment(size=0.01, filler=0.05, target_shift=0.4)(ml100k, seed=1)
    assert f1(fakes.created, scan(attacks.inject(ml100k, fakes), seed=1).flagged) > 0.9


def test_accounts_that_stop_a_star_short_go_with_the_rest(ml100k):
    attack = attacks.Segment(size=0.05, length="real", timing="drip", noise=0.5, target_shift=0.3)
    fakes = attack(ml100k, seed=5)
    assert f1(fakes.created, scan(attacks.inject(ml100k, fakes), seed=5).flagged) > 0.97


@pytest.mark.parametrize("seed", [2, 4])
def test_reviews_listed_under_each_variant_of_a_product_are_no_campaign(data_folder, seed):
    truth = read_labels(data_folder / "amazon-spammers" / "labels.txt")
    flagged = scan(data_folder / "amazon-spammers" / "profiles.txt", seed=seed).flagged
    assert [user for user in flagged if not truth[user]] == []


@pytest.mark.parametrize(
    ("file", "seed"),
    [("jester/ratings.csv.gz", 3001), ("filmtrust/ratings.txt", 3032)],
    ids=["users who dislike everything", "five odd users who meet by chance"],
)
def test_odd_but_honest_users_are_left_alone(data_folder, file, seed):
    train, _ = split(read_ratings(data_folder / file), seed=seed)
    assert scan(train, seed=seed).campaigns.empty


def test_a_unanimous_campaign_of_short_profiles_is_found_in_a_shop():
    shop = datasets.synthetic(ratings=500_000, shape="shop", seed=1)
    fakes = attacks.Average(accounts=500, length="real")(shop, seed=1)
    verdict = scan(attacks.inject(shop, fakes))
    assert f1(fakes.created, [*verdict.flagged, *verdict.dropped["user"]]) > 0.95


def test_hijacked_accounts_keep_their_history(ml100k):
    fakes = attacks.Hijack(size=0.1)(ml100k, seed=7)
    verdict = scan(attacks.inject(ml100k, fakes))
    assert verdict.flagged == []
    assert set(verdict.dropped["item"]) == set(fakes.targets)
    assert f1(fakes.hijacked, verdict.dropped["user"]) > 0.9


def test_a_giveaway_to_random_users_may_lose_its_boost_and_no_more(ml100k):
    log, rng = ml100k.to_frame(), np.random.default_rng(0)
    rush = {
        "user": rng.choice(ml100k.user_ids, 120, replace=False),
        "item": "new",
        "rating": rng.choice([5, 4, 3], 120, p=[0.6, 0.3, 0.1]),
        "timestamp": log["timestamp"].max() + rng.integers(3 * 86400, size=120),
    }
    log = Ratings.from_frame(pd.concat([log, pd.DataFrame(rush)]))
    verdict = scan(log)
    assert verdict.flagged == []
    assert set(verdict.dropped["item"]) <= {"new"}


def test_a_hundred_labels_improve_the_ranking_of_real_fraud(data_folder):
    ratings = read_ratings(data_folder / "amazon-spammers" / "profiles.txt")
    truth = pd.Series(read_labels(data_folder / "amazon-spammers" / "labels.txt"))[ratings.user_ids]
    known, detector = truth.sample(100, random_state=0), Detector().fit(ratings)
    blind, helped = (
        roc_auc_score(truth.drop(known.index), verdict.users.set_index("user")["score"].drop(known.index))
        for verdict in (detector.scan(ratings), detector.scan(ratings, known.to_dict()))
    )
    assert 0.9 < blind < helped
