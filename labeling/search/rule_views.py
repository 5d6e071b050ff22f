"""The editors of the seed rule and the URL rules. Each shows what a rule would do before it is saved."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from labeling.search.forms import SeedForm, UrlRulesForm
from labeling.search.models import Ranking
from labeling.studies.access import Can, study_view
from labeling.studies.models import Study
from models_ml.errors import InputError
from models_ml.logs.settings import SearchSettings


@study_view(Can.MANAGE)
def seeds(request: HttpRequest, study: Study) -> HttpResponse:
    from labeling.search import rules

    def preview(settings: SearchSettings) -> dict[str, Any]:
        found = rules.preview_seeds(study, settings.seeds)
        lists = {name: getattr(found, name).to_dict("records") for name in ("matches", "misses", "words")}
        return {**found._asdict(), **lists, "check": rules.seed_check(study)}

    return edit(request, study, "seeds", SeedForm, preview)


@study_view(Can.MANAGE)
def url_rules(request: HttpRequest, study: Study) -> HttpResponse:
    from labeling.search import rules

    def preview(settings: SearchSettings) -> dict[str, Any]:
        return rules.preview_url_rules(study, settings.url_rules)

    return edit(request, study, "url_rules", UrlRulesForm, preview)


def edit(
    request: HttpRequest,
    study: Study,
    page: str,
    form_class: type[SeedForm | UrlRulesForm],
    preview: Callable[[SearchSettings], dict[str, Any]],
) -> HttpResponse:
    """A post from htmx only previews. Any other post saves."""
    from labeling.search.rules import change_search, with_search

    settings, is_live = study.spec.search, "HX-Request" in request.headers
    form = form_class(settings, request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"study": study, "form": form, "has_log": Ranking.objects.filter(study=study).exists()}
    try:
        if form.is_bound:
            if not form.is_valid():
                raise InputError(next(iter(form.errors.values()))[0])
            if not is_live:
                change_search(study, form.changes(), request.user)
                messages.success(request, "Saved.")
                return redirect("search:home", study.slug)
            settings = with_search(study, form.changes()).search
        if context["has_log"]:
            context["preview"] = preview(settings)
    except InputError as error:
        context["problem"] = error
    return render(request, f"search/_{page}_preview.html" if is_live else f"search/{page}.html", context)


@require_POST
@study_view(Can.MANAGE)
def check_seeds(request: HttpRequest, study: Study) -> HttpResponse:
    from labeling.search.proposals import propose_seed_check

    return redirect(propose_seed_check(study, request.user))
