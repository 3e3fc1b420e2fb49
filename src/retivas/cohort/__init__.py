"""Many photographs into one output folder. `run.analyze_cohort` is the way in.

Nothing is imported here: a cluster's workers and the editor each need one light module of this package.
"""
