"""The number of each record's last ledger row, so that the loss of that row shows."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "ledger_ends",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("sequence", sa.Integer, nullable=False),
    )
    op.execute("INSERT INTO ledger_ends (subject, sequence) SELECT subject, max(sequence) FROM ledger GROUP BY subject")
