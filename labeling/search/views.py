from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from labeling.studies.access import Can, study_view
from labeling.studies.models import Study


@study_view(Can.READ)
def home(request: HttpRequest, study: Study) -> HttpResponse:
    return redirect(study)
