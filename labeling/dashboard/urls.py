from django.urls import path

from labeling.dashboard import views
from labeling.studies.tabs import Tab

app_name = "dashboard"
TABS = [Tab("Overview", "dashboard:study", group="")]
urlpatterns = [
    path("", views.home, name="home"),
    path("studies/<slug:slug>/", views.overview, name="study"),
]
