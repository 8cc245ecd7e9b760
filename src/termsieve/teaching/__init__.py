"""Teaching: a stronger model labels further texts and words, and the terms learn from those."""
