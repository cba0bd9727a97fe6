"""One row for each task, from which tasks are listed and counted without reading their ledgers."""
