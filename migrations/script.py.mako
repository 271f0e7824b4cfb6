<%! import re %>\
"""${message}."""

import sqlalchemy as sa
from alembic import op

from airrhouse.migrations import types

revision = ${repr(up_revision)}
down_revision = ${repr(down_revision)}


def upgrade() -> None:
    ${re.sub(r"\s*# ###.*|, nullable=True|\s*info=.*", "", upgrades or "pass").strip()}
