"""One subject's job: fetch, call the gate, save and publish."""
