from collections.abc import Mapping
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from models_ml.errors import InputError
from models_ml.logs.settings import Term
from models_ml.settings import Section

Weighting = Literal["walk", "product"]
Method = Literal["users", "clicks", "per-user"]


class CohortSettings(Section):
    """The [cohorts] table of a study file."""

    early_until: date | None = Field(
        None, description="The early group first showed intent on or before this day. None: a third into the log."
    )
    late_from: date | None = Field(
        None, description="The late group first showed intent on or after this day. None: two thirds into the log."
    )
    clicks_from: date | None = Field(None, description="Clicks before this day are not clustered or compared.")
    caliper: float = Field(10, ge=0, description="Matched users differ by at most this many queries a month.")
    topic_terms: tuple[Term, ...] = Field(
        (), description="A topic URL contains one of these. None: the keywords of [search], or else every URL."
    )
    smallest_cluster: int | None = Field(
        None, ge=1, description="The low end of the wanted cluster size, in URLs. None: scaled to the number of URLs."
    )
    largest_cluster: int | None = Field(None, ge=1, description="The high end of the wanted cluster size.")
    weighting: Weighting = Field("walk", description="Co-click weights: walk, or the paper's product of counts.")
    profile_clicks: int = Field(10, ge=1, description="Profiles group the users with at least this many clicks.")

    @model_validator(mode="after")
    def check_order(self) -> Self:
        if self.early_until and self.late_from and self.early_until >= self.late_from:
            raise ValueError("the early group must end before the late group begins")
        if self.smallest_cluster and self.largest_cluster and self.smallest_cluster > self.largest_cluster:
            raise ValueError("the smallest cluster cannot be larger than the largest")
        return self

    def changed(self, choices: Mapping[str, Any]) -> Self:
        """These settings with a form's or a command's choices. Blank choices and other names change nothing."""
        given = {name: value for name, value in choices.items() if name in dict(self) and value not in (None, "")}
        try:
            return self.model_validate(dict(self) | given)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            raise InputError(": ".join([*map(str, first["loc"]), cause[0].upper() + cause[1:]]) + ".") from error
