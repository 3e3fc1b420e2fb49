"""Atomic writes, spreadsheets, and text that must stay text in them."""
