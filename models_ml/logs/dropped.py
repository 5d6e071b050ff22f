from collections.abc import Collection

import pandas as pd

from models_ml.logs.settings import SearchSettings


def describe_dropped(
    regions: pd.DataFrame, repeats: int, not_urls: int, roles: Collection[str], settings: SearchSettings
) -> list[str]:
    """What stays out of the graphs, and why. `regions` is `count_regions`; `roles` are the columns that the log has."""
    counts = {
        "Rows that an earlier file holds too, counted once": repeats,
        "Clicks on something other than a URL, left out while their queries stay": not_urls,
        "Rows with no query, left out": regions["no_query"].sum(),
        f"Rows with a query of over {settings.max_query_length} characters, left out": regions["long_query"].sum(),
    }
    lines = [f"{cause}: {count:,}." for cause, count in counts.items() if count]
    if "session" not in roles and not {"user", "time"} <= set(roles):
        lines.append("The log has no session column, nor both user and time, so each row is a session by itself.")
    return lines
