"""What there is to tell of a dataset, and of a model on it: findings, leading terms, mistakes."""
