"""This subject's analyses. The estimators are imported late, since every command loads this module."""

from typing import TYPE_CHECKING

from labeling.findings import parameters
from labeling.findings.registry import Options, analysis
from labeling.jobs.progress import Progress
from labeling.studies.models import Study
from models_ml.estimates.options import from_options

if TYPE_CHECKING:
    from models_ml.estimates.report import Report

CHECK = "Check and draw"


@analysis("prevalence", "Prevalence", parameters.PrevalenceForm)
def prevalence(study: Study, options: Options, progress: Progress) -> "Report":
    """What share of the items is in a class, with an interval from the random share, and whether the model drifts."""
    from labeling.findings.prevalence import study_prevalence

    return study_prevalence(study, **options)


@analysis("rates", "Rates by region", parameters.RatesForm, kind="search")
def rates(study: Study, options: Options, progress: Progress) -> "Report":
    """The share of people who showed the intent, by area and by day, corrected for the log's uneven coverage."""
    from labeling.findings.inputs import require_same_crosswalk, study_classifier
    from labeling.quality.refresh import refresh
    from labeling.search.library import floors, study_log
    from models_ml.estimates.rates import Geography, estimate_rates, score_ablation
    from models_ml.estimates.tallies import tally

    geography = Geography.read(
        options["level"], floors(study).region_users, options["populations"], options["crosswalk"]
    )
    if geography.floor > 1:
        require_same_crosswalk(study, options["crosswalk"])
    refresh(study)
    tallies = tally(study_log(study), study_classifier(study), geography.level, study.spec.findings, geography.floor)
    report = estimate_rates(tallies, geography)
    if options["reference"] is None:
        return report
    return score_ablation(report, options["reference"], _pair(options, "key"), options["y"], options["where"])


@analysis("interest", "Search interest", parameters.InterestForm, kind="search")
def interest(study: Study, options: Options, progress: Progress) -> "Report":
    """A phrase's popularity from 0 to 100, by day and by region, to set beside Google Trends."""
    from labeling.search.library import floors, study_log
    from models_ml.estimates.interest import search_interest

    return search_interest(study_log(study), options["phrase"], floors(study))


@analysis("counts", "Counts by time and place", parameters.CountsForm, kind="text")
def counts(study: Study, options: Options, progress: Progress) -> "Report":
    """Posts by epidemiological week, month and season, by US state and HHS region, and by group."""
    from labeling.findings.ensemble import ensemble_counts
    from labeling.findings.inputs import labeled_posts
    from labeling.quality.refresh import refresh
    from models_ml.estimates.post_counts import Counting, count_posts, read_background
    from models_ml.estimates.report import Report

    columns = {"place": options["place"], "group": options["group"], "country": "country"}
    refresh(study)
    weights = ensemble_counts(study, options["runs"], options["positive"], progress) if options["runs"] else None
    posts, notes = labeled_posts(study, options["positive"], weights, **columns)
    background = options["background"] and read_background(options["background"])
    counting = Counting(study.spec.findings.season_months, background, options["ratio"])
    return count_posts(posts, counting) + Report(notes=notes)


@analysis("thresholds", "Thresholds", parameters.ThresholdsForm, kind="text", section=CHECK)
def thresholds(study: Study, options: Options, progress: Progress) -> "Report":
    """How the model's threshold, and its F1 on the random share, change the correlation with a reference."""
    from labeling.findings.inputs import require_known, scored_population
    from labeling.quality.refresh import refresh
    from models_ml.estimates.series_reading import single_series
    from models_ml.estimates.thresholds import sweep_thresholds

    reference = single_series(
        options["reference"], options["reference_time"], options["y"], options["cumulative"], options["where"]
    )
    refresh(study)
    posts = scored_population(study, options["positive"])
    require_known(posts["score"], "score")
    return sweep_thresholds(posts, reference, study.spec.findings.season_months)


@analysis("correlate", "Check by region", parameters.RegionsForm, section=CHECK)
def correlate(study: Study, options: Options, progress: Progress) -> "Report":
    """Pearson, Spearman and weighted correlations with official figures, and a list of what did not match."""
    from models_ml.estimates.region_check import RegionCheck, check_regions

    check = from_options(RegionCheck, options | {"on": [_pair(options, "key"), *options["also_on"]]})
    return check_regions(options["estimates"], options["reference"], check)


@analysis("compare_series", "Check over time", parameters.SeriesForm, section=CHECK)
def compare_series(study: Study, options: Options, progress: Progress) -> "Report":
    """A series against a reference: the best lag, Granger's test, a linear fit, and each season beside the whole."""
    from models_ml.estimates.series_check import SeriesCheck, check_series

    pairs = {"time": _pair(options, "time"), "on": _pair(options, "key")}
    check = from_options(SeriesCheck, options | pairs | {"season_months": study.spec.findings.season_months})
    return check_series(options["estimates"], options["reference"], check)


@analysis("demographics", "Demographics", parameters.DemographicsForm, section=CHECK)
def demographics(study: Study, options: Options, progress: Progress) -> "Report":
    """Rates against income, age or any other trait of regions, and their spread within and between counties."""
    from models_ml.estimates.demographics import DemographicCheck, check_demographics

    check = from_options(DemographicCheck, options | {"on": [_pair(options, "key")]})
    return check_demographics(options["estimates"], options["reference"], check)


@analysis("draw_map", "Map", parameters.MapForm, section=CHECK)
def draw_map(study: Study, options: Options, progress: Progress) -> "Report":
    """Any table of US states or counties, or of regions whose shapes you upload."""
    from models_ml.estimates import maps
    from models_ml.estimates.sheets import filtered

    (sheet,) = filtered([options["table"]], options["where"])
    return maps.draw_map(sheet, options["region"], options["value"], options["shapes"])


@analysis("aggregate_rates", "Larger areas", parameters.AggregateForm, section=CHECK)
def aggregate_rates(study: Study, options: Options, progress: Progress) -> "Report":
    """A table of rates averaged up to states or any other grouping, weighted by population."""
    from models_ml.estimates.aggregates import aggregate_sheet

    limits = (options["low"], options["high"]) if options["low"] and options["high"] else None
    return aggregate_sheet(options["table"], options["x"], options["population"], options["by"], limits)


def _pair(options: Options, name: str) -> str:
    return f"{options[name]}={options[f'reference_{name}']}"
