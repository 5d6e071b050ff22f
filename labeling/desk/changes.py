from django.db import transaction

from labeling import sql
from labeling.desk.models import Revision
from labeling.jobs.queue import enqueue
from labeling.studies.models import Study

# Answers that arrive within this many seconds share one refresh.
REFRESH_DELAY = 1


def mark_changed(study: Study) -> None:
    """Call this in any transaction that changes a study's votes, gold or labels."""
    sql.execute(
        "INSERT INTO desk_revision (study_id, number) VALUES (%s, 1)"
        " ON CONFLICT (study_id) DO UPDATE SET number = desk_revision.number + 1",
        study.pk,
    )
    # Only after the commit is a refresh that is still waiting sure to see this change.
    transaction.on_commit(lambda: enqueue("quality.refresh", study.pk, delay=REFRESH_DELAY), robust=True)


def revision_of(study: Study) -> int:
    return Revision.objects.filter(study=study).values_list("number", flat=True).first() or 0
