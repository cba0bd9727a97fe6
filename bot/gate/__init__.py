"""Facts, task state, the rules and the verdict. Pure: no I/O and no clock."""
