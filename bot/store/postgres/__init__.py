"""PostgreSQL, for any number of servers. Only these modules need the `postgres` extra."""
