"""Storing imported votes as answers: one counts for each person and item, and it is their latest."""

from itertools import repeat

import pandas as pd
from django.utils import timezone

from labeling.desk.models import Annotator, Answer, Channel
from labeling.imports.reading import Reading, database_times
from labeling.rows import chunks, insert_rows, read_frame
from labeling.studies.models import Study
from models_ml.files.votes import fold_workers

PAIR = ["item", "annotator"]
MTURK_ID = r"A(?=.*\d)[0-9A-Z]{10,20}"
COLUMNS = ["study_id", "source_id", "item_id", "annotator_id", "choice", "values", "counted", "superseded", "seconds"]
ROWS_AT_ONCE = 50_000


def write_answers(reading: Reading, votes: pd.DataFrame) -> list[int]:
    """Writes them hidden, and returns the stored answers that `take_over` must supersede when they are published."""
    withdrawn = _rejected_since(reading, votes)
    if votes.empty:
        return withdrawn
    votes["annotator"] = _annotators(reading.study, votes)
    del votes["worker"], votes["from_mturk"]
    votes = _latest_last(reading, votes)
    votes = _beside_stored(reading, votes)
    reading.counts["new_votes"] = int((votes["counted"] | votes["replaces"].notna()).sum())
    for start in range(0, len(votes), ROWS_AT_ONCE):
        reading.progress(0.8 + 0.1 * start / len(votes), "Storing the votes")
        _insert(reading, votes.iloc[start : start + ROWS_AT_ONCE])
    return withdrawn + votes["replaces"].dropna().astype("int64").tolist()


def _rejected_since(reading: Reading, votes: pd.DataFrame) -> list[int]:
    """Votes from an earlier download of a batch's results, whose work this one shows as rejected."""
    if not reading.rejected:
        return []
    known = _annotators_by_name(reading.study)
    rejected = reading.rejected - set(zip(votes["item"], votes["worker"], strict=True))
    pairs = {(item, known[worker]) for item, worker in rejected if worker in known}
    imported = Answer.objects.of(reading.study).filter(counted=True).exclude(source=None)
    withdrawn = [
        key
        for part in chunks({annotator for _, annotator in pairs})
        for key, item, annotator in imported.filter(annotator__in=part).values_list("pk", "item_id", "annotator_id")
        if (item, annotator) in pairs
    ]
    reading.counts["withdrawn"] = len(withdrawn)
    return withdrawn


def _annotators(study: Study, votes: pd.DataFrame) -> pd.Series:
    """A name that the study knows is the same person. MTurk's ids go on its channel, and so get pseudonyms."""
    known = _annotators_by_name(study)
    votes = votes.assign(worker=fold_workers(votes, known))
    new = votes.loc[~votes["worker"].isin(known), ["worker", "from_mturk"]].drop_duplicates("worker")
    on_mturk = new["from_mturk"] | new["worker"].astype(object).str.fullmatch(MTURK_ID)
    Annotator.objects.bulk_create(
        [
            Annotator(study=study, external_id=name, channel=Channel.MTURK if is_turker else Channel.IMPORTED)
            for name, is_turker in zip(new["worker"], on_mturk, strict=True)
        ],
        batch_size=1000,
        ignore_conflicts=True,
    )
    return votes["worker"].astype("category").map(_annotators_by_name(study)).astype("int64")


def _annotators_by_name(study: Study) -> dict[str, int]:
    people = list(study.annotators.exclude(channel=Channel.MACHINE).order_by("-pk"))
    return {person.name: person.pk for person in people} | {person.external_id: person.pk for person in people}


def _latest_last(reading: Reading, votes: pd.DataFrame) -> pd.DataFrame:
    """Drops repeats of one answer, and marks each person's last on an item as `counted`."""
    votes = votes.sort_values("time", kind="stable", na_position="first")
    repeated = votes.duplicated([*PAIR, "choice"], keep="last")
    votes = votes[~repeated]
    votes = votes.assign(counted=~votes.duplicated(PAIR, keep="last")).sort_index()
    reading.counts.update(repeated_votes=int(repeated.sum()), conflicts=int((~votes["counted"]).sum()))
    return votes


def _beside_stored(reading: Reading, votes: pd.DataFrame) -> pd.DataFrame:
    """Drops what the study has already. A newer vote `replaces` an imported one, but never one given here."""
    stored = _stored_answers(reading.study, votes["annotator"].unique().tolist())
    if stored.empty:
        return votes.assign(replaces=None)
    standing = stored[stored["counted"]].drop(columns="counted")
    votes = votes.merge(standing, on=PAIR, how="left", suffixes=("", "_stored"))
    rival = votes["counted"] & votes["pk"].notna()
    newer = votes["source_id"].notna() & ~(votes["time"] < votes["created_at"])
    wins = rival & newer & (votes["choice"] != votes["choice_stored"])
    said = pd.MultiIndex.from_frame(votes[[*PAIR, "choice"]]).isin(pd.MultiIndex.from_frame(stored[[*PAIR, "choice"]]))
    known = said & ~wins & votes["pk"].notna()
    reading.counts.update(known_votes=int((known & rival).sum()), conflicts=int((rival & ~known).sum()))
    return votes.assign(counted=votes["counted"] & ~rival, replaces=votes["pk"].where(wins))[~known]


def _stored_answers(study: Study, annotators: list[int]) -> pd.DataFrame:
    fields = ("pk", "choice", "counted", "source_id", "created_at")
    parts = [
        read_frame(
            Answer.objects.of(study).filter(annotator__in=part), *fields, item="item_id", annotator="annotator_id"
        )
        for part in chunks(annotators)
    ]
    stored = pd.concat([part for part in parts if len(part)] or parts).astype({"counted": bool})
    return stored.assign(created_at=pd.to_datetime(stored["created_at"], utc=True, format="ISO8601"))


def _insert(reading: Reading, votes: pd.DataFrame) -> None:
    def nullable(name: str) -> list:
        return votes[name].astype(object).where(votes[name].notna(), None).tolist()

    rows = zip(
        repeat(reading.study.pk),
        repeat(reading.source.pk),
        votes["item"].tolist(),
        votes["annotator"].tolist(),
        votes["choice"].tolist(),
        nullable("values"),
        votes["counted"].tolist(),
        (~votes["counted"] & votes["replaces"].isna()).tolist(),
        nullable("seconds"),
        database_times(votes["time"].fillna(pd.Timestamp(timezone.now()))),
    )
    insert_rows(Answer, [*COLUMNS, "created_at"], rows)


def take_over(reading: Reading, replaced: list[int]) -> None:
    """Hands the count from earlier imports' votes to this one's. It belongs in the transaction that publishes."""
    for part in chunks(replaced):
        Answer.objects.filter(pk__in=part).update(counted=False, superseded=True)
    if replaced:
        reading.source.answers.filter(counted=False, superseded=False).update(counted=True)
