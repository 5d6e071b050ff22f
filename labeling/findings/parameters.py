"""The forms of this subject's analyses."""

from typing import Any

from django import forms

from labeling.corpus.models import Item
from labeling.findings.forms import NOTHING, AnalysisForm, ColumnField, LinesField, ShapesField, TableField

LEVELS = [("zip", "ZIP code"), ("county", "County"), ("region", "Region")]
COMPUTED_GROUPS = ("state", "month", "season", "week")
SAMPLED_ITEMS = 50


def choices(*names: str) -> list[tuple[str, str]]:
    return [(name, name) for name in dict.fromkeys(names)]


def filters() -> LinesField:
    return LinesField(label="Filters", required=False, help_text="One to a line: Date=2021-08-31, population>=1000.")


def running_total() -> forms.NullBooleanField:
    answers = [NOTHING, ("true", "Yes"), ("false", "No")]
    help_text = "Its steps are compared then. It may start again each season."
    return forms.NullBooleanField(
        label="The reference is a running total", widget=forms.Select(choices=answers), help_text=help_text
    )


def reference_values(**options: Any) -> ColumnField:
    return ColumnField("reference", label="The reference's values", **options)


class ClassForm(AnalysisForm):
    """For analyses of one class of a study's items."""

    positive = forms.ChoiceField(label="Class")

    def prepare(self) -> None:
        self.offer("positive", *self.study.spec.classes)
        self.fields["positive"].initial = self.study.spec.positive or self.study.spec.classes[0]

    def imported_columns(self) -> list[str]:
        """Those of the first items of each import."""
        items = Item.objects.of(self.study)
        sources = [None, *self.study.sources.values_list("pk", flat=True)]
        firsts = (items.filter(source=source).values_list("extra", flat=True)[:SAMPLED_ITEMS] for source in sources)
        return sorted({name for extras in firsts for extra in extras for name in extra or {}})

    def offer(self, name: str, *values: str) -> None:
        field: Any = self.fields[name]
        field.choices = choices(*values) if field.required else [NOTHING, *choices(*values)]


class PrevalenceForm(ClassForm):
    by = forms.ChoiceField(label="Also for each", required=False)
    width = forms.FloatField(
        label="Wanted width", initial=0.05, min_value=0.001, max_value=1, help_text="0.05 is 2.5 points either way."
    )
    drift_by = forms.ChoiceField(
        label="Check for drift by", choices=choices("month", "season", "week"), initial="month"
    )

    def prepare(self) -> None:
        super().prepare()
        self.offer("by", *COMPUTED_GROUPS, *self.imported_columns())


class CountsForm(ClassForm):
    place = forms.ChoiceField(label="Column of places", required=False, help_text="Without one, each item's own place.")
    background = TableField(
        label="Background sample",
        required=False,
        help_text="Columns state and count, and perhaps season; or a row for each random post, with place and time.",
    )
    group = forms.ChoiceField(label="Column of groups", required=False, help_text="Such as gender.")
    ratio = LinesField(label="The two groups of the ratio", required=False, help_text="By default, the commonest two.")
    runs = LinesField(
        label="An ensemble of runs",
        required=False,
        help_text="Run numbers, one to a line. Their counts, weighted by F1, take the place of the study's labels.",
    )

    def prepare(self) -> None:
        super().prepare()
        columns = self.imported_columns()
        self.offer("place", *columns)
        self.offer("group", *columns)
        self.fields["place"].initial = next((name for name in columns if name.lower() == "state"), None)


class ThresholdsForm(ClassForm):
    reference = TableField(label="Reference")
    reference_time = ColumnField("reference", label="The reference's dates")
    y = reference_values()
    cumulative = running_total()
    where = filters()


class RatesForm(AnalysisForm):
    level = forms.ChoiceField(label="Smallest area", choices=LEVELS, initial="zip")
    populations = TableField(
        label="Populations",
        required=False,
        help_text="Columns zcta (or zip, county, region) and population. Columns county and state give totals.",
    )
    crosswalk = TableField(label="Crosswalk", required=False, help_text="Columns zip and zcta.")
    reference = TableField(label="Reference", required=False, help_text="To score each step of the classifier.")
    key = forms.CharField(label="Match it at the level", initial="state")
    reference_key = ColumnField("reference", label="The reference's regions", required=False)
    y = reference_values(required=False)
    where = filters()

    def clean(self) -> None:
        if self.cleaned_data.get("reference") and not self.cleaned_data.get("y"):
            self.add_error("y", "Choose the reference's column of values.")


class InterestForm(AnalysisForm):
    phrase = forms.CharField(label="Searches that contain", max_length=100)


class TwoTablesForm(AnalysisForm):
    estimates = TableField(label="Estimates")
    reference = TableField(label="Reference")
    x = ColumnField("estimates", label="The estimates' values")


class RegionsForm(TwoTablesForm):
    y = reference_values()
    key = ColumnField("estimates", label="The estimates' regions")
    reference_key = ColumnField("reference", label="The reference's regions")
    also_on = LinesField(label="Also match on", required=False, help_text="Pairs of columns, such as season=Season.")
    where = filters()
    latest = ColumnField("reference", label="Keep each region's last date in", required=False)
    by = ColumnField("estimates", "reference", label="Also correlate within each", required=False)
    weight = ColumnField("estimates", "reference", label="Weigh by", required=False)
    weight_sqrt = ColumnField("estimates", "reference", label="Or by the square root of", required=False)


class SeriesForm(TwoTablesForm):
    y = reference_values(required=False, help_text="Leave it out if each region or date has a column of its own.")
    time = ColumnField("estimates", label="The estimates' dates", initial="date")
    reference_time = ColumnField("reference", label="The reference's dates", required=False)
    key = ColumnField("estimates", label="The estimates' regions", required=False)
    reference_key = ColumnField("reference", label="The reference's regions", required=False)
    versus = ColumnField(
        "estimates", label="Set beside", required=False, help_text="Such as the other class, or another model's counts."
    )
    cumulative = running_total()
    where = filters()
    smooth_days = forms.IntegerField(label="Days of smoothing", initial=7, min_value=1, max_value=366)
    max_lag_days = forms.IntegerField(label="Longest lag, in days", initial=21, min_value=0, max_value=366)
    granger_lags = forms.IntegerField(
        label="Granger's lags",
        required=False,
        min_value=1,
        max_value=366,
        help_text="In periods. By default, up to the longest lag.",
    )
    scale = forms.ChoiceField(label="Draw as", choices=choices("z-score", "0-100"), initial="z-score")
    arima = forms.BooleanField(label="Find the ARIMA order too", required=False)


class DemographicsForm(TwoTablesForm):
    variables = LinesField(label="The reference's variables", help_text="Column names, one to a line.")
    key = ColumnField("estimates", label="The estimates' regions")
    reference_key = ColumnField("reference", label="The reference's regions")
    population = ColumnField("estimates", "reference", label="Population", required=False)
    by = ColumnField("estimates", "reference", label="Also correlate within each", required=False)
    within = ColumnField("estimates", "reference", label="Variation within and between", required=False)
    where = filters()


class MapForm(AnalysisForm):
    table = TableField(label="Table")
    shapes = ShapesField(label="Shapes", required=False, help_text="US states and counties are built in.")
    region = ColumnField("table", label="Regions")
    value = ColumnField("table", label="Values")
    where = filters()


class AggregateForm(AnalysisForm):
    table = TableField(label="Table")
    x = ColumnField("table", label="Rates")
    population = ColumnField("table", label="Population")
    by = ColumnField("table", label="Larger area")
    low = ColumnField("table", label="The rates' lower limits", required=False)
    high = ColumnField("table", label="Their upper limits", required=False)
