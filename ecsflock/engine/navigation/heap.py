"""A binary heap, least key first, in two columns of which the caller counts the rows in use."""

from ..compiled import Floats, Ints32, Table, inline


class HeapTable(Table):
    key: Floats
    item: Ints32


@inline
def push(heap: HeapTable, count: int, key: float, item: int) -> None:
    place = count
    while place and heap.key[(place - 1) >> 1] > key:
        heap.key[place] = heap.key[(place - 1) >> 1]
        heap.item[place] = heap.item[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap.key[place] = key
    heap.item[place] = item


@inline
def pop(heap: HeapTable, count: int) -> None:
    """Take out row 0."""
    last = count - 1
    place = 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        child += heap.key[child + 1] < heap.key[child]
        if heap.key[child] >= heap.key[last]:
            break
        heap.key[place] = heap.key[child]
        heap.item[place] = heap.item[child]
        place = child
    heap.key[place] = heap.key[last]
    heap.item[place] = heap.item[last]
