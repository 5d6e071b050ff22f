from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class LabelingConfig(AppConfig):
    name = "labeling"

    def ready(self) -> None:
        autodiscover_modules("tasks")
