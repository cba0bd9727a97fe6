"""What was last seen of each owner's policy."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "owners_policies",
        sa.Column("installation", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("floor", sa.Text),
        sa.Column("absent_until", sa.Double),
        sa.Column("pushes", sa.Integer, nullable=False),
    )
