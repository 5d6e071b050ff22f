from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST

from labeling.exports.catalogue import EXPORTS
from labeling.studies.access import Can, study_view
from labeling.studies.models import Study

FORMAT_TITLES = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSONL", "parquet": "Parquet", "zip": "Zip", "html": "HTML"}


@study_view(Can.READ)
def home(request: HttpRequest, study: Study) -> HttpResponse:
    exports = [
        (name, export, [(format, FORMAT_TITLES.get(format, format.upper())) for format in export.formats[:4]])
        for name, export in EXPORTS.items()
    ]
    context = {"study": study, "exports": exports, "ids_only": "ids_only" in request.GET}
    return render(request, "exports/home.html", context)


@require_GET
@study_view(Can.READ)
def download(request: HttpRequest, study: Study, name: str, format: str) -> HttpResponseBase:
    from labeling.exports.downloads import export_response

    return export_response(study, name, format, ids_only="ids_only" in request.GET, for_spreadsheet=True)


@require_POST
@study_view(Can.MANAGE)
def download_archive(request: HttpRequest, study: Study) -> HttpResponseBase:
    from labeling.exports.downloads import archive_response

    return archive_response(study, request.user)
