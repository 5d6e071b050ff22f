from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeling.command import DatabaseCommand
from labeling.findings.forms import LinesField, TableField
from labeling.findings.models import Finding
from labeling.findings.registry import Analysis, analyses_of, analysis_named
from labeling.findings.results import IMAGE_TYPES, exhibit_file, exhibit_table
from labeling.findings.running import analyse_here
from labeling.findings.tables import add_upload
from labeling.studies.access import study_named
from labeling.studies.models import Study
from models_ml.errors import InputError


class Command(DatabaseCommand):
    help = "Run one of a study's analyses and store the finding. With no analysis, list them with their parameters."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("analysis", nargs="?")
        parser.add_argument("parameters", nargs="*", metavar="KEY=VALUE", help="a table's value may be a file's path")
        parser.add_argument("-o", "--out", type=Path, metavar="FOLDER", help="save its tables and images here too")

    def handle(self, **options: Any) -> None:
        study = study_named(options["study"])
        if not options["analysis"]:
            self.stdout.write("\n\n".join(usage(study, analysis) for analysis in analyses_of(study)))
            return
        analysis = analysis_named(study, options["analysis"])
        finding = analyse_here(study, analysis.name, parse_parameters(study, analysis, options["parameters"]))
        self.stdout.write(as_text(finding))
        if options["out"]:
            save_files(finding, options["out"])


def usage(study: Study, analysis: Analysis) -> str:
    lines = [
        f"  {field.name}={'' if field.initial is None else field.initial}  {field.label}"
        f"{' (required)' * (field.field.required and field.initial is None)}. {field.help_text}".rstrip()
        for field in analysis.form(study)
    ]
    return "\n".join([f"{analysis.name}: {analysis.description}", *lines])


def parse_parameters(study: Study, analysis: Analysis, pairs: list[str]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"Write “{pair}” as KEY=VALUE.")
        field = analysis.form.base_fields.get(key)
        if isinstance(field, LinesField):
            parameters.setdefault(key, []).append(value)
        elif isinstance(field, TableField) and Path(value).is_file():
            parameters[key] = add_upload(study, Path(value), value).name
        else:
            parameters[key] = value
    return parameters


def as_text(finding: Finding) -> str:
    from models_ml.estimates.report import Exhibit, Report
    from models_ml.estimates.saving import report_text

    exhibits = [Exhibit(part["name"], part["title"], exhibit_table(finding, part["name"])) for part in finding.exhibits]
    keys = ", ".join(f"{finding.pk}/{exhibit.name}" for exhibit in exhibits)
    return f"{report_text(Report(exhibits, finding.notes, finding.warnings))}\n\nStored as the tables {keys}."


def save_files(finding: Finding, folder: Path) -> None:
    from models_ml.files.writing import write_bytes

    for exhibit in finding.exhibits:
        for format in ("csv", *(IMAGE_TYPES if exhibit["image"] else ())):
            write_bytes(exhibit_file(finding, exhibit["name"], format)[0], folder / f"{exhibit['name']}.{format}")
