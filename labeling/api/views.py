"""The API's pages: its tokens and its documentation."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from labeling.api.models import Token
from labeling.api.tokens import create_token


@never_cache
@login_required
def tokens(request: HttpRequest) -> HttpResponse:
    secret = create_token(request.user, request.POST.get("name", "")) if request.method == "POST" else ""
    own = Token.objects.filter(user_id=request.user.pk or 0).order_by("pk")
    return render(request, "api/tokens.html", {"secret": secret, "tokens": own})


@require_POST
@login_required
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    Token.objects.filter(user_id=request.user.pk or 0, pk=pk).delete()
    return redirect("api:tokens")


def schema(request: HttpRequest) -> HttpResponse:
    from drf_spectacular.generators import SchemaGenerator

    return JsonResponse(SchemaGenerator().get_schema(public=True))


def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")
