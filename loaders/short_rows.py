"""Editors strip the tabs at the end of a line. That looks like a lost field, which would shift later ones."""

from collections import Counter
from collections.abc import Sequence

_EMPTY, _NUMBER, _WORD = range(3)


class ShortRows:
    """Tells the two apart by where the neighbouring lines have numbers, words and nothing."""

    def __init__(self, neighbours: Sequence[list[str]], read: Sequence[int], nulls: frozenset[str]) -> None:
        self._read, self._nulls = set(read), nulls
        self._neighbours = {tuple(cells) for cells in neighbours}
        self._seen = Counter(place for cells in neighbours for place in enumerate(self._kinds(cells)))

    def _kinds(self, cells: list[str]) -> list[int]:
        return [
            _EMPTY if cell in self._nulls else _NUMBER if cell.lstrip("+-.")[:1].isdigit() else _WORD for cell in cells
        ]

    def lacks_only_its_end(self, cells: list[str], width: int) -> bool:
        """Say whether the cells fit where they are, and would not fit had a field that is read been lost."""
        seen, kinds, itself = self._seen, self._kinds(cells), tuple(cells) in self._neighbours
        filled = [(at, kind) for at, kind in enumerate(kinds) if kind != _EMPTY]
        is_misplaced = any(seen[at, kind] <= itself and seen[at, _NUMBER + _WORD - kind] for at, kind in filled)
        lacks_a_value = any(seen[at, _NUMBER] or seen[at, _WORD] for at in self._read if at >= len(cells))
        if not cells[-1] or is_misplaced or lacks_a_value or len(self._neighbours) < 2:
            return False
        last_read = max((at for at, _ in filled if at in self._read), default=0)
        shifts = (enumerate(kinds[last_read:], last_read + lost) for lost in {1, width - len(cells)})
        return not any(all(seen[place] for place in shifted) for shifted in shifts)
