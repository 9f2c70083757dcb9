"""Trains the front end and KID, and exports the model file that `kid-infer` runs."""
