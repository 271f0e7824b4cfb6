"""Create a warehouse, or bring an older one up to date. Only this module needs Alembic, which is slow to import."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from duckdb_sqlalchemy import ConnectionWrapper

from airrhouse import migrations
from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.storage import views
from airrhouse.warehouse.storage.schema import metadata
from airrhouse.warehouse.storage.statements import Connection, identifier, literal, value
from airrhouse.warehouse.storage.store import CATALOG

_VERSION_TABLE_COMMENTS = (
    "comment on table alembic_version is 'The one row is the schema revision of this file.'",
    "comment on column alembic_version.version_num is 'The Alembic revision.'",
)


@contextmanager
def alembic_config(db: Connection) -> Iterator[Config]:
    cursor = db.cursor().execute(f"use {CATALOG}")
    engine = sa.create_engine("duckdb://", creator=lambda: ConnectionWrapper(cursor), poolclass=sa.NullPool)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent).replace("%", "%%"))
        yield config


def run_revisions(db: Connection, revision: str) -> None:
    with alembic_config(db) as config:
        try:
            command.upgrade(config, revision)
        except sa.exc.DBAPIError as error:
            if "already exists" not in str(error.orig):
                raise error.orig or error from None
            raise AirrhouseError(
                f"Cannot upgrade: someone's own table or view has a name that this version needs ({error.orig}). "
                "Nothing was changed. Rename theirs, then run the command again."
            ) from None


def upgrade(db: Connection) -> None:
    """Run the revisions, then describe every column and install this version's views."""
    if value(db, "select count(*) from duckdb_tables() where table_name = 'owned_objects'"):
        views.drop_all(db)
    run_revisions(db, "head")
    db.begin()
    db.execute(";".join([*_VERSION_TABLE_COMMENTS, *_comments()]))
    owned = ", ".join(f"({literal(name)}, 'table')" for name in ("alembic_version", *metadata.tables))
    db.execute(f"delete from owned_objects; insert into owned_objects (name, kind) values {owned}")
    views.install_all(db)
    db.commit()


def _comments() -> Iterator[str]:
    for table in metadata.tables.values():
        name = identifier(table.name)
        yield f"comment on table {name} is {literal(table.info['comment'])}"
        for column in table.columns:
            yield f"comment on column {name}.{identifier(column.name)} is {literal(column.doc)}"
