"""The kinds of standard error that least squares offers."""

from numbers import Integral

from shrinkstats.errors import OptionError, suggestion

# The power of (I - H_gg)⁻¹ that corrects a unit's residuals.
POWERS = {
    **{"HC0": 0.0, "HC1": 0.0, "HC2": 0.5, "HC3": 1.0, "HAC": 0.0, "EWC": 1.0},
    **{"CR0": 0.0, "CR1": 0.0, "cluster": 0.5, "CR3": 1.0},
}
SERIAL = frozenset({"HAC", "EWC"})
CLUSTERED = frozenset({"CR0", "CR1", "cluster", "CR3"})


def check_covariance(cov_type: object, maxlags: object) -> None:
    """Refuse an unknown kind, or lags that it has no use for."""
    kinds = ["nonrobust", *POWERS]
    if cov_type is not None and (not isinstance(cov_type, str) or cov_type not in kinds):
        hint = " CR2 is 'cluster'." if cov_type == "CR2" else suggestion(str(cov_type), kinds)
        listed = ", ".join(map(repr, kinds))
        raise OptionError(f"cov_type must be one of {listed}, not {cov_type!r}.{hint}")
    if maxlags is not None and cov_type != "HAC":
        raise OptionError("maxlags applies only to cov_type='HAC'.")
    if maxlags is not None and (not isinstance(maxlags, Integral) or int(maxlags) < 0):
        raise OptionError(f"maxlags must be a whole number, 0 or more, not {maxlags!r}.")
