import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from models_ml.graph.ranking import rank_files
from models_ml.logs.intake import Intake
from tests.models_ml.logs import logs

LOG = logs.table("""
    user,time,query,url
    ann,2021-03-01 10:00:00,book,https://a.example
    ann,2021-03-01 10:00:00,book,https://b.example
    bob,2021-03-01 10:00:00,book,https://a.example
    ann,2021-03-02 10:00:00,book,https://a.example
    ann,2021-03-02 10:00:00,hours,javascript:void(0)
    bob,2021-03-02 11:00:00,weather,
    bob,2021-03-03 11:00:00,book,https://b.example
""")


def taken_in(folder, *imports):
    """The last import's intake, and the log that all of them leave."""
    paths = []
    for frames in imports:
        intake = Intake(logs.settings(), "secret", earlier=list(paths))
        for frame in frames:
            paths.append(folder / f"{len(paths)}.parquet")
            intake.keep_frames([frame], paths[-1])
        intake.drop_repeats()
    kept = pd.concat(map(pd.read_parquet, paths))
    assert kept["row"].is_unique
    return intake, kept.drop(columns="row").sort_values(["time", "user", "query", "url"], ignore_index=True)


@settings(max_examples=12)
@given(st.lists(st.sets(st.sampled_from(LOG.index.tolist()), min_size=1), min_size=1, max_size=3), st.booleans())
def test_files_that_overlap_leave_the_log_of_their_union(tmp_path_factory, choices, one_import):
    files = [LOG.loc[sorted(rows)] for rows in choices]
    whole, expected = taken_in(tmp_path_factory.mktemp("whole"), [pd.concat(files).drop_duplicates()])
    parts, kept = taken_in(tmp_path_factory.mktemp("parts"), *([files] if one_import else [[file] for file in files]))
    pd.testing.assert_frame_equal(kept, expected)
    if one_import:
        assert (parts.rows, parts.not_urls) == (whole.rows, whole.not_urls)
        assert parts.rows + parts.repeats == sum(map(len, files))


def test_a_row_twice_in_one_file_counts_twice(tmp_path):
    intake, kept = taken_in(tmp_path, [LOG.loc[[0]], LOG.loc[[0, 1, 1]]])
    assert (len(kept), intake.repeats) == (3, 1)


def test_rows_without_a_user_are_repeats_only_as_a_whole_file(tmp_path):
    nobodys = LOG.drop(columns="user")
    intake, kept = taken_in(tmp_path, [nobodys[:4], nobodys[2:], nobodys[:4][::-1]])
    assert (len(kept), intake.repeats) == (9, 4)


def test_rank_gives_overlapping_files_the_ranking_of_the_whole(tmp_path):
    for name, rows in {"whole": LOG, "early": LOG[:5], "late": LOG[3:]}.items():
        rows.to_csv(tmp_path / name, index=False)
    told = []
    (whole,) = rank_files([tmp_path / "whole"], logs.settings(), told.append)
    (parts,) = rank_files([tmp_path / "early", tmp_path / "late"], logs.settings(), told.append)
    pd.testing.assert_frame_equal(parts, whole)
    assert "Rows that an earlier file holds too, counted once: 2." in told


def test_summed_logs_that_differ_only_in_which_row_has_which_count_both_stay(tmp_path):
    march = logs.table("query,url,clicks\nbook,https://a.example,1\nbook,https://b.example,2")
    intake, kept = taken_in(tmp_path, [march, march.assign(clicks=["2", "1"])])
    assert (kept["clicks"].sum(), intake.repeats) == (6, 0)
