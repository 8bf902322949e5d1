"""Estimators: the one residual classifier, then one file for each model."""
