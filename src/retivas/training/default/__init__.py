"""The default recipe: a vessel network and a landmark network."""
