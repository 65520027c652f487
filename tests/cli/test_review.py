"""Nights of `scan --state`, `review` and a shield, with the real detector."""

import json

import shieldrec
from shieldrec import attacks, datasets
from shieldrec.cli.main import main
from shieldrec.recommenders import UserKNN
from shieldrec.state import State


def test_a_campaign_alerts_once_and_follows_the_decisions(tmp_path, capsys):
    genuine = datasets.synthetic(users=300, items=400, seed=3)
    fakes = attacks.Average(size=0.1, filler=0.05)(genuine, attacks.pick_targets(genuine, seed=3), seed=3)
    log, file, state = attacks.inject(genuine, fakes), tmp_path / "ratings.csv", str(tmp_path / "state")
    log.to_frame().to_csv(file, index=False)
    (tmp_path / "block.txt").write_text(f"{genuine.user_ids[0]}\n")

    def night(*options):
        out = tmp_path / "out"
        code = main(["scan", str(file), "--state", state, "--fail-on-campaign", "--out", str(out), *options])
        summary = json.loads((out / "summary.json").read_text())
        return code, {(entry["campaign"], entry["status"]) for entry in summary["campaigns"]}

    assert night("--block", str(tmp_path / "block.txt")) == (3, {(1, "new")})
    fitted = (tmp_path / "state" / "detector.npz").read_bytes()
    assert main(["review", state]) == 0 and "1  new campaign: push of item" in capsys.readouterr().out
    assert night() == (0, {(1, "known")})
    assert main(["review", state, "--reject", "9"]) == 2
    assert main(["review", state, "--reject", "1"]) == 0
    assert night() == (0, set())
    shielded = shieldrec.shield(UserKNN(), state=state).fit(log.to_frame())
    assert shielded.verdict_.flagged == [genuine.user_ids[0]] and shielded.detector_.fitted
    assert (tmp_path / "state" / "detector.npz").read_bytes() == fitted


def test_a_drifted_log_is_fitted_anew_and_labels_last(tmp_path):
    log, state = datasets.synthetic(users=200, items=200, ratings=6_000), State(tmp_path)
    fake = log.user_ids[0]
    with state.scan(log.take(log.users < 70), labels={fake: 1}):
        pass
    for refits in (True, False):
        with state.scan(log) as verdict:
            assert any("trained anew" in note for note in verdict.notes) == refits
            assert not verdict.drifted and fake in verdict.flagged
