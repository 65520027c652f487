import re

from shieldrec.cli.main import main


def test_the_shield_undoes_both_attacks(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    rows = {
        stage: list(map(float, figures))
        for stage, *figures in re.findall(r"(\w+) +([\d.]+) +([\d.]+) +([\d.]+)\n", printed)
    }
    assert list(rows) == ["before", "attacked", "shielded"]
    for textbook_or_ring in (1, 2):
        assert rows["attacked"][textbook_or_ring] > 0.4
        assert abs(rows["shielded"][textbook_or_ring] - rows["before"][textbook_or_ring]) <= 0.05
    assert abs(rows["shielded"][0] - rows["before"][0]) <= 0.02
    assert "synthetic" in printed
    assert [file.name for file in tmp_path.iterdir()] == ["report.html"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for part in ("Demo on a synthetic log", "A ring paid", "<h2>DeepWalk map", "<canvas"):
        assert part in page


def test_bad_input_is_one_message(tmp_path, capsys):
    clicks = tmp_path / "clicks.csv"
    clicks.write_text("user,item\n" + "".join(f"{row // 5},{row % 7}\n" for row in range(100)))
    for options, cause in (
        (["--data", str(clicks)], "no ratings for SVD"),
        (["--target", "nothing"], "'nothing'"),
        (["--size", "-1"], "size"),
        (["--seed", "-1"], "seed"),
    ):
        assert main(["demo", *options, "--out", str(tmp_path / "out")]) == 2
        assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()
