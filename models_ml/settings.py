from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """One table of a study file. A misspelt key is an error, never a silently ignored setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True, allow_inf_nan=False)


class Privacy(Section):
    """How many distinct users must stand behind a thing before anyone is shown it."""

    query_users: int = Field(50, ge=0, description="Distinct users who must have issued a query before it is shown.")
    url_users: int = Field(5, ge=0, description="Distinct users who must have clicked a URL before it is shown.")
    region_users: int = Field(50, ge=0, description="A region or group with fewer users is suppressed.")

    def exceeds(self, floors: dict[str, int]) -> bool:
        """Whether any floor is higher than in `floors`, an earlier `model_dump`."""
        return any(getattr(self, name) > floor for name, floor in floors.items())
