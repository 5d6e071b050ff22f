import pytest

from labeling.corpus.labels import write_labels
from labeling.corpus.models import Item
from labeling.desk.annotators import outside_annotator, set_excluded
from labeling.desk.answers import record_answer
from labeling.imports.uploads import import_path
from tests.fixtures import vote

POSTS = """id,text,time,state
1231188975727075329,=1+1 got my shot 😷,2021-03-14 10:30,OH
007,@you NA,,
8,=1+1 GOT my shot 😷!,,
9,never seen,,
"""
TURKER = "A1B2C3D4E5F6G7"


@pytest.fixture
def labeled(make_study, tmp_path):
    """Two items with votes, a duplicate of the first, and one that only a model has labeled."""
    study = make_study("flu-shot", text={"languages": []}, overlap={"votes": 4}, consensus={"fallback": ""})
    (tmp_path / "posts.csv").write_text(POSTS)
    import_path(study, tmp_path / "posts.csv")
    first, second, _, unseen = Item.objects.of(study).order_by("pk")
    for name in ("ann", "bob"):
        vote(first, name, "yes", when="received")
        vote(second, name, "no")
    record_answer(outside_annotator(study, "mturk", TURKER), first, {"vaccinated": "yes", "when": "intends"}, "a1")
    record_answer(outside_annotator(study, "machine", "llm"), first, {"vaccinated": "no"}, "m1")
    set_excluded(vote(second, "spammer", "yes", when="intends").annotator, None, True, "<b>Too fast</b>")
    write_labels(study, ["model", "model_confidence", "score"], [(unseen.pk, "other", 0.9, 0.1)])
    return study
