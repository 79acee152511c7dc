"""Asking for lists, and for the other answers of a fit."""

from collections.abc import Iterator, Sequence
from typing import Unpack

from mallows_service.client.connection import Connection, Rows, about, accepted, address
from mallows_service.client.options import (
    ConsensusOptions,
    Filters,
    Page,
    Paging,
    RecommendOptions,
    SimilarOptions,
    TrendingOptions,
    checked,
)
from mallows_service.schemas import lists
from mallows_service.schemas.statements import AnonymousComparison, AnonymousEvent, AnonymousRating


class ListCalls(Connection):
    def recommend(self, user: str, **options: Unpack[RecommendOptions]) -> lists.Recommendations:
        """Items that the user has not assessed, the best first."""
        query = checked(options, RecommendOptions)
        return self._get(lists.Recommendations, about("/recommend", user), **query)

    def recommend_for(
        self,
        *,
        ratings: Rows[AnonymousRating] = (),
        comparisons: Rows[AnonymousComparison] = (),
        events: Rows[AnonymousEvent] = (),
        users: Sequence[str] | None = None,
        **options: Unpack[RecommendOptions],
    ) -> lists.Recommendations:
        """The same for a visitor, a user with a cart, or a group. Nothing is stored."""
        said = {"ratings": ratings, "comparisons": comparisons, "events": events}
        who = {} if users is None else {"users": users}
        body = lists.RecommendRequest.model_validate({**said, **who, **options})
        return self._post(lists.Recommendations, "/recommend", body)

    def recommend_all(self, **options: Unpack[RecommendOptions]) -> Iterator[lists.Recommendations]:
        """Every user's list, as the server computes them. A stream that breaks off raises."""
        url = address("/recommendations", checked(options, RecommendOptions))
        with self.http.stream("GET", url) as response:
            rest = b""  # `iter_lines` would also end a line at a U+2028 in a title
            for block in accepted(response).iter_bytes():
                *lines, rest = (rest + block).split(b"\n")
                yield from map(lists.Recommendations.model_validate_json, lines)

    def get_trending(self, **options: Unpack[TrendingOptions]) -> lists.Trending:
        """What is picked most just now."""
        return self._get(lists.Trending, "/trending", **checked(options, TrendingOptions))

    def get_similar(self, item: str, /, **options: Unpack[SimilarOptions]) -> lists.Similar:
        query = checked(options, SimilarOptions)
        return self._get(lists.Similar, about("/similar", item), **query)

    def ask(self, user: str, **filters: Unpack[Filters]) -> lists.Questions:
        """The comparisons whose answers would teach the most."""
        return self._get(lists.Questions, about("/ask", user), **checked(filters, Filters))

    def ask_for(
        self,
        *,
        ratings: Rows[AnonymousRating] = (),
        comparisons: Rows[AnonymousComparison] = (),
        events: Rows[AnonymousEvent] = (),
        **filters: Unpack[Filters],
    ) -> lists.Questions:
        """The same for a visitor."""
        said = {"ratings": ratings, "comparisons": comparisons, "events": events}
        body = lists.AskRequest.model_validate({**said, **filters})
        return self._post(lists.Questions, "/ask", body)

    def get_ranking(self, user: str, **page: Unpack[Page]) -> lists.UserRanking:
        """The pure CP ranking, with assessed items left in."""
        return self._get(lists.UserRanking, about("/ranking", user), **checked(page, Page))

    def compare(self, user: str, a: str, b: str) -> lists.Probability:
        """The probability that the user ranks a above b."""
        return self._get(lists.Probability, about("/compare", user), a=a, b=b)

    def get_consensus(self, **options: Unpack[ConsensusOptions]) -> lists.Consensus:
        return self._get(lists.Consensus, "/consensus", **checked(options, ConsensusOptions))

    def get_preferences(self, user: str, **paging: Unpack[Paging]) -> lists.Preferences:
        query = checked(paging, Paging)
        return self._get(lists.Preferences, about("/preferences", user), **query)
