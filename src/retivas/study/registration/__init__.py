"""Bringing photographs of one eye together by their vessels' centrelines."""

from retivas.study.registration.centrelines import Centrelines
from retivas.study.registration.eyes import Matches
from retivas.study.registration.mapping import Registration, register

__all__ = ["Centrelines", "Matches", "Registration", "register"]
