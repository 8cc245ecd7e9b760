"""The default settings of training. The command line's help reads them, so they need no NumPy."""

K = "auto"
METHOD = "sieve"
CLASSIFIER = "logistic"
CLASS_WEIGHT = "auto"
TOLERANCE = 0.002  # of macro-F1, in `compare` and for `prefer`, unless one is given
SEED = 0
FOLDS = 5
ENOUGH_HELD_OUT = 2000  # further folds are not run once so many rows have been scored
LISTED_TERMS = 50  # by `select`
MOST_AUDITED = 100  # rows, unless a number is asked for
SUGGESTED = 50  # rows, unless a number is asked for
