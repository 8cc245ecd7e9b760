"""A short Boolean search that finds one class, learned from labelled texts."""
