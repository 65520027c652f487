import argparse

from shieldrec import Scale
from shieldrec.cli.main import main
from shieldrec.cli.reading import add_label_options, add_reading_options, load_labels, load_ratings


def parse(line):
    parser = argparse.ArgumentParser()
    add_reading_options(parser)
    add_label_options(parser)
    assert "--time-format" in parser.format_help()
    return parser.parse_args(line.split())


def test_options_reach_the_reader_and_the_run_says_what_it_read(write, capsys):
    path = write("wer~was~note~wann\né~1~-2~01.02.2020\nb~1~99~01.02.2020\n".encode("latin-1"))
    args = parse(
        "--user-column wer --item-column 2 --rating-column note --timestamp-column wann --separator ~ "
        "--encoding latin-1 --time-format day-first --scale -10 10 --unrated 99 --header"
    )
    ratings = load_ratings(path, args)
    assert ratings.to_frame().values.tolist() == [["é", "1", -2, 1580515200]]
    assert ratings.scale == Scale(-10, 10, 1)
    out, err = capsys.readouterr()
    assert not out and "user from column 'wer'" in err and "Set aside 1 row" in err


def test_switches(write):
    path = write("a,b,3\nc,d,4\n")
    assert load_ratings(path, parse("")).scale == Scale(3, 4, 1)
    assert load_ratings(path, parse("--implicit")).scale is None
    assert load_ratings(path, parse("--rating-column none")).values is None
    assert load_labels(write("a,-1\nb,+1\n"), parse("--fake-label -1")) == {"a": 1, "b": 0}


def test_a_command_advises_only_options_that_it_takes_for_that_file(write, tmp_path, capsys):
    def refusal(*words):
        assert main([*map(str, words), "--out", str(tmp_path / "out")]) == 2
        return capsys.readouterr().err.splitlines()[-1]

    ratings = write("user,item,rating\n1,2,\n", "ratings.csv")
    assert refusal("scan", ratings).endswith("Or set such rows aside with --unrated nan.")
    for option, content in (("--labels", "a,1,0\nb,0,1\n"), ("--evidence", "user,score\na,1\nb\nc,2\n")):
        message = refusal("scan", ratings, option, write(content)).split("table.csv")[1]
        assert "=" not in message and "--" not in message and "headed user," in message
    forwards = write("message,parent,who,what,time\n1,,a,b,5\n")
    assert refusal("social", "cascades", forwards, "--labels", write("id,label\n1,1\n", "l.csv")).endswith(
        "Head the column 'user'."
    )
