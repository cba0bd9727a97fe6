"""The pull requests that await their first check, and what a sweep needs to pass over a quiet repository."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "backfill",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("repository", sa.BigInteger, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
    )
    op.add_column("sweeps", sa.Column("activity", sa.Text))
    op.add_column("sweeps", sa.Column("is_new", sa.Boolean, nullable=False, server_default=sa.false()))
