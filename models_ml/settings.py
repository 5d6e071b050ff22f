from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """One table of a study file. A misspelt key is an error, never a silently ignored setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)


class Privacy(Section):
    """How many distinct users must stand behind a thing before anyone is shown it."""

    query_users: int = 50
    url_users: int = 5
    region_users: int = 50
