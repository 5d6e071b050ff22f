"""The page of annotators, and the owner's decisions about them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from labeling.desk.annotators import obstacle, reset_quiz, set_excluded
from labeling.desk.models import Channel
from labeling.studies.access import Can, go_back, study_view
from labeling.studies.models import Study
from models_ml.errors import InputError

ORDERS = {
    "votes": F("standing__votes").desc(nulls_last=True),
    "agreement": F("standing__agreement").asc(nulls_last=True),
    "accuracy": F("standing__accuracy").asc(nulls_last=True),
    "gold": F("standing__gold_accuracy").asc(nulls_last=True),
    "seconds": F("standing__seconds").asc(nulls_last=True),
}


@study_view(Can.READ)
def annotators(request: HttpRequest, study: Study) -> HttpResponse:
    # Those of an import that is still hidden have no votes that count, and so no standing.
    people = study.annotators.exclude(channel=Channel.MACHINE).exclude(channel=Channel.IMPORTED, standing=None)
    order = ORDERS.get(request.GET.get("order", ""), ORDERS["votes"])
    page = Paginator(people.select_related("standing").order_by(order, "pk"), 50).get_page(request.GET.get("page"))
    rows = [(annotator, obstacle(annotator)) for annotator in page]
    return render(request, "quality/annotators.html", {"study": study, "page": page, "rows": rows})


@require_POST
@study_view(Can.MANAGE)
def change_annotator(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    annotator, action = get_object_or_404(study.annotators, pk=pk), request.POST.get("action")
    if action == "exclude":
        set_excluded(annotator, request.user, True, f"Excluded by {request.user.get_username()}.")
        messages.success(request, f"The votes of {annotator} no longer count, and their items are open again.")
    elif action == "readmit":
        set_excluded(annotator, request.user, False)
        messages.success(request, f"The votes of {annotator} count again.")
    elif action == "reset_quiz":
        reset_quiz(annotator, request.user)
        messages.success(request, f"{annotator} can take the quiz again.")
    else:
        raise InputError("An annotator's actions are exclude, readmit and reset_quiz.")
    return go_back(request, study)
