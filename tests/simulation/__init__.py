"""Seeded runs of outages, lost deliveries, exhausted quota and restarts, on a clock that never waits."""
