from django.urls import path

from labeling.findings import views
from labeling.studies.tabs import Tab

app_name = "findings"
BASE = "studies/<slug:slug>/findings/"
urlpatterns = [
    path(BASE, views.home, name="home"),
    path(BASE + "new/<slug:name>/", views.new, name="new"),
    path(BASE + "tables/", views.upload, name="upload"),
    path(BASE + "tables/<int:pk>/remove/", views.remove_upload, name="remove_upload"),
    path(BASE + "<int:pk>/", views.show, name="finding"),
    path(BASE + "<int:pk>/delete/", views.delete, name="delete"),
    path(BASE + "<int:pk>/<str:name>.<slug:format>", views.download, name="download"),
]
TABS = [Tab("Findings", "findings:home")]
