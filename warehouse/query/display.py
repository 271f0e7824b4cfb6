"""How a warehouse looks in a notebook."""

from html import escape

import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.query.status import status_of
from airrhouse.warehouse.storage.store import Store

_MOST_ROWS = 20


def as_html(store: Store) -> str:
    parts = [f"<p><strong>Warehouse</strong> <code>{escape(str(store.path))}</code></p>"]
    try:
        with store.read() as db:
            status = status_of(db)
    except AirrhouseError as error:
        return f"{parts[0]}<p>{escape(str(error))}</p>"
    parts += [f"<p>{escape(note)}</p>" for note in status.notes]
    for title, rows in status.tables.items():
        if rows:
            cells = pd.DataFrame(rows, dtype=object).map(lambda cell: "" if cell is None else cell)
            parts += [
                f"<h4>{escape(title.capitalize())}</h4>",
                cells.to_html(index=False, max_rows=_MOST_ROWS, border=0),
            ]
    return "".join(parts)
