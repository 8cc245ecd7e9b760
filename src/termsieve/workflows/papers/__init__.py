"""The five papers' experiments, from their public corpora to our figures beside theirs."""
