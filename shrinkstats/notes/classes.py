"""Notes about classifiers and principal components."""

from shrinkstats.notes.phrases import Wording

WORDING: Wording = {
    "confined_classes": lambda names: (
        f"These classes lie in one fold, so fail when it is held out: {', '.join(names)}."
    ),
    "small_classes": lambda names, rows: (
        f"Error rates are rough for classes of under {rows} rows: {', '.join(names)}."
    ),
    "balanced_error": "The balanced error is the mean of the classes' error rates.",
    "classes_not_validated": "Cross-validation is off (cv=False); the training error is "
    "optimistic.",
    "classes_not_nested": lambda too_few: (
        "Tuning flatters the cross-validated error. "
        f"{'There are too few folds for' if too_few else 'summary(nested=True) adds'} the nested "
        "one."
    ),
    "class_factors_run_out": "The data hold only {found} of the {asked} factors asked for.",
    "no_class_factors": "Without factors, every row goes to the class of largest prior.",
    "class_shares": lambda equal: (
        "The probabilities hold for samples in which the classes "
        f"{'are equally common' if equal else 'have the shares of the priors'}. For other shares, "
        "use predict_proba(new, priors=...)."
    ),
    "softened": "To match held-out rows, the evidence in the probabilities is multiplied by "
    "{factor:.2g}.",
    "cell_prediction": "Q² is the share of variance predicted in held-out rows, each cell from the "
    "rest of its row. Unlike the cumulative share, it falls when a component is only noise.",
    "filled_cells_predicted": "Filled cells count as measured in the shares and in Q², which they "
    "flatter, since they were predicted from the other columns.",
    "no_shared_variance": "No component helps to predict one column from the others: they are "
    "unrelated, or one outweighs the rest because it is not scaled. ncomp= keeps some anyway.",
    "classifiers_compared": "Each outer fold repeats the tuning. A fit is unclear if its lag "
    "behind the best could be noise. Picking the least of several errors makes the winner's a "
    "little optimistic.",
    "one_class": "With one class, nothing shows how many strangers would be accepted; validate() "
    "measures that on a test set.",
    "several_accept": "Held-out rows that several classes accept: {count:g}. They go to the class "
    "with the largest p-value. A row that no class accepts counts as an error.",
}
