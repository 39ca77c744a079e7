from itertools import combinations
from random import Random

import pytest

from dagtest.report.graph.structure import Graph, GraphNode
from dagtest.report.html.layout import lay_out


def laid_out(size, edges):
    graph = Graph()
    nodes = [graph.add(GraphNode("task", str(number))) for number in range(size)]
    for source, target in edges:
        graph.connect(nodes[source], nodes[target])
    return lay_out(graph, [80 + 30 * (number % 5) for number in range(size)])


def inside(point, box):
    return abs(point[0] - box[0]) < box[2] / 2 - 1 and abs(point[1] - box[1]) < box[3] / 2


@pytest.mark.parametrize("seed", range(40))
def test_boxes_never_overlap_and_each_edge_joins_its_own_and_avoids_the_rest(seed):
    random, cyclic = Random(seed), seed % 2
    size = random.randint(2, 25)
    pairs = [random.choices(range(size), k=2) if cyclic else sorted(random.sample(range(size), 2)) for _ in range(30)]
    picture = laid_out(size, pairs)
    boxes = picture["boxes"]
    for a, b in combinations(boxes, 2):
        assert abs(a[0] - b[0]) >= (a[2] + b[2]) / 2 or abs(a[1] - b[1]) >= a[3]
    assert all(0 < x < picture["size"][0] and 0 < y < picture["size"][1] for x, y, *_ in boxes)
    assert {(tail, head) for tail, head, *_ in picture["curves"]} == set(map(tuple, pairs))
    for tail, head, _, points in picture["curves"]:
        assert points[0] == [boxes[tail][0] + boxes[tail][2] / 2, boxes[tail][1]]
        assert points[-1] == [boxes[head][0] - boxes[head][2] / 2, boxes[head][1]]
        assert cyclic or points[0][0] < points[-1][0]
        assert not any(inside(point, box) for point in points for box in boxes)


def test_separate_chains_are_straight_whatever_their_order():
    boxes = laid_out(6, [(0, 3), (1, 2), (2, 5), (3, 4)])["boxes"]
    assert boxes[0][1] == boxes[3][1] == boxes[4][1] != boxes[1][1] == boxes[2][1] == boxes[5][1]


def test_a_dag_with_no_task_has_an_empty_picture():
    assert laid_out(0, [])["boxes"] == []
