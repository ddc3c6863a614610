import numpy as np
from command_line import records, run, write_labels
from prediction_files import write
from simulate import noisy_labels


def test_inspect_finds_a_planted_copy_and_a_guesser(tmp_path):
    labels, truth = noisy_labels(n=1500, accuracies=(0.9, 0.8, 0.8, 0.7, 0.7, 0.25))
    votes, _ = write_labels(tmp_path, np.c_[labels, labels[:, 3]], truth)
    rows = records("inspect", votes, "-o", "-")
    assert (rows[0]["model"], rows[-1]["model"]) == ("a", "f")
    assert {row["model"]: row["near_duplicate"] for row in rows if row["near_duplicate"]} == {
        "d": "g",
        "g": "d",
    }
    assert "d and g agree on 100.0%" in run("inspect", votes).stdout


def test_inspect_shows_users_text_as_text(tmp_path):
    table = "id,[bold]a,b:smile:,\x1b[31mc / [/x],cat,dog,fox / q,cat,cat,cat / r,dog,dog,dog / s,fox,fox,fox"
    shown = run("inspect", *write(tmp_path, votes=table)).stdout
    assert [text for text in ("[bold]a", "b:smile:", "\\x1b[31mc") if text not in shown] == []
    assert shown.splitlines()[-1].startswith("[/x]")
    assert shown.endswith("cat (1), dog (1), fox (1)\n")
