"""The analyses of cohorts. Each gets its page, job, downloads and command from `labeling.findings`."""

from typing import TYPE_CHECKING, Any

from labeling.cohorts import forms
from labeling.findings.forms import AnalysisForm
from labeling.findings.registry import Options, analysis
from labeling.jobs.progress import Progress
from labeling.studies.access import Can
from labeling.studies.models import Study
from models_ml.errors import InputError

if TYPE_CHECKING:
    from models_ml.cohorts.comparing import Clicks, Comparer
    from models_ml.cohorts.taxonomy import Taxonomy
    from models_ml.estimates.report import Report

SECTION = "Cohorts and concerns"


def cohort_analysis(name: str, title: str, form: type[AnalysisForm], ability: Can = Can.READ) -> Any:
    return analysis(name, title, form, kind="search", section=SECTION, ability=ability)


@cohort_analysis("match_cohorts", "Match the cohorts", forms.MatchForm, Can.MANAGE)
def match(study: Study, options: Options, progress: Progress) -> "Report":
    """Pair each user who showed the intent late with an early one from the same place who searches as much."""
    from labeling.cohorts.library import match_cohorts

    settings = study.spec.cohorts.changed(options)
    return match_cohorts(study, progress.job.user, settings, options["populations"], options["crosswalk"])


@cohort_analysis("find_clusters", "Find clusters", forms.ClusterForm, Can.MANAGE)
def cluster(study: Study, options: Options, progress: Progress) -> "Report":
    """Group topic URLs by the queries that they share, and open the groups for labeling. Filed clusters stay as they
    are; unfiled ones are replaced."""
    from labeling.cohorts.clustering import find_clusters

    return find_clusters(study, progress.job.user, study.spec.cohorts.changed(options), options["resolution"])


@cohort_analysis("concern_ratios", "Concerns of late against early", forms.ConcernForm)
def concerns(study: Study, options: Options, progress: Progress) -> "Report":
    """Click ratios by category and subcategory while the late cohort waited, and each cohort's shares over time."""
    from models_ml.cohorts.concerns import compare_cohorts

    return compare_cohorts(*concern_inputs(study, options, progress), options["period"])


@cohort_analysis("news_ratios", "News of late against early", forms.NewsForm)
def news(study: Study, options: Options, progress: Progress) -> "Report":
    """Click ratios of trusted and untrusted news and of each domain, and how a domain's ratio goes with its score."""
    from labeling.cohorts.library import click_reader, comparer_of
    from models_ml.cohorts.news import compare_news, read_trust

    comparer = comparer_of(study, options["method"])
    trust = read_trust(options["domains"], options["domain"], options["score"])
    clicks = click_reader(study).news_clicks(comparer.cohorts, trust.index)
    progress(0.4, "Resampling")
    return compare_news(comparer, clicks, trust, options["trusted_from"])


@cohort_analysis("demographic_ratios", "Concerns by demographic", forms.DemographicForm)
def demographic(study: Study, options: Options, progress: Progress) -> "Report":
    """Late users from places above a demographic's median, against those from places below it."""
    from models_ml.cohorts.concerns import read_demographic, split_at_median

    values = read_demographic(options["demographics"], options["place"], options["variable"])
    return split_at_median(*concern_inputs(study, options, progress), values, options["home"])


@cohort_analysis("near_intent", "Concerns near first intent", forms.RatioForm)
def near_intent(study: Study, options: Options, progress: Progress) -> "Report":
    """Late users' clicks within three days of their first intent against the rest, day by day, with Granger tests."""
    from models_ml.cohorts.near_intent import compare_near_intent

    return compare_near_intent(*concern_inputs(study, options, progress))


@cohort_analysis("profiles", "Profiles of the late cohort", forms.ProfileForm)
def profiles(study: Study, options: Options, progress: Progress) -> "Report":
    """Groups of late users with like concerns, by k-means on the log-ratios of their clicks."""
    from models_ml.cohorts.profile_report import profile_counts, profile_report

    comparer, clicks, taxonomy = concern_inputs(study, options, progress)
    counts = profile_counts(comparer, clicks, taxonomy, options["profile_clicks"], options["without"])
    return profile_report(counts, options["profile_clicks"], comparer.privacy, options["profiles"], comparer.seed)


def concern_inputs(study: Study, options: Options, progress: Progress) -> "tuple[Comparer, Clicks, Taxonomy]":
    from labeling.cohorts.library import click_reader, comparer_of
    from labeling.cohorts.stored_taxonomy import current_taxonomy

    comparer, taxonomy = comparer_of(study, options.get("method", "users")), current_taxonomy(study)
    if taxonomy.filings().empty:
        raise InputError("No cluster is filed yet. File some under subcategories, or import a taxonomy.")
    clicks = click_reader(study).topic_clicks(comparer.cohorts)
    progress(0.4, "Comparing")
    return comparer, clicks, taxonomy
