"""A search study with a small simulated log, in which concerns are planted."""

import pandas as pd

from labeling.jobs.running import run_here
from models_ml.cohorts.simulate import SimulatedConcerns
from models_ml.logs.simulate import SimulatedLog


def simulated_study(make_study, folder):
    simulated = SimulatedLog(rows=35_000, regions=1)
    concerns = SimulatedConcerns(simulated.people, clicks=40, urls_per_topic=32)
    pd.concat([simulated.log(), concerns.log()]).to_parquet(folder / "log.parquet", index=False)
    study = make_study(
        "vaccine-intent",
        simulated=True,
        findings={"active_queries": 1, "home_queries": 1},
        privacy={"query_users": 10, "url_users": 3, "region_users": 10},
        cohorts={"topic_terms": [".example/vaccine-"], "smallest_cluster": 20, "largest_cluster": 60},
    )
    run_here("search.import_log", study.pk, path=str(folder / "log.parquet"))
    return study, simulated, concerns
