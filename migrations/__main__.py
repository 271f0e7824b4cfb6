"""Write the next revision from the difference between the schema and the revisions so far: `make revision`."""

import sys
from pathlib import Path

import duckdb
from alembic import command

from airrhouse.migrations import revisions
from airrhouse.warehouse.storage.store import CATALOG
from airrhouse.warehouse.storage.upgrade import alembic_config, run_revisions

with duckdb.connect() as db:
    db.execute(f"attach ':memory:' as {CATALOG}")
    run_revisions(db, "head")
    with alembic_config(db) as config:
        # An editable install links each file, so a new one has to go to the checkout itself.
        config.set_main_option("script_location", str(Path(__file__).resolve().parent))
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{len(revisions()) + 1:04}")
