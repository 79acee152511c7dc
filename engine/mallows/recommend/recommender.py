"""What a fit publishes, and the service stores and serves. Nothing in it is keyed to a user."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import compress, repeat
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from mallows.data.labels import Label
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.errors import DataError, OptionError
from mallows.models.interface import Cluster, Diagnostics, Model, RankPosterior
from mallows.models.picks import DEFAULT_WEIGHT, Interest
from mallows.numerics.arrays import Array, Bools, Ints
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend import archive
from mallows.recommend.cp_ranking import CPRanking
from mallows.recommend.entries import Consensus, Entry, check_page, describe
from mallows.recommend.group import GroupPosterior
from mallows.recommend.preloading import rehearse
from mallows.recommend.selection import choose_items, choose_model, model_class
from mallows.recommend.user import Person


class Counts(NamedTuple):
    users: int
    """Those who said something about the order of the fit's items."""
    assessors: int
    """Those who assessed any of them."""
    items: int
    assessments: int


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    items: list[Label]
    """Sorted. Masks and arrays over items follow this order."""
    assessors: Ints
    """How many users assessed each item."""
    left_out: list[Label]
    """Assessed items below the cut-off, the most assessed first."""
    model: Model
    interest: Interest
    options: FitOptions
    diagnostics: Diagnostics
    counts: Counts

    @classmethod
    def fit(
        cls,
        statements: Statements,
        options: FitOptions,
        runtime: Runtime,
        *,
        strict: bool = False,
        keep_unassessed: bool = False,
    ) -> "Recommender":
        """`strict` refuses contradictions; `keep_unassessed` fits items that nobody mentioned."""
        runtime.report("preferences", 0.0)
        combined = combine(statements, strict=strict)
        assessors = combined.assessors()
        kept = choose_items(assessors, options, keep_unassessed)
        items = list(compress(statements.items, kept))
        index = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        preferences = combined.preferences(index, len(items))
        del combined
        if not preferences.sizes.all():
            preferences = preferences.select(np.flatnonzero(preferences.sizes))

        chosen = model_class(choose_model(preferences, options))
        model, diagnostics = chosen.fit(preferences, options, runtime.part(0.02, 0.9))
        interest = Interest.fit(preferences, runtime.part(0.9, 1.0))
        users = int(preferences.informative.sum())
        counts = Counts(users, preferences.n_users, len(items), len(preferences.item))
        by_count = np.argsort(-assessors, kind="stable")
        left_out = [statements.items[i] for i in by_count[(~kept & (assessors > 0))[by_count]]]
        return cls(items, assessors[kept], left_out, model, interest, options, diagnostics, counts)

    def person(self, statements: Statements | None = None, *, strict: bool = False) -> Person:
        """The one user who made these statements, whether or not they were in the fit."""
        return Person(self, statements or Statements([], []), strict)

    def consensus(
        self, n: int = 10, offset: int = 0, top: int = 10, allowed: Bools | None = None
    ) -> list[Consensus]:
        """Each cluster's CP consensus, the heaviest first."""
        return [
            Consensus(float(weight), self.cp_list(posterior, n, offset, top, allowed))
            for weight, posterior, _ in self.clusters
        ]

    def group(
        self,
        members: Sequence[Person],
        n: int = 10,
        offset: int = 0,
        top: int = 10,
        interest: float | None = None,
        allowed: Bools | None = None,
    ) -> list[Entry]:
        """Items that no member has assessed; `p_top` is the chance of being in everyone's top."""
        check_page(n, offset, top)
        if not members:
            raise DataError("a group needs at least one member")
        weight = self.interest_weight(interest)
        posterior = GroupPosterior.of([member.posterior for member in members])
        shared = np.mean([member.log_interest() for member in members], axis=0) if weight else None
        fresh = np.logical_and.reduce([member.unassessed for member in members])
        wanted = fresh if allowed is None else fresh & allowed
        items = CPRanking(posterior, shared, weight).page(wanted, n, offset)
        return describe(posterior, self.items, items, offset, top, fresh)

    def similar(
        self, item: Label, n: int = 10, allowed: Bools | None = None
    ) -> list[tuple[Label, float]]:
        """Items that people assess together with this one, and how strongly."""
        check_page(n)
        if item not in self.index or n == 0:
            return []
        barred = 0 if allowed is None else int(np.count_nonzero(~allowed))
        items, scores = self.interest.similar(self.index[item], min(n + barred, len(self.items)))
        shown = slice(n) if allowed is None else np.flatnonzero(allowed[items])[:n]
        return [
            (self.items[other], float(score))
            for other, score in zip(items[shown], scores[shown], strict=True)
        ]

    def cp_list(
        self, posterior: RankPosterior, n: int, offset: int, top: int, allowed: Bools | None
    ) -> list[Entry]:
        """A page of the pure CP ranking of a user or a consensus."""
        check_page(n, offset, top)
        wanted = np.ones(len(self.items), np.bool_) if allowed is None else allowed
        items = CPRanking(posterior).page(wanted, n, offset)
        return describe(posterior, self.items, items, offset, top)

    def probability_above(self, posterior: RankPosterior, a: Label, b: Label) -> float:
        first, second = self.require([a, b]).tolist()
        if first == second:
            raise DataError(f"item {a!r} cannot be compared with itself")
        return float(posterior.above(first, second))

    @cached_property
    def clusters(self) -> list[Cluster]:
        return self.model.clusters()

    @property
    def default_interest(self) -> float:
        return DEFAULT_WEIGHT[self.model.name]

    def interest_weight(self, interest: float | None) -> float:
        if interest is None:
            return self.default_interest
        if not isinstance(interest, Real) or not 0 <= interest <= 1:
            raise OptionError(f"interest must be a number from 0 to 1, not {interest!r}")
        return float(interest)

    @cached_property
    def index(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self.items)}

    def locate(self, labels: Iterable[Label]) -> Ints:
        """The index of each label, or -1 if it is not in the fit."""
        return np.fromiter(map(self.index.get, labels, repeat(-1)), np.int32)

    def require(self, labels: Sequence[Label]) -> Ints:
        """The index of each label, all of which must be in the fit."""
        found = self.locate(labels).astype(np.int64)
        if (found < 0).any():
            raise DataError(f"item {labels[int(found.argmin())]!r} is not in the fit")
        return found

    def mask(self, labels: Iterable[Label]) -> Bools:
        """Mark these items, ignoring any that are not in the fit."""
        marked, found = np.zeros(len(self.items), np.bool_), self.locate(labels)
        marked[found[found >= 0]] = True
        return marked

    def warm_up(self) -> None:
        """Load or compile every kernel that serving this fit needs, so that no request waits."""
        rehearse(self)

    def draws(self) -> dict[str, Array]:
        """The item labels, and the model's draws over them."""
        labels = np.array(self.items)
        if labels.dtype.kind not in "iU":  # numbers past 64 bits
            labels = np.array([str(label) for label in self.items])
        return {"items": labels, **self.model.arrays()}

    def draws_npz(self) -> bytes:
        return archive.to_npz(self.draws())

    def to_bytes(self) -> bytes:
        return archive.pack(*self.parts())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Recommender":
        with archive.unpack(data) as (header, sections):
            return cls.from_parts(header, sections)

    def parts(self) -> tuple[dict[str, Any], dict[str, dict[str, Array]]]:
        """The header and the arrays of the stored form."""
        header = {
            "model": self.model.name,
            "items": self.items,
            "left_out": self.left_out,
            "options": self.options.model_dump(exclude_unset=True),
            "diagnostics": asdict(self.diagnostics),
            "counts": self.counts._asdict(),
        }
        return header, {
            "catalogue": {"assessors": self.assessors},
            "model": self.model.arrays(),
            "interest": self.interest.arrays(),
        }

    @classmethod
    def from_parts(
        cls, header: dict[str, Any], sections: dict[str, dict[str, Array]]
    ) -> "Recommender":
        diagnostics = header["diagnostics"] | {"elbow": tuple(header["diagnostics"]["elbow"])}
        return cls(
            header["items"],
            sections["catalogue"]["assessors"],
            header["left_out"],
            model_class(header["model"]).from_arrays(sections["model"]),
            Interest.from_arrays(sections["interest"]),
            FitOptions(**header["options"]),
            Diagnostics(**diagnostics),
            Counts(**header["counts"]),
        )
