"""Placing a graph's boxes in columns, and its edges between them (Sugiyama's method).

Graphviz would do this, but Airflow's constraints pin a pygraphviz that needs a compiler.
"""

from bisect import bisect_right, insort
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean, median
from typing import Any

from dagtest.report.graph.structure import Graph, GraphNode

MAX_NODES = 2000
MAX_SEGMENTS = 20_000
"""An edge has a segment for each column that it crosses."""

NODE_HEIGHT = 48
ROW_GAP, COLUMN_GAP = 18, 52
SWEEPS = 8


@dataclass(eq=False)
class _Slot:
    """A box, or the place where an edge passes through a column."""

    column: int
    width: int = 0
    y: float = 0
    left: list["_Slot"] = field(default_factory=list)
    right: list["_Slot"] = field(default_factory=list)


def too_large(graph: Graph) -> bool:
    column = _columns(graph)
    segments = sum(abs(column[target] - column[source]) for source, target, _ in graph.edges())
    return len(column) > MAX_NODES or segments > MAX_SEGMENTS


def lay_out(graph: Graph, widths: list[int]) -> dict[str, Any]:
    """Give the size, each node's box and each edge's curve in pixels; or `problem`, why there is no picture."""
    if too_large(graph):
        return {"problem": f"This graph of {len(widths):,} nodes is too large to draw; use dagtest graph --format dot"}
    index = {node: number for number, node in enumerate(graph.parents)}
    boxes = {node: _Slot(column, widths[index[node]]) for node, column in _columns(graph).items()}
    columns: list[list[_Slot]] = [[] for _ in range(1 + max((box.column for box in boxes.values()), default=0))]
    for box in boxes.values():
        columns[box.column].append(box)
    paths = [_path(boxes[source], boxes[target], columns) for source, target, _ in graph.edges()]
    columns = _with_few_crossings(columns)
    height = _straighten(columns)
    spans = [max((slot.width for slot in column), default=0) for column in columns]
    starts = list(accumulate((span + COLUMN_GAP for span in spans), initial=0))
    return {
        "size": [starts[-1] - COLUMN_GAP, height],
        "boxes": [
            [starts[box.column] + box.width // 2, box.y, box.width, NODE_HEIGHT]
            for box in map(boxes.__getitem__, index)
        ],
        "curves": [
            [index[source], index[target], bool(label), _curve(path, starts)]
            for (source, target, label), path in zip(graph.edges(), paths, strict=True)
        ],
    }


def _columns(graph: Graph) -> dict[GraphNode, int]:
    """Put each node to the right of its parents, except for the edge that closes a cycle."""
    column: dict[GraphNode, int] = {}
    for node in graph.ordered():
        neighbours = (*graph.parents[node], *graph.children[node])
        column[node] = 1 + max((column.get(other, -1) for other in neighbours), default=-1)
    for node, parents in graph.parents.items():
        if not parents and graph.children[node]:
            column[node] = min(column[child] for child in graph.children[node]) - 1
    return column


def _path(source: _Slot, target: _Slot, columns: list[list[_Slot]]) -> list[_Slot]:
    """Give an edge a slot in each column that it crosses. One that goes back passes beside its own boxes too."""
    forward = source.column < target.column
    crossed = range(source.column + 1, target.column) if forward else range(target.column, source.column + 1)
    passes = [_Slot(column) for column in crossed]
    for slot in passes:
        columns[slot.column].append(slot)
    for left, right in pairwise([source, *passes, target] if forward else passes):
        left.right.append(right)
        right.left.append(left)
    return [source, *(passes if forward else reversed(passes)), target]


def _with_few_crossings(columns: list[list[_Slot]]) -> list[list[_Slot]]:
    """Sort each column by the mean place of its neighbours, sweeping right and left in turn."""
    place = {slot: row / len(column) for column in columns for row, slot in enumerate(column)}
    tried = []
    for sweep in range(SWEEPS):
        for column in reversed(columns) if sweep % 2 else columns:
            wanted = {slot: fmean(place[other] for other in _behind(slot, sweep) or [slot]) for slot in column}
            column.sort(key=wanted.__getitem__)
            place.update((slot, row / len(column)) for row, slot in enumerate(column))
        tried.append((sum(_crossings(column, place) for column in columns), [list(column) for column in columns]))
    return min(tried, key=lambda attempt: attempt[0])[1]


def _behind(slot: _Slot, sweep: int) -> list[_Slot]:
    return slot.right if sweep % 2 else slot.left


def _crossings(column: list[_Slot], place: dict[_Slot, float]) -> int:
    total = 0
    earlier: list[float] = []
    for slot in column:
        for end in sorted(place[other] for other in slot.right):
            total += len(earlier) - bisect_right(earlier, end)
            insort(earlier, end)
    return total


def _straighten(columns: list[list[_Slot]]) -> int:
    """Move each slot level with its neighbours as far as there is room, and give the height of the whole."""
    for column in columns:
        _stack(column, [0] * len(column))
    for sweep in range(SWEEPS + 1):
        for column in reversed(columns) if sweep % 2 else columns:
            neighbours = (_behind(slot, sweep) or _behind(slot, sweep + 1) or [slot] for slot in column)
            _stack(column, [median(other.y for other in others) for others in neighbours])
    slots = [slot for column in columns for slot in column]
    top = min((slot.y for slot in slots), default=0) - NODE_HEIGHT / 2
    for slot in slots:
        slot.y = round(slot.y - top)
    return round(max((slot.y for slot in slots), default=0) + NODE_HEIGHT / 2)


def _stack(column: list[_Slot], wanted: list[float]) -> None:
    """Put each slot as near to its wanted height as it can be. Slots that would overlap move as one block."""
    gaps = (ROW_GAP + NODE_HEIGHT * (bool(above.width) + bool(below.width)) / 2 for above, below in pairwise(column))
    offsets = list(accumulate(gaps, initial=0.0))
    blocks: list[tuple[float, int]] = []
    for y, offset in zip(wanted, offsets, strict=False):
        shift, size = y - offset, 1
        while blocks and blocks[-1][0] > shift:
            above, count = blocks.pop()
            shift, size = (shift * size + above * count) / (size + count), size + count
        blocks.append((shift, size))
    shifts = (shift for shift, size in blocks for _ in range(size))
    for slot, shift, offset in zip(column, shifts, offsets, strict=False):
        slot.y = shift + offset


def _curve(path: list[_Slot], starts: list[int]) -> list[list[float]]:
    """Give a start and then three points for each Bézier curve: level through a column, and bent between two."""
    source, target = path[0], path[-1]
    heading = [1, *[1 if source.column < target.column else -1] * (len(path) - 2), 1]
    points: list[list[float]] = [[starts[source.column] + source.width, source.y]]
    for (here, out), (there, into) in pairwise(zip(path, heading, strict=True)):
        leave = starts[here.column + 1] - COLUMN_GAP if out > 0 else starts[here.column]
        enter = starts[there.column] if into > 0 else starts[there.column + 1] - COLUMN_GAP
        points += [[leave, here.y]] * 3
        points += [[leave + out * COLUMN_GAP // 2, here.y], [enter - into * COLUMN_GAP // 2, there.y], [enter, there.y]]
    return points
