"""What a user will pick up next, judged by what people picked before."""

from mallows.models.picks.answers.user import UserPicks
from mallows.models.picks.items.trends import Trends
from mallows.models.picks.model import PickModel
from mallows.models.picks.training.accuracy import Accuracy

__all__ = ["Accuracy", "PickModel", "Trends", "UserPicks"]
