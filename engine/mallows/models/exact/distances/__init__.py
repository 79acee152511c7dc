"""The distances between rankings. Each is one class, and `interface.py` says what it must offer."""

from mallows import options
from mallows.models.exact.distances.footrule import Footrule
from mallows.models.exact.distances.interface import Distance
from mallows.models.exact.distances.kendall import Kendall
from mallows.models.exact.distances.spearman import Spearman

DISTANCES: dict[options.Distance, Distance] = {
    "footrule": Footrule(),
    "spearman": Spearman(),
    "kendall": Kendall(),
}
