"""The loop on real texts and real crowd votes: movie reviews by Pang and Lee, with votes by Rodrigues et al."""

import pandas as pd

STUDY = """
name = "Reviews"
positive = "pos"
text = { model = "ngrams" }
questions = [{ id = "mood", prompt = "Does the reviewer like the film?", options = ["pos", "neg"] }]
"""


def test_real_votes_become_labels_a_model_and_a_next_batch(tallyloop, tmp_path, shared_data):
    folder = shared_data / "crowd" / "movie_polarity"
    (tmp_path / "reviews.toml").write_text(STUDY)

    def run(*arguments):
        done = tallyloop(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("create_study", "reviews.toml")
    run("import_file", "reviews", folder / "items.csv")
    assert "New votes: 27,746" in run("import_file", "reviews", folder / "labels.csv")
    status = run("status", "reviews")
    assert all(figure in status for figure in ("0.7090", "0.4179", "0.4276"))
    run("import_file", "reviews", folder / "heldout.csv", "--kind", "items")
    assert "Batch 2 is proposed, with 100 items" in run("retrain", "reviews")
    run("export", "reviews", "labels", "-o", "labels.csv")

    labels = pd.read_csv(tmp_path / "labels.csv", dtype=str).query("source == 'consensus'")
    both = labels.merge(pd.read_csv(folder / "truth.csv", dtype=str), on="item")
    assert len(both) == 4999
    assert (both["label_x"] == both["label_y"]).mean() > 0.9
