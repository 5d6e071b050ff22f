"""A participant's way in and out. They have no account: their browser's session holds their visit."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from labeling.crowd.link import channel as link
from labeling.crowd.models import Launch, Submission, new_token
from labeling.crowd.participants import has_work_left, launch_behind
from labeling.crowd.prolific.arrivals import arrive
from labeling.crowd.prolific.channel import completion_url
from labeling.desk.models import Channel
from labeling.desk.visits import admit, close_visit, is_admitted
from models_ml.errors import InputError


@never_cache
def enter(request: HttpRequest, key: str) -> HttpResponse:
    try:
        launch = launch_behind(key)
        return (enter_from_prolific if launch.channel == Channel.PROLIFIC else enter_by_link)(request, launch)
    except InputError as error:
        return render(request, "problem.html", {"title": "You cannot start", "message": error}, status=403)


def enter_from_prolific(request: HttpRequest, launch: Launch) -> HttpResponse:
    ids = (request.GET.get(name, "") for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))
    return sit_down(request, arrive(launch, *ids))


def enter_by_link(request: HttpRequest, launch: Launch) -> HttpResponse:
    """Only a POST takes a place, since chat and mail programs open links to preview them."""
    participant = request.POST.get("participant") or request.GET.get(launch.terms.parameter, "")
    # Named before they press Start, so that both halves of a double click come from the same browser.
    browser = request.session.setdefault("browser", new_token())
    earlier = link.earlier_submission(launch, participant) if participant else None
    if request.method == "POST" or (earlier and earlier.browser == browser):
        return sit_down(request, link.enter(launch, participant, browser))
    may_be_returning = earlier if participant else launch.submissions.filter(state=Submission.State.WORKING).exists()
    if not may_be_returning:
        link.check_open(launch)
    return render(request, "crowd/enter.html", {"study": launch.study, "launch": launch, "participant": participant})


def sit_down(request: HttpRequest, submission: Submission) -> HttpResponse:
    assert submission.visit
    admit(request, submission.visit)
    return redirect(submission.visit)


@never_cache
def finish(request: HttpRequest, pk: int) -> HttpResponse:
    submission = get_object_or_404(Submission, pk=pk)
    launch, visit = submission.launch, submission.visit
    if visit is None or not is_admitted(request, visit.pk):
        raise Http404
    if has_work_left(visit):
        return redirect(visit)
    if launch.channel == Channel.PROLIFIC:
        # Prolific will tell us that it is submitted. Until then it cannot be paid.
        close_visit(visit)
        return redirect(completion_url(launch))
    link.hand_in(submission)
    return render(request, "crowd/finished.html", {"study": launch.study, "submission": submission})
