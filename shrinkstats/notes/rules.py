"""The rules that choose a candidate, by name and in a sentence."""

# For each value of ``select``: its name in a summary, and how it chose in a methods paragraph.
_RULES = {
    "min": ("minimum CV", "to minimise the cross-validated mean squared error"),
    "1se": (
        "one-SE rule",
        "to give the simplest model whose cross-validated error was within one standard error of "
        "the least",
    ),
    "gcv": ("GCV", "by generalised cross-validation"),
    "reml": ("REML", "by restricted maximum likelihood"),
    "hkb": ("HKB rule", "by the rule of Hoerl, Kennard and Baldwin (1975)"),
    "lw": ("LW rule", "by the rule of Lawless and Wang (1976)"),
    "cp": ("Cp", "by Mallows' Cp"),
    "aic": ("AIC", "by Akaike's information criterion"),
    "bic": ("BIC", "by the Bayesian information criterion"),
    "bartlett": ("Bartlett's test", "by Bartlett's sequential test"),
}


def rule_name(rule: str) -> str:
    """Name a rule in a word or three."""
    return f"{rule} rule" if rule.endswith("%") else _RULES.get(rule, (rule,))[0]


def rule_phrase(rule: str) -> str:
    """Say how a rule chose, to follow "was chosen"."""
    if rule.endswith("%"):
        return (
            "to give the simplest model whose root mean squared error of cross-validation was "
            f"within {rule} of the least"
        )
    return _RULES.get(rule, ("", "from the data"))[1]
