"""Find the stored junctions within a distance of some queries, without comparing every pair.

Cut a junction into pieces. So many edits can touch only so many pieces, so for some choice of pieces to leave out,
what remains is also what remains of the query. Joining on the remainder gives candidates, and each is then measured.
"""

import itertools
from collections.abc import Iterator
from typing import Any

from airrhouse.warehouse.storage.statements import Connection, insert, literal

# More pieces cost more for each stored row, and give fewer candidates for each query.
FEW_QUERIES = 300
_EXTRA_PIECES = {1: 4, 2: 4, 3: 2, 4: 2}


def neighbours(db: Connection, stored: str, queries: set[str], distance: int, allows_gaps: bool) -> str:
    """Return a table of (query, junction_aa, distance) for the junctions of the relation ``stored``."""
    pieces = distance + (1 if len(queries) <= FEW_QUERIES else _EXTRA_PIECES[distance])
    bounds = [f"{edge}_{stretch}" for stretch in range(distance + 1) for edge in ("start", "end")]
    columns = ", ".join(f"{name} integer" for name in ("stored_length", "choice", "own_length", "is_stored", *bounds))
    db.execute(f"create temp table cuts ({columns})")
    insert(db, "cuts", list(_cuts({len(query) for query in queries}, pieces, distance, allows_gaps)))
    remainder = ", ".join(f"substring({{0}}, start_{at} + 1, end_{at} - start_{at})" for at in range(distance + 1))
    measure = "levenshtein" if allows_gaps else "hamming"
    db.execute(f"""
        create temp table query_keys as
        select distinct query, hash(stored_length, choice, {remainder.format("query")}) as key
        from (select unnest(string_split({literal(" ".join(queries))}, ' ')) as query)
        join cuts on own_length = strlen(query)""")
    # The optimiser cannot tell which side is small, and must not build a hash table of the stored rows.
    db.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
    db.execute(f"""
        create temp table neighbours as
        with stored_keys as (
            select junction_aa, hash(stored_length, choice, {remainder.format("junction_aa")}) as key
            from {stored} join (from cuts where is_stored) on own_length = strlen(junction_aa)
        )
        select distinct query, junction_aa, distance from (
            select query, junction_aa,
                case when {allows_gaps} or strlen(query) = strlen(junction_aa) then {measure}(query, junction_aa) end
                    as distance
            from stored_keys join query_keys using (key))
        where distance <= {distance}""")
    db.execute("reset disabled_optimizers; drop table query_keys")
    return "neighbours"


def _cuts(query_lengths: set[int], pieces: int, distance: int, allows_gaps: bool) -> Iterator[dict[str, Any]]:
    """Yield the stretches that remain of a sequence, for each stored length, choice of pieces and way to shift them."""
    reach = distance if allows_gaps else 0
    shifts = [
        each for each in itertools.product(range(-reach, reach + 1), repeat=distance) if sum(map(abs, each)) <= reach
    ]
    lengths = {length + change for length in query_lengths for change in range(-reach, reach + 1)}
    for length in sorted(each for each in lengths if each > 0):
        edges = [length * piece // pieces for piece in range(pieces + 1)]
        for choice, left_out in enumerate(itertools.combinations(range(pieces), distance)):
            starts, ends = [0, *(edges[at + 1] for at in left_out)], [*(edges[at] for at in left_out), length]
            # Each shift says how much longer a piece that is left out is in the query.
            for shift in shifts:
                is_possible = all(edges[at + 1] - edges[at] + by >= 0 for at, by in zip(left_out, shift, strict=True))
                own_length, is_stored = length + sum(shift), not any(shift)
                if is_stored or (is_possible and own_length in query_lengths):
                    cut = {"stored_length": length, "choice": choice, "own_length": own_length, "is_stored": is_stored}
                    for at, offset in enumerate(itertools.accumulate(shift, initial=0)):
                        cut |= {f"start_{at}": starts[at] + offset, f"end_{at}": ends[at] + offset}
                    yield cut
