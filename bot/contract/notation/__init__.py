"""The parts of the contract and evidence readers: how each notation is found, and how each value is read."""
