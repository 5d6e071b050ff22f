from django.urls import path

from labeling.search import views

app_name = "search"
urlpatterns = [path("studies/<slug:slug>/log/", views.home, name="home")]
