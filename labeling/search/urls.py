from django.urls import include, path

from labeling.search import rule_views, views
from labeling.studies.access import Can
from labeling.studies.tabs import Tab

app_name = "search"
TABS = [
    Tab("Search log", "search:home", kind="search", group="Data"),
    Tab("Ranked URLs", "search:ranking", kind="search", group="Data"),
    Tab("Seed rule", "search:seeds", Can.MANAGE, kind="search", group="Data"),
    Tab("URL rules", "search:url_rules", Can.MANAGE, kind="search", group="Data"),
]
PANELS = [views.panel]
study_patterns = [
    path("log/", views.home, name="home"),
    path("log/rank/", views.start, {"job_name": "search.rank"}, name="rank"),
    path("log/recall/", views.start, {"job_name": "search.compare_recall"}, name="compare_recall"),
    path("log/redirects/", views.redirects, name="redirects"),
    path("log/redirects/check/", views.start, {"job_name": "search.check_redirects"}, name="check_redirects"),
    path("ranking/", views.ranking, name="ranking"),
    path("ranking/urls.csv", views.ranking_file, name="ranking_file"),
    path("ranking/around/", views.around, name="around"),
    path("ranking/around.graphml", views.graphml, name="graphml"),
    path("seeds/", rule_views.seeds, name="seeds"),
    path("seeds/check/", rule_views.check_seeds, name="check_seeds"),
    path("url-rules/", rule_views.url_rules, name="url_rules"),
]
urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
