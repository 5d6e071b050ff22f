import tempfile
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header, urlencode
from django.views.decorators.http import require_POST

from labeling.findings import results, tables
from labeling.findings.models import Finding, Upload
from labeling.findings.registry import analyses_of, analysis_named
from labeling.findings.running import start_analysis
from labeling.studies.access import Can, study_view
from labeling.studies.models import Study
from models_ml.errors import InputError


@study_view(Can.READ)
def home(request: HttpRequest, study: Study) -> HttpResponse:
    sections: dict[str, list] = {}
    for analysis in analyses_of(study):
        sections.setdefault(analysis.section, []).append(analysis)
    context = {
        "study": study,
        "sections": list(sections.items()),
        "findings": study.findings.defer("exhibits"),
        "uploads": study.finding_uploads.order_by("name"),
    }
    return render(request, "findings/home.html", context)


@study_view(Can.READ)
def new(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    analysis = analysis_named(study, name)
    if request.method == "POST":
        parameters = {key: value for key, value in request.POST.items() if key != "csrfmiddlewaretoken"}
        form = analysis.form(study, parameters)
        if form.is_valid():
            return redirect(start_analysis(study, name, parameters, request.user))
    else:
        form = analysis.form(study, initial=request.GET.dict())
    return render(request, "findings/new.html", {"study": study, "analysis": analysis, "form": form})


@study_view(Can.READ)
def show(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    finding = get_object_or_404(study.findings, pk=pk)
    typed = {key: "\n".join(value) if isinstance(value, list) else value for key, value in finding.parameters.items()}
    context = {"study": study, "finding": finding, "parameters": list(typed.items()), "again": urlencode(typed)}
    return render(request, "findings/finding.html", context)


@study_view(Can.READ)
def download(request: HttpRequest, study: Study, pk: int, name: str, format: str) -> HttpResponseBase:
    return exhibit_response(get_object_or_404(study.findings, pk=pk), name, format)


def exhibit_response(finding: Finding, name: str, format: str) -> HttpResponseBase:
    content, media_type = results.exhibit_file(finding, name, format)
    disposition = content_disposition_header(True, f"{finding.study.slug}-{finding.analysis}-{name}.{format}")
    return StreamingHttpResponse(content, media_type, headers={"Content-Disposition": disposition})


@require_POST
@study_view(Can.MANAGE)
def delete(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    results.delete_finding(get_object_or_404(study.findings, pk=pk), request.user)
    return redirect("findings:home", study.slug)


@require_POST
@study_view(Can.MANAGE)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    added = receive_table(study, request.FILES.get("file"), request.user)
    messages.success(request, f"{added.name} has {added.rows:,} {'shapes' if added.is_shapes else 'rows'}.")
    return redirect("findings:home", study.slug)


def receive_table(study: Study, file: UploadedFile | None, user: Any) -> Upload:
    if file is None or not file.name:
        raise InputError("Choose a file to upload.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        return tables.add_upload(study, path, file.name, user)


@require_POST
@study_view(Can.MANAGE)
def remove_upload(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    tables.remove_upload(get_object_or_404(study.finding_uploads, pk=pk), request.user)
    return redirect("findings:home", study.slug)
