"""The one place that decides when cross-products are accurate enough.

Work starts on the fast route, through cross-products, which square the condition number. Code
that finds it would keep fewer than eight digits raises `LostPrecisionError`, and `TrainingSets`
repeats the work on the exact route, through orthogonal factorisations of the rows.
"""

# The largest ratio of eigenvalues that a solve through cross-products may span.
SQUARED_CONDITION_LIMIT = 1e7
# The same for products with the rows themselves, which lose fewer digits.
ROW_CONDITION_LIMIT = 1e10
# The same for a solve whose residual is then corrected through the rows.
REFINED_CONDITION_LIMIT = 3e11
# Eigenvalues of a cross-product matrix below this share of the largest are rounding noise.
SQUARED_NOISE = 1e-13
# A sum of squares got by subtraction must be at least this share of what was subtracted from.
CENTRING_LIMIT = 1e-4
RESIDUAL_LIMIT = 1e-7
# Below this many multiplications the exact route costs no more than the fast one.
_SMALL_WORK = 50_000
_MOST_REFINED = 10_000


class LostPrecisionError(Exception):
    """The fast route cannot keep eight digits. Never reaches the user."""


class RoughRotationError(LostPrecisionError):
    """The fast route would keep them on the rows themselves, but not on rotated ones."""


def is_small(n_rows: int, n_columns: int) -> bool:
    """Tell whether a matrix is small enough to go straight to the exact route."""
    return n_rows * n_columns * min(n_rows, n_columns) <= _SMALL_WORK


def is_refined(n_rows: int, n_columns: int) -> bool:
    """Tell whether the exact fit to all the rows can afford a correction in extended precision."""
    return n_rows * n_columns <= _MOST_REFINED or is_small(n_rows, n_columns)
