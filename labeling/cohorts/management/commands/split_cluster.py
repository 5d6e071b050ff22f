from argparse import ArgumentParser
from typing import Any

from labeling.cohorts.models import Cluster
from labeling.command import DatabaseCommand
from labeling.jobs.running import run_here
from labeling.studies.access import study_named
from models_ml.errors import InputError


class Command(DatabaseCommand):
    help = "Replace an unclear cluster with its parts, and open them for labeling."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("cluster", help="its id, as on the page and in taxonomy_clusters")

    def handle(self, **options: Any) -> None:
        study = study_named(options["study"])
        cluster = Cluster.objects.of(study).filter(key=options["cluster"]).first()
        if cluster is None:
            raise InputError(f"This study has no cluster “{options['cluster']}”.")
        self.stdout.write(run_here("cohorts.split", study.pk, cluster_id=cluster.pk).result["message"])
