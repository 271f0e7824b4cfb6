"""Editors strip the tabs at the end of a line. That looks like a lost field, which would shift later ones."""

from collections import Counter
from collections.abc import Sequence


def _is_number(cell: str) -> bool:
    return cell.lstrip("+-.")[:1].isdigit()


class ShortRows:
    """Tells the two apart by where the neighbouring lines have numbers and where they have words."""

    def __init__(self, neighbours: Sequence[list[str]], read: Sequence[int], nulls: frozenset[str]) -> None:
        self._read, self._nulls = set(read), nulls
        self._neighbours = {tuple(cells) for cells in neighbours}
        self._seen = Counter(kind for cells in neighbours for kind in self._kinds(cells))

    def _kinds(self, cells: list[str]) -> list[tuple[int, bool]]:
        return [(at, _is_number(cell)) for at, cell in enumerate(cells) if cell not in self._nulls]

    def lacks_only_its_end(self, cells: list[str], width: int) -> bool:
        """Say whether the cells fit where they are, and would not fit had a field that is read been lost."""
        kinds, itself = self._kinds(cells), tuple(cells) in self._neighbours
        is_misplaced = any(self._seen[at, kind] <= itself and self._seen[at, not kind] for at, kind in kinds)
        lacks_a_value = any(self._seen[at, True] + self._seen[at, False] for at in self._read if at >= len(cells))
        if not cells[-1] or is_misplaced or lacks_a_value or len(self._neighbours) < 2:
            return False
        last_read = max((at for at, _ in kinds if at in self._read), default=0)
        tail = [(at, kind) for at, kind in kinds if at >= last_read]
        return not any(all(self._seen[at + lost, kind] for at, kind in tail) for lost in {1, width - len(cells)})
