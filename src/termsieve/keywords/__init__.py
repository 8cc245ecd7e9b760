"""Keywords: the content words and phrases that mark each class, chosen for a person to read."""
