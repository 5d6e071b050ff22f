"""An analysis's parameters are a form, which the page, the command and the API all fill in."""

from functools import cached_property
from typing import Any

from django import forms

from labeling.findings.tables import Table, tables_of
from labeling.studies.models import Study

NOTHING = ("", "—")


class TableField(forms.ChoiceField):
    """An uploaded table, or a table of an earlier finding."""

    holds_shapes = False

    def widget_attrs(self, widget: forms.Widget) -> dict[str, str]:
        # The form is fetched again, so that its column fields offer this table's columns.
        return {"hx-get": "?", "hx-include": "#parameters", "hx-select": "#parameters", "hx-target": "#parameters",
                "hx-swap": "outerHTML"}  # fmt: skip


class ShapesField(TableField):
    holds_shapes = True


class ColumnField(forms.CharField):
    """A column of the tables that the fields named in `of` hold."""

    def __init__(self, *of: str, **options: Any) -> None:
        super().__init__(**options)
        self.of = of


class LinesField(forms.CharField):
    """A list of strings, typed one to a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(self.prepare_value(value)).splitlines() if line.strip()]


class AnalysisForm(forms.Form):
    """A subclass declares fields. One that is left out takes its `initial`, so a checkbox must start unticked."""

    def __init__(self, study: Study, data: dict[str, Any] | None = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        self.study = study
        self.prepare()
        if data is not None:
            self.data = {name: field.initial for name, field in self.fields.items()} | data
        for field in self.fields.values():
            if isinstance(field, TableField):
                tables = [table for table in self.tables.values() if table.is_shapes == field.holds_shapes]
                field.choices = [NOTHING, *((table.key, table.title) for table in tables)]
            elif isinstance(field, ColumnField):
                field.widget = forms.Select(choices=[NOTHING, *((name, name) for name in self._columns(field))])

    def prepare(self) -> None:
        """Set the choices and initial values that depend on `self.study`."""

    @cached_property
    def tables(self) -> dict[str, Table]:
        return tables_of(self.study)

    def opened(self) -> dict[str, Any]:
        """The cleaned data, with a Sheet or Shapes for each chosen table, and None where none was chosen."""
        chosen = {name: self.cleaned_data[name] for name, field in self.fields.items() if isinstance(field, TableField)}
        return self.cleaned_data | {name: self.tables[key].open() if key else None for name, key in chosen.items()}

    def _columns(self, field: ColumnField) -> list[str]:
        tables = (self.tables.get(str(self[name].value())) for name in field.of)
        return list(dict.fromkeys(column for table in tables if table for column in table.columns))
