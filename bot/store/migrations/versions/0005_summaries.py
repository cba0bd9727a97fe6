"""A summary of each task. `schema.upgrade` fills the table from the ledger once the schema is the newest."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "summaries",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("repository", sa.BigInteger, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("issue", sa.Text),
        sa.Column("issue_number", sa.BigInteger),
        sa.Column("day", sa.Integer, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("ended_at", sa.Double),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("is_clean", sa.Boolean, nullable=False),
        sa.Column("is_proven", sa.Boolean, nullable=False),
        sa.Column("is_observed", sa.Boolean, nullable=False),
        sa.Column("waited", sa.Double, nullable=False),
        sa.Column("waiting_since", sa.Double),
        sa.Column("findings", sa.Text, nullable=False),
        sa.Column("would_block", sa.Text, nullable=False),
        sa.Column("people", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("search", sa.Text, nullable=False),
    )
    op.create_index("summaries_repository", "summaries", ["repository", "agent"])
    op.create_index("summaries_started", "summaries", ["day", "started_at", "subject", "repository"])
    op.create_index(
        "summaries_outcomes",
        "summaries",
        ["agent", "state", "is_clean", "is_proven", "is_observed", "repository", "day"],
    )
    op.create_index("summaries_findings", "summaries", ["findings", "would_block", "repository", "day", "agent"])
    op.create_index("summaries_days", "summaries", ["day", "state", "repository", "agent"])
    op.create_index("summaries_issue", "summaries", ["issue"])
