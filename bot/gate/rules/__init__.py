"""One module for each rule. Each has a `check(case)` that yields its findings."""
