"""The names that repositories had before. Each record's first entry tells the name under which it began."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    table = op.create_table(
        "former_names",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("repository", sa.BigInteger, primary_key=True, autoincrement=False),
    )
    connection, names = op.get_bind(), set()
    for subject, body in connection.execute(sa.text("SELECT subject, body FROM ledger WHERE sequence = 1")):
        # A damaged entry must not stop the upgrade.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            names.add((json.loads(body)["repository"].lower(), int(subject.split(":")[1])))
    names -= {(name.lower(), key) for name, key in connection.execute(sa.text("SELECT name, id FROM repositories"))}
    op.bulk_insert(table, [{"name": name, "repository": key} for name, key in sorted(names)])
