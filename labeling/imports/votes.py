"""Reading a file's votes: each is matched to an item and to one of the study's answers."""

import json

import pandas as pd

from labeling.imports.choices import choices_by_key, follow_up_value
from labeling.imports.items import add_items, look_up
from labeling.imports.reading import Reading
from models_ml.errors import InputError
from models_ml.files.cells import refuse_rows
from models_ml.files.label_studio import ANSWER_TIME
from models_ml.files.mturk import INPUT_PREFIX
from models_ml.files.proposal import VOTE_ROLES
from models_ml.files.roles import ANSWER_PREFIX, fold_name
from models_ml.files.times import DTYPE
from models_ml.files.values import label_key, parse_numbers
from models_ml.files.votes import iter_votes

LONGEST_NAME = 200
SHOWN = ["item", "worker", "label"]


def read_votes(reading: Reading) -> pd.DataFrame:
    """Columns item (its key), worker, from_mturk, choice, values, time and seconds, in the file's order."""
    plan = reading.plan
    mapping = {role: column for role, column in plan.columns.items() if column}
    parts = []
    for chunk in reading.with_times(iter_votes(reading.file, mapping, plan.annotators, plan.worker)):
        chunk = _with_items(reading, chunk)
        if "AssignmentStatus" in chunk:
            rejected = chunk[chunk["AssignmentStatus"].str.lower() == "rejected"]
            reading.rejected.update(zip(rejected["key"], rejected["worker"], strict=True))
        reading.counts["no_vote"] += int((chunk["label"] == "").sum())
        parts.append(_as_answers(reading, _by_people(reading, chunk[chunk["label"] != ""])))
    reading.refusals.check()
    return pd.concat(parts, ignore_index=True)


def _with_items(reading: Reading, chunk: pd.DataFrame) -> pd.DataFrame:
    """Adds `key`, the item's in the database. Texts that the study lacks become items, whatever its filters say."""
    if not reading.plan.columns["item"]:
        known = chunk["text"].map(look_up(reading, "text", chunk["text"], "external_id"))
        chunk = chunk.assign(item=known.astype("str").fillna(chunk["item"]))
    if "text" in chunk and reading.study.spec.kind == "text":
        texts = chunk[chunk["text"].str.strip() != ""].drop_duplicates(["item", "text"])
        accepted, _ = add_items(reading, texts[["item", "text", *_item_columns(reading, chunk)]])
        pairs = chunk["item"] + "\x1f" + chunk["text"]
        chunk = chunk[~pairs.isin((texts["item"] + "\x1f" + texts["text"])[~accepted])]
    keys = chunk["item"].map(look_up(reading, "external_id", chunk["item"], "pk"))
    refuse_rows(reading.file, chunk[SHOWN], keys.isna(), "the study has no item with this id. Import the items first.")
    return chunk.assign(key=keys)[keys.notna()].astype({"key": "int64"})


def _item_columns(reading: Reading, chunk: pd.DataFrame) -> list[str]:
    """The columns that describe the item and not the vote, where the file's format tells them apart."""
    if "AssignmentId" in chunk:
        return [name for name in chunk.columns if name.startswith(INPUT_PREFIX)]
    if reading.plan.columns["time"] == ANSWER_TIME:
        return [name for name in chunk.columns if name not in VOTE_ROLES and not name.startswith(ANSWER_PREFIX)]
    return []


def _by_people(reading: Reading, chunk: pd.DataFrame) -> pd.DataFrame:
    if "source" in chunk:
        chunk = refuse_rows(reading.file, chunk, chunk["source"].isin(["model", "rule"]), "no person gave this label.")
    too_long = chunk["worker"].str.len() > LONGEST_NAME
    return refuse_rows(reading.file, chunk, too_long, f"the worker's name is over {LONGEST_NAME} characters.")


def _as_answers(reading: Reading, chunk: pd.DataFrame) -> pd.DataFrame:
    spec = reading.study.spec
    known = choices_by_key(spec, reading.plan.labels)
    choices = chunk["label"].map({label: known.get(label_key(label)) for label in chunk["label"].unique()})
    for row, item, worker, label in chunk.loc[choices.isna(), SHOWN].itertuples(name=None):
        cause = f'"{label[:60]}" is not one of the study\'s answers ({", ".join(spec.label_question.option_ids)}).'
        reading.file.refuse(row, cause, f"{item} | {worker} | {label}"[:1000])
    chunk = chunk.assign(choice=choices)[choices.notna()]
    values = _values(reading, chunk)
    answers = pd.DataFrame(
        {
            "item": chunk["key"],
            "worker": chunk["worker"],
            "from_mturk": "AssignmentStatus" in chunk,
            "choice": chunk["choice"].astype("str"),
            "values": values,
            "time": chunk["time"] if "time" in chunk else pd.Series(index=chunk.index, dtype=DTYPE),
            "seconds": parse_numbers(chunk["seconds"], reading.file) if "seconds" in chunk else float("nan"),
        }
    )
    return answers[values != "refused"]


def _values(reading: Reading, chunk: pd.DataFrame) -> pd.Series:
    """Each whole answer as JSON, where columns like `Answer.when` hold the study's other questions."""
    spec = reading.study.spec
    present = {fold_name(name): name for name in chunk.columns}
    others = [question for question in spec.questions if question is not spec.label_question]
    asked = {present[key]: one for one in others if (key := fold_name(ANSWER_PREFIX + one.id)) in present}
    if not asked:
        return pd.Series(index=chunk.index, dtype="str")
    values = []
    for row, choice, *cells in chunk[["choice", *asked]].itertuples(name=None):
        try:
            given = zip(asked.values(), cells, strict=True)
            more = {question.id: follow_up_value(question, cell) for question, cell in given if cell.strip()}
            values.append(json.dumps({spec.label_question.id: choice, **more}))
        except InputError as error:
            reading.file.refuse(row, str(error))
            values.append("refused")
    return pd.Series(values, index=chunk.index, dtype="str")
