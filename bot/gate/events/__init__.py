"""Turns what happened into ledger entries."""
