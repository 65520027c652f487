"""Attacks by real accounts, and honest users who resemble an attack, on public logs."""

from dataclasses import replace

import numpy as np
import pytest

from shieldrec import Detector, attacks, read_ratings, scan


@pytest.fixture(scope="module")
def shop(data_folder):
    return read_ratings(data_folder / "amazon-instruments" / "reviews.csv")


def scanned(log, attack, seed=0, **settings):
    rows = attack(log, seed=seed)
    return rows, scan(attacks.inject(log, rows), **settings)


def shrunk_mean(log, item):
    values = log.values[log.items == log.item_ids.get_loc(item)]
    return (values.sum() + 10 * log.values.mean()) / (len(values) + 10)


def test_stolen_accounts_lose_their_gain_and_keep_their_history(ml100k):
    stolen, verdict = scanned(ml100k, attacks.Stolen(size=0.08))
    target = verdict.items.iloc[0]
    assert (target["item"], target["status"], target["direction"]) == (stolen.targets[0], "removed", "push")
    assert target["reason"] in verdict.explain(item=target["item"])
    assert verdict.flagged == []
    assert set(verdict.dropped["item"]) == set(stolen.targets)
    cleaned = verdict.clean(attacks.inject(ml100k, stolen))
    assert (
        np.mean(
            [shrunk_mean(cleaned, item) > shrunk_mean(cleaned, target["item"]) for item in cleaned.item_ids]
        )
        > 0.1
    )


def test_a_paid_ring_is_one_campaign_with_a_period_for_each_client(ml100k):
    ring, verdict = scanned(ml100k, attacks.Ring())
    assert verdict.flagged == []
    assert verdict.keeps_rows(ring).mean() < 0.1
    assert set(verdict.campaigns["campaign"]) == {1}
    assert (verdict.campaigns["end"] - verdict.campaigns["start"]).max() < 30 * 86400


def test_a_rings_accomplices_give_its_other_clients_away(ml100k):
    log = replace(ml100k, times=None)
    ring = attacks.Ring()(log, seed=0)
    found, alone = (
        set(Detector(without=without).fit_scan(attacks.inject(log, ring)).campaigns["item"])
        for without in ([], ["accomplices"])
    )
    assert alone < found <= set(ring.targets)
    assert len(found) >= 15


def test_accounts_sent_to_click_an_item_lose_those_clicks(data_folder):
    plays = read_ratings(data_folder / "lastfm-hetrec" / "user_artists.dat")
    stolen, verdict = scanned(plays, attacks.Stolen(size=0.08))
    assert verdict.flagged == []
    assert verdict.keeps_rows(stolen).mean() < 0.15


def test_two_harsh_accounts_cannot_lift_an_item(shop):
    harsh = attacks.LoveHate(accounts=2, items=attacks.Uniform(top=0.1), length=40)
    fakes, verdict = scanned(shop, harsh)
    assert verdict.dropped["item"].tolist() == [*fakes.targets] * 2
    assert set(verdict.dropped["user"]) == set(fakes.created)
    assert "low" in verdict.explain(item=fakes.targets[0])


@pytest.mark.parametrize("disguise", ["generative", "stolen"])
def test_framing_does_not_cost_a_rival_its_real_praise(ml100k, disguise):
    fakes, verdict = scanned(ml100k, attacks.Framing(kinds=(disguise,)))
    cleaned = verdict.clean(attacks.inject(ml100k, fakes))
    assert shrunk_mean(cleaned, fakes.targets[0]) > shrunk_mean(ml100k, fakes.targets[0]) - 0.15
    assert len(set(verdict.flagged) - set(fakes.created)) <= 2


def test_framing_spares_a_film_whose_fans_share_little_taste(ml100k):
    stolen = attacks.Hijack(size=0.05)(ml100k, ["114"], seed=0)
    log = attacks.inject(ml100k, stolen)
    assert shrunk_mean(scan(log).clean(log), "114") > shrunk_mean(ml100k, "114") - 0.1


def test_a_class_with_one_reading_list_is_not_flagged(ml100k):
    assert scanned(ml100k, attacks.Classroom())[1].flagged == []


def test_complaints_of_established_customers_stay_and_lead_the_queue(shop):
    complaints, verdict = scanned(shop, attacks.Breakage())
    assert verdict.keeps_rows(complaints).all()
    assert verdict.items.loc[0, ["item", "status", "direction"]].tolist() == [
        *complaints.targets,
        "review",
        "nuke",
    ]


def test_a_bomb_by_new_accounts_goes_unless_it_is_cleared(shop):
    bomb, verdict = scanned(shop, attacks.OneReview(accounts=40, nuke=True))
    assert not verdict.keeps_rows(bomb).any()
    log = attacks.inject(shop, bomb)
    assert len(scan(log, allow=bomb.created[1:]).clean(log)) == len(log)


def test_one_confirmed_fake_condemns_no_bystander(shop):
    burst = attacks.OneReview(accounts=40)(shop, attacks.pick_targets(shop, band="loved"))
    verdict = scan(attacks.inject(shop, burst), labels={burst.created[0]: 1})
    assert burst.created[0] in verdict.flagged
    assert set(verdict.flagged) <= set(burst.created)


def test_ten_fakes_among_a_hundred_users_are_caught(ml100k):
    few = ml100k.take(np.isin(ml100k.users, np.random.default_rng(0).choice(943, 100, replace=False)))
    fakes, verdict = scanned(few, attacks.Average(accounts=10, filler=0.05))
    assert set(verdict.flagged) == set(fakes.created)


def test_a_campaign_of_new_and_stolen_accounts_is_removed_in_both_parts(ml100k):
    kinds = attacks.Average(length="real"), attacks.Hijack(timing="sessions")
    mixed, verdict = scanned(ml100k, attacks.Mix(accounts=50, kinds=kinds))
    aimed = mixed.item_ids[mixed.items] == mixed.targets[0]
    stolen = mixed.user_ids[mixed.users].isin(mixed.hijacked)
    kept = verdict.keeps_rows(mixed)
    assert kept[aimed & ~stolen].mean() < 0.2
    assert kept[aimed & stolen].mean() < 0.5
    assert set(verdict.flagged) <= set(mixed.created)


def test_a_hundred_bestsellers_are_no_reading_list(data_folder):
    clicks = read_ratings(data_folder / "deskdrop" / "events.csv.gz")
    fakes, verdict = scanned(
        clicks, attacks.Sampling(accounts=20, items=attacks.Uniform(top=0.05), length=100)
    )
    assert not verdict.keeps_rows(fakes)[fakes.item_ids[fakes.items] == fakes.targets[0]].any()
    assert set(verdict.flagged) <= set(fakes.created)
    assert verdict.campaigns["item"].iloc[0] == fakes.targets[0]


def test_a_class_that_rates_its_list_as_others_do_keeps_its_ratings(shop):
    lessons, verdict = scanned(shop, attacks.Classroom(), seed=11)
    assert verdict.keeps_rows(lessons).all()


def test_users_who_rated_the_whole_catalogue_are_no_script(data_folder):
    jokes = read_ratings(data_folder / "jester" / "ratings.csv.gz")
    fakes, verdict = scanned(jokes, attacks.Bandwagon(size=0.03), seed=11)
    assert set(verdict.flagged) <= set(fakes.created)
    assert verdict.keeps_rows(jokes).mean() > 0.9995
    assert verdict.keeps_rows(fakes)[fakes.item_ids[fakes.items] == fakes.targets[0]].mean() < 0.2


def test_a_class_on_clicks_is_let_back_into_the_training(data_folder):
    """Held out, it would look fake on every item of its list."""
    plays = read_ratings(data_folder / "lastfm-hetrec" / "user_artists.dat")
    lessons, verdict = scanned(replace(plays, values=None), attacks.Classroom(), seed=30)
    assert verdict.flagged == []
    assert verdict.keeps_rows(lessons).mean() > 0.8
