"""Training sets, seen through their cross-products. Arrays only."""

from shrinkstats.problem.blocks import Blocks
from shrinkstats.problem.geometry import Geometry, Projection
from shrinkstats.problem.layout import Layout
from shrinkstats.problem.path import Basis, Path
from shrinkstats.problem.problem import Problem
from shrinkstats.problem.rows import Packed, Rows, Sample
from shrinkstats.problem.sets import Batch, TrainingSets
from shrinkstats.problem.spectrum import Spectrum

__all__ = [
    "Basis",
    "Batch",
    "Blocks",
    "Geometry",
    "Layout",
    "Packed",
    "Path",
    "Problem",
    "Projection",
    "Rows",
    "Sample",
    "Spectrum",
    "TrainingSets",
]
