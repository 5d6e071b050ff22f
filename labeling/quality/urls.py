from django.urls import include, path

from labeling.quality import annotator_views, item_views, report_views
from labeling.studies.access import Can
from labeling.studies.tabs import Tab

app_name = "quality"
TABS = [
    Tab("Items", "quality:items", group="Data"),
    Tab("Annotators", "quality:annotators", group="Labeling"),
    Tab("Adjudicate", "quality:queue", Can.ADJUDICATE, group="Labeling"),
    Tab("Quality", "quality:report"),
]
PANELS = [report_views.panel]
study_patterns = [
    path("quality/", report_views.report, name="report"),
    path("quality/panel/", report_views.live_panel, name="panel"),
    path("quality/<slug:name>.svg", report_views.plot, name="plot"),
    path("annotators/", annotator_views.annotators, name="annotators"),
    path("annotators/<int:pk>/change/", annotator_views.change_annotator, name="change_annotator"),
    path("adjudicate/", item_views.queue, name="queue"),
    path("items/", item_views.items, name="items"),
    path("items/<int:pk>/", item_views.item, name="item"),
    path("items/<int:pk>/decide/", item_views.decide, name="decide"),
]
urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
