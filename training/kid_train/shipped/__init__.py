"""The recipe of the three shipped models, from the corpus to their files."""
