from django.urls import path

from labeling.exports import views
from labeling.studies.tabs import Tab

app_name = "exports"
TABS = [Tab("Export", "exports:home", group="Results")]
urlpatterns = [
    path("studies/<slug:slug>/export/", views.home, name="home"),
    path("studies/<slug:slug>/export/archive/", views.download_archive, name="archive"),
    path("studies/<slug:slug>/export/<slug:name>.<slug:format>", views.download, name="download"),
]
