"""Label Studio's JSON export: a task with its data and annotations."""

from collections.abc import Iterator
from typing import Any

from models_ml.files.roles import ANSWER_PREFIX

Record = dict[str, Any]
ANSWER_TIME = "answered_at"
OWN_COLUMNS = ("task", "worker", ANSWER_TIME, "seconds")


def is_task(record: Record) -> bool:
    has_results = any(isinstance(record.get(name), list) for name in ("annotations", "completions", "predictions"))
    return isinstance(record.get("data"), dict) and (has_results or record.keys() <= {"id", "data", "meta"})


def answers_of(task: Record, number: int) -> Iterator[Record]:
    """A record per annotation, or one with no worker for a task that has none. Skips and predictions are left out."""
    data = {f"data.{name}" if name in OWN_COLUMNS else name: value for name, value in task["data"].items()}
    item = {"task": task.get("id", number), **data}
    given = task.get("annotations") or task.get("completions") or ()
    annotations = [one for one in given if one.get("result") and not one.get("was_cancelled")]
    if not annotations:
        yield {**item, "worker": ""}
    for annotation in annotations:
        yield {
            **item,
            "worker": _person(annotation.get("completed_by")) or annotation.get("created_username"),
            ANSWER_TIME: annotation.get("updated_at") or annotation.get("created_at"),
            "seconds": annotation.get("lead_time"),
            **{ANSWER_PREFIX + part["from_name"]: _value(part) for part in annotation["result"] if "value" in part},
        }


def _person(person: Any) -> Any:
    return (person.get("email") or person.get("id")) if isinstance(person, dict) else person


def _value(part: Record) -> Any:
    value = part["value"].get("text" if part.get("type") == "textarea" else part.get("type"), part["value"])
    return value[0] if isinstance(value, list) and len(value) == 1 else value
