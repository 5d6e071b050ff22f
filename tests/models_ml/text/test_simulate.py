from models_ml.text.simulate import simulate_tweets


def test_the_same_seed_gives_the_same_tweets():
    assert simulate_tweets(200, seed=1).equals(simulate_tweets(200, seed=1))
    assert not simulate_tweets(200, seed=1).equals(simulate_tweets(200, seed=2))


def test_reports_peak_in_autumn_and_some_texts_occur_in_both_classes():
    tweets = simulate_tweets(6000)
    share = (tweets["truth"] != "other").groupby(tweets["time"].dt.month).mean()
    assert share[10] > share[3] + 0.1
    assert (tweets.groupby("text")["truth"].nunique() == 2).any()
