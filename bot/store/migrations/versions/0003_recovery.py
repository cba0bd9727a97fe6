"""Each installation's pace, each repository's sweep, redeliveries, and deliveries set aside."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "paces",
        sa.Column("installation", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("until", sa.Double, nullable=False),
    )
    op.create_table(
        "sweeps",
        sa.Column("repository", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("in_reach", sa.Boolean, nullable=False),
        sa.Column("reached_at", sa.Double, nullable=False),
        sa.Column("swept_at", sa.Double, nullable=False),
    )
    op.create_table(
        "redeliveries",
        sa.Column("delivery", sa.Text, primary_key=True),
        sa.Column("attempt", sa.BigInteger, nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "set_aside",
        sa.Column("delivery", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("error", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
