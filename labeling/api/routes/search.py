"""A search study's log and taxonomy. Seeds and URL rules are in the study's settings."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request

from labeling.api.routes.jobs import STARTS_JOB
from labeling.api.routing import FILE, OBJECT, Input, route
from labeling.cohorts import filing
from labeling.cohorts.companion import open_queries, open_urls
from labeling.cohorts.models import Cluster, ClusterUrl, Subcategory
from labeling.jobs.models import Job
from labeling.jobs.queue import enqueue
from labeling.search import views
from labeling.search.library import floors
from labeling.search.summary import summarise
from labeling.studies.access import Can
from labeling.studies.models import Study


@route("GET", "log/", Can.READ, returns=OBJECT)
def get_log(request: Request, study: Study) -> dict[str, Any]:
    """Its regions, and what was dropped and withheld."""
    return summarise(study)


class LogAction(Input):
    action = serializers.ChoiceField(["rank", "compare_recall", "check_redirects"])


@route("POST", "log/", Can.MANAGE, takes=LogAction, **STARTS_JOB)
def act_on_log(request: Request, study: Study, action: str) -> Job:
    return views.start_job(study, request.user, f"search.{action}")


@route("POST", "seed-check/", Can.MANAGE, returns=OBJECT, status=201)
def propose_seed_check(request: Request, study: Study) -> dict[str, int]:
    """A batch of each region's top and bottom seed queries."""
    from labeling.search import proposals

    return {"batch": proposals.propose_seed_check(study, request.user).number}


class Region(Input):
    region = serializers.CharField(default="", allow_blank=True)


class Around(Region):
    url = serializers.CharField()


@route("GET", "ranking/", Can.READ, takes=Region, returns=OBJECT)
def get_ranking(request: Request, study: Study, region: str) -> dict[str, Any]:
    """The top URLs by S-PPR that pass the privacy floor, of one region or of all."""
    from labeling.search.inspection import ranked_urls

    urls = ranked_urls(study, region or None)
    return {"results": urls.astype(object).where(urls.notna(), None).to_dict("records")}


@route("GET", "neighbourhood.graphml", Can.READ, takes=Around, returns=FILE)
def get_neighbourhood(request: Request, study: Study, url: str, region: str) -> HttpResponse:
    return views.graphml_response(study, url, region)


class SubcategorySerializer(serializers.ModelSerializer):
    class Meta:
        model = Subcategory
        fields = ["id", "category", "name"]


class SubcategoryNames(Input):
    category = serializers.CharField()
    name = serializers.CharField()


@route("GET", "subcategories/", Can.READ, returns=SubcategorySerializer, paged=True)
def list_subcategories(request: Request, study: Study) -> QuerySet[Subcategory]:
    return study.subcategories.all()


@route("POST", "subcategories/", Can.ADJUDICATE, takes=SubcategoryNames, returns=SubcategorySerializer, status=201)
def add_subcategory(request: Request, study: Study, category: str, name: str) -> Subcategory:
    return filing.save_subcategory(study, request.user, category, name)


@route("PUT", "subcategories/<int:id>/", Can.ADJUDICATE, takes=SubcategoryNames, returns=SubcategorySerializer)
def rename_subcategory(request: Request, study: Study, id: int, category: str, name: str) -> Subcategory:
    return filing.save_subcategory(study, request.user, category, name, get_object_or_404(study.subcategories, pk=id))


@route("DELETE", "subcategories/<int:id>/", Can.ADJUDICATE)
def delete_subcategory(request: Request, study: Study, id: int) -> None:
    filing.delete_subcategory(get_object_or_404(study.subcategories, pk=id), request.user)


class ClusterSerializer(serializers.ModelSerializer):
    queries = serializers.SerializerMethodField()

    class Meta:
        model = Cluster
        fields = ["id", "key", "size", "clicks", "queries", "description", "first", "second"]

    def get_queries(self, cluster: Cluster) -> list[Any]:
        return open_queries(cluster, floors(cluster.study))


class ClusterUrlSerializer(serializers.ModelSerializer):
    class Meta:
        model = ClusterUrl
        fields = ["url", "clicks", "users"]


class Filing(Input):
    subcategories = serializers.ListField(child=serializers.IntegerField(), max_length=2)
    description = serializers.CharField(required=False, allow_blank=True)


@route("GET", "clusters/", Can.READ, returns=ClusterSerializer, paged=True)
def list_clusters(request: Request, study: Study) -> QuerySet[Cluster]:
    """The analysis find_clusters makes them. They are labeled in the companion study."""
    return Cluster.objects.of(study).prefetch_related("study")


def cluster_of(study: Study, id: int) -> Cluster:
    return get_object_or_404(Cluster.objects.of(study), pk=id)


@route("GET", "clusters/<int:id>/urls/", Can.READ, returns=ClusterUrlSerializer, paged=True)
def list_cluster_urls(request: Request, study: Study, id: int) -> QuerySet[ClusterUrl]:
    return open_urls(floors(study)).filter(cluster=cluster_of(study, id))


@route("PUT", "clusters/<int:id>/filing/", Can.ADJUDICATE, takes=Filing)
def file_cluster(
    request: Request, study: Study, id: int, subcategories: list[int], description: str | None = None
) -> None:
    chosen = [get_object_or_404(study.subcategories, pk=pk) for pk in subcategories]
    filing.file_cluster(cluster_of(study, id), request.user, chosen, description)


@route("POST", "clusters/<int:id>/split/", Can.ADJUDICATE, **STARTS_JOB)
def split_cluster(request: Request, study: Study, id: int) -> Job:
    return enqueue("cohorts.split", study.pk, user=request.user, cluster_id=cluster_of(study, id).pk)
