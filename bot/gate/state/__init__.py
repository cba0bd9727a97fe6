"""Folds the ledger into what holds now."""
