"""Signed receipts and exported records: their formats, and how they are verified. No I/O."""
