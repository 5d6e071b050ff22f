"""Coverage-corrected rates of intent (Eq. 4 of Chang, Fourney and Horvitz), by area and by day."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from models_ml.errors import InputError
from models_ml.estimates import charts
from models_ml.estimates.aggregates import aggregate, wilson
from models_ml.estimates.areas import areas_of, read_crosswalk, read_populations
from models_ml.estimates.correlation import pearson
from models_ml.estimates.joins import join
from models_ml.estimates.maps import built_in_map
from models_ml.estimates.report import Exhibit, Report
from models_ml.estimates.series import smooth
from models_ml.estimates.sheets import Sheet, column_pair, filtered
from models_ml.estimates.tallies import Tallies
from models_ml.estimates.users import STAGES, Level, mean_active_users

VARIANTS = {
    "rate_queries": ("Seed queries alone", "queries"),
    "rate_labels": ("With rules and people's labels", "labels"),
    "rate": ("With the model's URLs too", "model"),
    "uncorrected": ("The same, with no coverage correction", "model"),
}


@dataclass(frozen=True)
class Geography:
    """`floor` is the fewest users and residents that an area is shown with. Without populations, users are weights."""

    level: Level
    floor: int
    populations: pd.DataFrame | None = None
    crosswalk: pd.Series | None = None

    @classmethod
    def read(cls, level: Level, floor: int, populations: Sheet | None, crosswalk: Sheet | None) -> "Geography":
        if crosswalk and level != "zip":
            raise InputError(f"A crosswalk maps ZIP codes. Leave it out at the level {level}.")
        people = read_populations(populations, level) if populations else None
        return cls(level, floor, people, read_crosswalk(crosswalk) if crosswalk else None)

    @property
    def groups(self) -> list[str]:
        return [] if self.populations is None else list(self.populations.columns.drop(["area", "population"]))


def estimate_rates(tallies: Tallies, geography: Geography) -> Report:
    monthly, firsts = (_with_areas(table, geography) for table in (tallies.monthly, tallies.firsts))
    every_area = _area_rates(monthly, firsts, geography)
    sizes = every_area[["active_users", "weight"]]
    areas = every_area[((sizes >= geography.floor) & (sizes > 0)).all(axis=1)]
    if areas.empty:
        raise InputError(
            f"No {geography.level} has {geography.floor} active users and as many residents, so none can be shown. "
            "Choose a coarser level, and check that the table of populations names the log's places."
        )
    overall = _aggregated(areas, pd.Series("all", areas.index, name="area"))
    tables = {group: _aggregated(areas, areas[group].where(areas[group] != "")) for group in reversed(geography.groups)}
    tables[geography.level] = areas.drop(columns=["weight", *STAGES]).reset_index(names=geography.level)
    report = Report(notes=_notes(overall.iloc[0], len(every_area) - len(areas), monthly, geography))
    if tallies.trimmed:
        report.notes.append(
            f"Areas that leave out their users from withheld smaller areas, who are under {geography.floor} and whom "
            f"subtraction would reveal: {tallies.trimmed:,}."
        )
    report.warnings += _warnings(areas, geography)
    report.exhibits += built_in_map(next(iter(tables.values())), "rate", "Share of people with the intent")
    report.exhibits += [
        Exhibit(f"by_{name}", f"Rates by {name}".replace("zip", "ZIP code"), table) for name, table in tables.items()
    ]
    report.exhibits += _daily(firsts, areas, geography)
    report.exhibits.append(Exhibit("ablation", "What each step adds", _ablation(areas, overall)))
    return report


def score_ablation(report: Report, reference: Sheet, on: str, y: str, where: Sequence[str] = ()) -> Report:
    """Adds to the ablation table each variant's correlation with a reference. `on` is like "state=Location"."""
    name = f"by_{column_pair(on)[0].lower()}"
    levels = [exhibit.name.removeprefix("by_") for exhibit in report.exhibits if exhibit.name.startswith("by_")]
    if name.removeprefix("by_") not in levels:
        raise InputError(f"The rates are by {', '.join(levels)}. Match the reference on one of those, not {on}.")
    joined = join(Sheet.of(report[name], "the rates"), filtered([reference], where)[0], [on])
    ablation, official = report["ablation"], joined.theirs.numbers(y)
    figures = pd.DataFrame([pearson(joined.ours.numbers(column), official) for column in ablation["column"]])
    ablation[list(figures.columns)] = figures
    return report + joined.report()


def _with_areas(table: pd.DataFrame, geography: Geography) -> pd.DataFrame:
    homes = table["home"].drop_duplicates()
    areas = areas_of(homes, geography.populations, geography.crosswalk).set_axis(homes)
    return table.assign(area=table["home"].map(areas))


def _area_rates(monthly: pd.DataFrame, firsts: pd.DataFrame, geography: Geography) -> pd.DataFrame:
    active = mean_active_users(monthly, by="area")
    found = firsts.groupby("area")[["users", *STAGES]].sum().reindex(active.index, fill_value=0)
    # Of everyone who was ever active, a binomial share shows the intent; Eq. 4 scales it to the monthly mean.
    low, high = (limit * found["users"] / active for limit in wilson(found["model"], found["users"]))
    table = pd.DataFrame({"rate": found["model"] / active, "low": low, "high": high, "active_users": active})
    table = table.assign(rate_queries=found["queries"] / active, rate_labels=found["labels"] / active, weight=active)
    table = table.join(found[list(STAGES)]).assign(over_one=table["rate"] > 1)
    if geography.populations is None:
        return table
    table = table.join(geography.populations.set_index("area"))
    people = table["population"]
    return table.assign(weight=people, coverage=active / people, uncorrected=found["model"] / people)


def _aggregated(areas: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    others = [column for column in (*VARIANTS, "coverage") if column in areas and column != "rate"]
    table = aggregate(areas, groups, others)
    table = table.assign(active_users=areas["active_users"].groupby(groups).sum(), over_one=table["rate"] > 1)
    table = table.rename(columns={"weight": "population"}) if "population" in areas else table.drop(columns="weight")
    return table.reset_index()


def _daily(firsts: pd.DataFrame, areas: pd.DataFrame, geography: Geography) -> list[Exhibit]:
    """Eq. 5 over the users whose first intent fell on each day."""
    shown = firsts.dropna(subset="day")[["area", "day", "users"]].join(areas, on="area", how="inner")
    if shown.empty:
        return []
    people = shown["users"] / shown["active_users"] * shown["weight"]
    days = pd.date_range(shown["day"].min(), shown["day"].max(), name="date")
    overall = (people.groupby(shown["day"]).sum().reindex(days, fill_value=0) / areas["weight"].sum()).to_frame("rate")
    overall = overall.assign(seven_day_mean=smooth(overall, 7)["rate"]).reset_index()
    chart = charts.lines(overall, "date", ["rate", "seven_day_mean"], "share with first intent")
    exhibits = [Exhibit("daily", "First intent by day", overall, chart)]
    for name in geography.groups[-1:] or (["region"] if geography.level == "region" else []):
        group = areas[name] if name in areas else areas.index.to_series()
        wide = people.groupby([shown["day"], shown["area"].map(group)]).sum().unstack(fill_value=0)
        wide = wide.reindex(days, fill_value=0) / areas["weight"].groupby(group).sum()[wide.columns]
        table = wide.rename_axis(columns=name).stack().reset_index(name="rate")
        exhibits.append(Exhibit(f"daily_by_{name}", f"First intent by day and {name}", table))
    return exhibits


def _ablation(areas: pd.DataFrame, overall: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (name, column, int(areas[stage].sum()), overall[column].iloc[0])
        for column, (name, stage) in VARIANTS.items()
        if column in overall
    ]
    return pd.DataFrame(rows, columns=["variant", "column", "users_with_intent", "rate"])


def _notes(overall: pd.Series, withheld: int, monthly: pd.DataFrame, geography: Geography) -> list[str]:
    notes = [
        f"{overall['rate']:.1%} showed the intent (95% interval {overall['low']:.1%} to {overall['high']:.1%}), "
        f"over {overall['areas']:,} areas with {overall['active_users']:,.0f} active users a month.",
        f"Areas with under {geography.floor} users or residents, withheld and left out of every total: {withheld:,}.",
    ]
    if unknown := monthly["home"][monthly["area"].isna()].nunique():
        notes.append(f"Places in the log that the table of populations does not list, left out: {unknown:,}.")
    return notes


def _warnings(areas: pd.DataFrame, geography: Geography) -> list[str]:
    warnings = []
    if over := areas["over_one"].sum():
        warnings.append(
            f"Areas with a rate over 1 (see over_one): {over:,}. The rate divides everyone who ever showed the intent "
            "by a monthly mean of active users, so it runs high where users come and go."
        )
    if geography.populations is None:
        warnings.append("With no table of populations, totals weigh areas by their users and so keep the log's skew.")
    return warnings
