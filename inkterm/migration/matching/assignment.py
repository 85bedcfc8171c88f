"""Maximum-weight bipartite matching on a sparse gain matrix, by shortest augmenting paths."""

from collections.abc import Mapping
from heapq import heappop, heappush
from math import inf


def solve_assignment[R, C](gains: Mapping[R, Mapping[C, float]]) -> dict[R, C]:
    """Return the one-to-one map of rows to columns with the maximum total gain. Rows may be unassigned."""
    rows, columns = list(gains), list(dict.fromkeys(column for row in gains.values() for column in row))
    column_indices = {column: index for index, column in enumerate(columns)}
    # Each row also has a zero-cost dummy column, which represents leaving it unassigned.
    costs = [
        {len(columns) + index: 0.0} | {column_indices[column]: -gain for column, gain in gains[row].items()}
        for index, row in enumerate(rows)
    ]
    potentials = [0.0] * (len(columns) + len(rows))
    row_by_column: dict[int, int] = {}
    column_by_row: dict[int, int] = {}
    for start_row in range(len(rows)):
        predecessors: dict[int, int] = {}
        distances: dict[int, float] = {}
        final_distances: dict[int, float] = {}
        queue: list[tuple[float, bool, int]] = []
        row, row_distance = start_row, 0.0
        while True:
            for column, cost in costs[row].items():
                distance = row_distance + cost - potentials[column]
                if column not in final_distances and distance < distances.get(column, inf):
                    distances[column], predecessors[column] = distance, row
                    heappush(queue, (distance, column in row_by_column, column))
            distance, is_assigned, column = heappop(queue)
            while column in final_distances:
                distance, is_assigned, column = heappop(queue)
            if not is_assigned:
                break
            final_distances[column], row = distance, row_by_column[column]
            row_distance = distance - costs[row][column] + potentials[column]
        for visited_column, final_distance in final_distances.items():
            potentials[visited_column] += final_distance - distance
        while True:
            row = row_by_column[column] = predecessors[column]
            column_by_row[row], column = column, column_by_row.get(row, -1)
            if row == start_row:
                break
    return {
        rows[row]: columns[column] for row, column in sorted(column_by_row.items()) if column < len(columns)
    }
