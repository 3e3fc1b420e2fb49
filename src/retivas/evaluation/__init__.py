"""Scoring masks, classes and landmarks against labels."""
