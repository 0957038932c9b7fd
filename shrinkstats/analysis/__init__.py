"""A method applied to a data set: what is computed, lazily and once, before any labelling."""
