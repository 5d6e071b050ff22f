from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from labeling.jobs.models import Worker


def health(request: HttpRequest) -> HttpResponse:
    try:
        workers = Worker.objects.alive().count()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok", "workers": workers})


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "This form is out of date, or cookies are blocked. Go back, reload the page and send it again."
    return render(request, "problem.html", {"title": "Not sent", "message": message}, status=403)
