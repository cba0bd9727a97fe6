"""The inbox, the ledger, and the indexes of repositories, subjects and publications."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "inbox",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("delivery", sa.Text, unique=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("installation", sa.BigInteger, nullable=False),
        sa.Column("event", sa.Text),
        sa.Column("received_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("error", sa.Text),
        sqlite_autoincrement=True,
    )
    pending = sa.text("due_at IS NOT NULL")
    op.create_index("inbox_due", "inbox", ["due_at"], sqlite_where=pending, postgresql_where=pending)
    op.create_index("inbox_subject", "inbox", ["subject"], sqlite_where=pending, postgresql_where=pending)
    op.create_table(
        "ledger",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("sequence", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("previous", sa.Text, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
    )
    op.create_table(
        "repositories",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("installation", sa.BigInteger, nullable=False),
        sa.Column("default_branch", sa.Text, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
    )
    op.create_table(
        "subjects",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("repository", sa.BigInteger, nullable=False),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.Column("is_gated", sa.Boolean, nullable=False),
        sa.Column("head", sa.Text),
        sa.Column("target", sa.Text),
        sa.Column("task", sa.Text),
        sa.Column("outcome", sa.Text),
        sa.Column("since", sa.Double),
        sa.Column("view", sa.Text, nullable=False),
    )
    op.create_index("subjects_head", "subjects", ["repository", "head"])
    op.create_index("subjects_open", "subjects", ["repository", "kind", "is_open", "since"])
    op.create_index("subjects_task", "subjects", ["task"])
    op.create_table(
        "publications",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("remote_id", sa.BigInteger),
        sa.Column("digest", sa.Text),
        sa.Column("at", sa.Double, nullable=False),
    )
