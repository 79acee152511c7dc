"""What a user will pick up next, judged by what people picked before."""

from mallows.models.picks.accuracy import Accuracy
from mallows.models.picks.model import PickModel
from mallows.models.picks.trends import Trends
from mallows.models.picks.user import UserPicks

__all__ = ["Accuracy", "PickModel", "Trends", "UserPicks"]
