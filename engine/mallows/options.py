"""Fit options: one definition for the library, the command line and the API."""

import re
from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

ModelName = Literal["mallows", "personal"]
Distance = Literal["footrule", "spearman", "kendall"]

MAX_CLUSTERS = 32

CONDITION = re.compile(r"^([^!=<>]+)(!=|<=|>=|=|<|>)([^=<>][\s\S]*)$")
"""Of a list's `where`."""
CONDITION_FORM = "give an attribute, one of = != < <= > >=, and a value, as in price<=2"

THESIS_CONSTANTS = ("leap_size", "alpha_sd", "alpha_jump")
OWN_OPTIONS: dict[ModelName, tuple[str, ...]] = {
    "mallows": (
        "distance",
        "clusters",
        "max_clusters",
        "alpha_rate",
        "weight_concentration",
        "partition",
        "moves",
        "max_draws",
        *THESIS_CONSTANTS,
    ),
    "personal": ("factors",),
}


class FitOptions(BaseModel):
    """What to fit, and how. Giving an option that only one model has selects that model."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        json_schema_extra={"x-own-options": {name: [*own] for name, own in OWN_OPTIONS.items()}},
    )

    model: Literal["auto", "mallows", "personal"] = "auto"
    """`auto` takes `mallows` for up to 500 items, unless there are very many ratings."""
    min_item_ratings: int = Field(1, ge=1, le=10**9)
    """Leave out items that fewer users assessed."""
    max_items: int | None = Field(None, ge=1, le=10**9)
    """Keep only this many of the most assessed items."""
    chains: int = Field(4, ge=1, le=64)
    """Independent chains, run in parallel."""
    max_seconds: float = Field(900, gt=0, le=7 * 24 * 3600)
    """Stop after this long, converged or not."""
    seed: int = Field(0, ge=0, le=2**53)
    """A seed repeats its draws on the same kind of CPU, unless the time limit ends the run."""
    iterations: int | None = Field(None, ge=10, le=10**9)
    """Run each chain this long, burn-in included, and not until it converges."""
    burn_in: int | None = Field(None, ge=0, le=10**9)
    """Iterations to discard, of a fixed number; by default a tenth."""
    warm_start: bool = False
    """Start from the fit that is being served, as automatic refits do."""
    goal: list[Annotated[str, Field(max_length=255)]] | None = Field(
        None, min_length=1, max_length=100
    )
    """The event types that count as a pick; by default all."""
    liked_from: float | None = None
    """The lowest rating that counts as liked; by default it comes from the data."""
    mistakes: Literal["auto"] | bool = "auto"
    """Whether a comparison may be a mistake; `auto` says so if contradictions are not rare."""

    distance: Distance = "footrule"
    """Distance between a ranking and the consensus."""
    clusters: Annotated[int, Field(ge=1, le=MAX_CLUSTERS)] | Literal["auto"] = 1
    """Groups of users with a consensus each; `auto` finds the elbow."""
    max_clusters: int = Field(10, ge=2, le=MAX_CLUSTERS)
    """The most clusters that `auto` tries."""
    alpha_rate: float = Field(0.1, ge=1e-4, le=1e3)
    """Rate λ of the exponential prior on alpha."""
    weight_concentration: float = Field(10, ge=1e-2, le=1e6)
    """Concentration ψ of the Dirichlet prior on the cluster weights."""
    partition: Literal["exact", "importance"] = "exact"
    """`importance` estimates the partition function as the thesis does, for alpha up to 10."""
    max_draws: int = Field(2000, ge=100, le=10**6)
    """Draws stored for each chain; longer runs are thinned."""
    moves: Literal["tuned", "thesis"] = "tuned"
    """`thesis` runs the thesis's proposals, by default for 100,000 iterations."""
    leap_size: int = Field(5, ge=1, le=10**4)
    """Thesis moves: the farthest leap L of an item in the consensus."""
    alpha_sd: float = Field(0.1, gt=0, le=10)
    """Thesis moves: standard deviation of the log-normal walk of alpha."""
    alpha_jump: int = Field(10, ge=1, le=10**4)
    """Thesis moves: iterations between updates of alpha."""

    factors: int = Field(10, ge=1, le=64)
    """Personal model: dimensions of taste."""

    @property
    def chosen_model(self) -> ModelName | None:
        """The model that these options name or imply; None leaves the choice to the data."""
        if self.model != "auto":
            return self.model
        for names in (self._changed(), self.model_fields_set):
            for model, own in OWN_OPTIONS.items():
                if names.intersection(own):
                    return model
        return None

    @property
    def fixed_iterations(self) -> int | None:
        """The length of each chain, or None if the chains run until they converge."""
        return self.iterations or (100_000 if self.moves == "thesis" else None)

    @property
    def fixed_burn_in(self) -> int:
        """How many of the fixed iterations are discarded."""
        return (self.fixed_iterations or 0) // 10 if self.burn_in is None else self.burn_in

    def _changed(self) -> set[str]:
        fields = type(self).model_fields
        return {name for name, value in self if value != fields[name].default}

    @field_validator("goal", mode="before")
    @classmethod
    def _split_types(cls, value: object) -> object:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value

    @field_validator("clusters", mode="wrap")
    @classmethod
    def _name_both_forms(cls, value: object, validate: Callable[[object], object]) -> object:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(f"must be auto or a whole number from 1 to {MAX_CLUSTERS}") from None

    @model_validator(mode="after")
    def _refuse_options_without_effect(self) -> Self:
        changed = self._changed()
        for model, own in OWN_OPTIONS.items():
            if model != self.chosen_model and (names := changed.intersection(own)):
                raise ValueError(f"{min(names)} applies only to model={model}")
        if self.moves != "thesis" and (names := changed.intersection(THESIS_CONSTANTS)):
            raise ValueError(f"{min(names)} applies only to moves=thesis")
        if self.partition == "importance" and self.distance == "kendall":
            raise ValueError("partition=importance applies only to footrule and spearman")
        if self.fixed_iterations is None:
            if self.burn_in is not None:
                raise ValueError("burn_in needs a fixed number of iterations")
            if self.chains * self.max_draws < 2000:
                raise ValueError("chains × max_draws must be at least 2,000 to show convergence")
        elif self.fixed_iterations - self.fixed_burn_in < 8:
            raise ValueError("burn_in must leave at least 8 of the iterations")
        return self
