"""The parameters of the analyses of cohorts."""

from django import forms

from labeling.findings.forms import AnalysisForm, ColumnField, LinesField, TableField


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"})
    input_formats = ["%Y-%m-%d"]


class SettingsForm(AnalysisForm):
    """Fields that are named like a key of the study file's [cohorts] table start from its value."""

    def prepare(self) -> None:
        for name, value in self.study.spec.cohorts.model_dump(mode="json").items():
            if name in self.fields:
                self.fields[name].initial = value


class MatchForm(SettingsForm):
    early_until = DayField(label="Early: first intent by", required=False, help_text="Blank: a third into the log.")
    late_from = DayField(label="Late: first intent from", required=False, help_text="Blank: two thirds into the log.")
    clicks_from = DayField(label="Study their clicks from", required=False, help_text="Blank: the log's first day.")
    caliper = forms.FloatField(label="Largest difference in queries a month", min_value=0)
    populations = TableField(required=False, help_text="Columns zcta (or zip) and population, to correct for coverage.")
    crosswalk = TableField(required=False, help_text="Columns zip and zcta, where the two differ.")


class ClusterForm(SettingsForm):
    smallest_cluster = forms.IntegerField(
        label="Wanted URLs in a cluster, from",
        required=False,
        min_value=1,
        help_text="Blank: 100 to 500 among 33,000 URLs, and less among fewer.",
    )
    largest_cluster = forms.IntegerField(label="Wanted URLs in a cluster, to", required=False, min_value=1)
    resolution = forms.FloatField(required=False, help_text="Blank: tuned for the most clusters of the wanted size.")
    weighting = forms.ChoiceField(
        choices=[("walk", "Each query weighs as its clicks"), ("product", "As the square of its clicks (the paper's)")]
    )


class RatioForm(AnalysisForm):
    method = forms.ChoiceField(
        initial="users",
        choices=[
            ("users", "Shares of clicks, resampling users"),
            ("clicks", "Shares of clicks, resampling clicks (the paper's)"),
            ("per-user", "Mean of users' own shares, resampling users"),
        ],
        help_text="One person's clicks are not independent, so resampling clicks gives intervals that are too narrow.",
    )


class ConcernForm(RatioForm):
    period = forms.ChoiceField(
        label="Shares over time by", initial="week", choices=[("week", "Week"), ("month", "Month")]
    )


class NewsForm(RatioForm):
    domains = TableField(help_text="News domains and their trust scores.")
    domain = ColumnField("domains", required=False, label="Column of domains", help_text="Blank: domain.")
    score = ColumnField(
        "domains", required=False, label="Column of scores", help_text="Blank: score, or the only one of numbers."
    )
    trusted_from = forms.FloatField(
        required=False, help_text="Blank: 0.6 for scores up to 1, and 60 for those up to 100."
    )


class DemographicForm(RatioForm):
    demographics = TableField(help_text="One row for each place. The median is taken over all of its rows.")
    place = ColumnField("demographics", label="Column of places")
    variable = ColumnField("demographics", label="Column to split at its median")
    home = forms.ChoiceField(
        label="The places are",
        initial="area",
        choices=[("area", "ZIP codes or ZCTAs"), ("region", "Counties, or the regions of a log without counties")],
    )


class ProfileForm(SettingsForm):
    profile_clicks = forms.IntegerField(label="Fewest clicks of a user", min_value=1)
    profiles = forms.IntegerField(required=False, min_value=2, max_value=20, help_text="Blank: chosen by the elbow.")
    without = LinesField(label="Categories to leave out", required=False, help_text="One to a line.")
