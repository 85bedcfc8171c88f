"""Resolves divert paths, and computes which containers a divert counts as visited."""

from inkterm.story_format.container import COUNTS_START_ONLY, COUNTS_TURNS, COUNTS_VISITS, Container

type Destination = tuple[Container, int, tuple[Container, ...]]
"""The container and index at which a divert continues, and the containers whose visits it counts."""


def get_counted_containers(container: Container, *, at_start: bool = True) -> tuple[Container, ...]:
    """Return `(container,)` if entering `container` counts as a visit, or else `()`."""
    flags = container.flags
    is_counted = flags & (COUNTS_VISITS | COUNTS_TURNS) and (at_start or not flags & COUNTS_START_ONLY)
    return (container,) if is_counted else ()


def get_divert_visits(source: Container | None, target: Container, index: int) -> tuple[Container, ...]:
    """Return the counted containers that a divert from `source` to `index` in `target` newly enters."""
    source_ancestry = source.ancestry if source else ()
    visits: tuple[Container, ...] = ()
    at_start = index == 0
    for container in target.ancestry:
        if not container.flags & COUNTS_START_ONLY and container in source_ancestry:
            break
        if container.flags:
            visits += get_counted_containers(container, at_start=at_start)
        at_start = at_start and container.index == 0
    return visits


def resolve_divert(root: Container, path: str, source: Container | None) -> Destination:
    """Return the destination of a divert from `source` to the constant `path`."""
    target, index = (source or root).resolve_path(path)
    return target, index or 0, get_divert_visits(source, target, index or 0)


def resolve_dynamic_divert(root: Container, path: str, source: Container | None) -> Destination:
    """Return the destination of a divert to a variable that contains `path`.

    If `path` names a container, only that container is counted, as in inkle's runtime.
    """
    target, index = root.resolve_path(path)
    if index is None:
        return target, 0, get_counted_containers(target)
    return resolve_divert(root, path, source)
