"""A consensus for each user: the limit of a Mallows model as the catalogue grows."""

from mallows.models.personal.model import PersonalModel

__all__ = ["PersonalModel"]
