from django.urls import path

from labeling.cohorts import cluster_views, taxonomy_views, views
from labeling.studies.tabs import Tab

app_name = "cohorts"
TABS = [
    Tab("Cohorts", "cohorts:home", kind="search"),
    Tab("Clusters", "cohorts:clusters", kind="search"),
    Tab("Taxonomy", "cohorts:taxonomy", kind="search"),
]
CLUSTERS, TAXONOMY = "studies/<slug:slug>/clusters/", "studies/<slug:slug>/taxonomy/"
urlpatterns = [
    path("studies/<slug:slug>/cohorts/", views.home, name="home"),
    path(CLUSTERS, cluster_views.clusters, name="clusters"),
    path(CLUSTERS + "<int:pk>/", cluster_views.cluster, name="cluster"),
    path(CLUSTERS + "<int:pk>/file/", cluster_views.file, name="file"),
    path(CLUSTERS + "<int:pk>/split/", cluster_views.split, name="split"),
    path(TAXONOMY, taxonomy_views.taxonomy, name="taxonomy"),
    path(TAXONOMY + "treemap.<slug:extension>", taxonomy_views.treemap_image, name="treemap"),
    path(TAXONOMY + "taxonomy_<slug:part>.csv", taxonomy_views.export, name="export"),
    path(TAXONOMY + "import/", taxonomy_views.upload, name="upload"),
    path(TAXONOMY + "subcategories/", taxonomy_views.save_subcategory, name="add_subcategory"),
    path(TAXONOMY + "subcategories/<int:pk>/", taxonomy_views.save_subcategory, name="save_subcategory"),
    path(TAXONOMY + "categories/", taxonomy_views.rename_category, name="rename_category"),
]
