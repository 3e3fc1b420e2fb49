"""Labelled data sets, and scores against them."""
