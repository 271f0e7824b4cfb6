"""AIRR Repertoire metadata (MiAIRR), in YAML or JSON, flattened into the rows of a sample sheet."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from airrhouse.errors import InputError, NotRepertoireError
from airrhouse.loaders.grids import Grid, decode, read_bytes
from airrhouse.loaders.limits import MAX_METADATA_DEPTH, MAX_METADATA_VALUES

# A repertoire is what airrhouse calls a sample, so MiAIRR's own sample_id needs another name.
_RENAMED = {"sample_id": "biosample_id", "organism": "species", "age_time_min": "age_min", "age_time_max": "age_max"}
_RENAMED |= {"age_time_unit": "age_unit", "collection_time_point_relative_time_value": "collection_time_point_relative"}
# The fields of these sections are named well enough without a prefix.
_SECTIONS = {"study", "subject", "sample", "diagnosis", "pcr_target", "data_processing"}


def read_repertoires(path: Path, encoding: str) -> Grid:
    """Return one row per repertoire and file. A row's line is the repertoire's place in the list, from 1."""
    document = _parse(decode(read_bytes(path), encoding), path.suffix.lower() == ".json")
    repertoires = document.get("Repertoire") if isinstance(document, dict) else None
    if not isinstance(repertoires, list):
        raise NotRepertoireError("it has no Repertoire list, so it is not AIRR metadata.")
    rows = []
    for number, repertoire in enumerate(repertoires, 1):
        if not isinstance(repertoire, dict):
            raise InputError(f"repertoire {number} is not a set of fields. Check it with the AIRR validator.")
        rows += [(number, cells) for cells in _rows_of(repertoire, number)]
    header = list(dict.fromkeys(["repertoire_id", *(name for _, cells in rows for name in cells)]))
    return Grid(header, [(number, [cells.get(name, "") for name in header]) for number, cells in rows])


def _parse(text: str, is_json: bool) -> Any:
    """Keep every scalar as text: YAML would make 007 a number and a sex of N false."""
    import yaml

    try:
        if is_json:
            return json.loads(text, parse_int=str, parse_float=str)
        depth = 0
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        # The C loader recurses without a guard, so depth is checked on its flat events first.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_METADATA_DEPTH:
                raise RecursionError
        return yaml.load(text, loader)
    except RecursionError:
        raise _too_deep() from None
    except (ValueError, yaml.YAMLError) as error:
        kind = InputError if "Repertoire" in text else NotRepertoireError
        raise kind(f"it cannot be parsed ({' '.join(str(error).split())}). Correct it.") from None


def _too_deep() -> InputError:
    return InputError(f"it nests over {MAX_METADATA_DEPTH} levels deep, which is the limit.")


def _rows_of(repertoire: Mapping[str, Any], number: int) -> Iterator[dict[str, str]]:
    listed = repertoire.get("data_processing")
    processings = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    primary = [each for each in processings if str(each.get("primary_annotation")).lower() == "true"]
    chosen = primary or processings
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for count, (name, text) in enumerate(_leaves({**repertoire, "data_processing": chosen}, "", 0)):
        if count > MAX_METADATA_VALUES:
            raise InputError(f"repertoire {number} has over {MAX_METADATA_VALUES:,} values, which is the limit.")
        if text not in ("", "~", "null", "Null", "NULL"):
            values[_RENAMED.get(name, name)][text] = None
    files = [name for names in values.pop("data_processing_files", ()) for name in names.split(", ")] or [""]
    if len(chosen) > 1:
        values.pop("data_processing_id", None)
    cells = {name: "; ".join(texts) for name, texts in values.items()}
    if "repertoire_id" not in cells and "biosample_id" in cells:
        cells["repertoire_id"] = cells["biosample_id"]
    for file in files:
        yield cells | {"file": file}


def _leaves(node: Any, name: str, depth: int) -> Iterator[tuple[str, str]]:
    if depth > MAX_METADATA_DEPTH:
        raise _too_deep()
    if isinstance(node, dict) and "<<" in node:
        # YAML's merge key, which a loader of plain text leaves as it is.
        own = dict(node)
        bases = own.pop("<<")
        for base in bases if isinstance(bases, list) else [bases]:
            own = base | own if isinstance(base, dict) else own
        yield from _leaves(own, name, depth + 1)
    elif isinstance(node, dict) and node and node.keys() <= {"id", "label", "value"}:
        # An ontology term.
        terms = (node.get(key) for key in ("label", "value", "id"))
        yield from _leaves(next((term for term in terms if term not in (None, "", "null")), None), name, depth + 1)
    elif isinstance(node, dict | list) and node:
        prefix = "" if name in _SECTIONS or not name else f"{name}_"
        children = [(prefix + str(key), node[key]) for key in node] if isinstance(node, dict) else None
        for child_name, child in children or [(name, each) for each in node]:
            yield from _leaves(child, child_name, depth + 1)
    else:
        yield name, str(node).lower() if isinstance(node, bool) else str(node or "").strip()
