"""DynamoDB's items: transactions and queries whose cost does not grow with the table."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

from moto.dynamodb import models
from moto.dynamodb.models.table import Table

from undrift.sandbox.mends import patch


@contextmanager
def _swapped(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Safe only because moto serves one call at a time."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _copy_unless_table(value: Any) -> Any:
    return value if isinstance(value, Table) else copy.deepcopy(value)


@patch(models.DynamoDBBackend, "transact_write_items")
def roll_back_items(original: Any, backend: Any, steps: list[dict[str, Any]]) -> None:
    """moto copies the whole table for each step, in case it has to roll back."""
    saved = []
    for step in (step for one in steps for step in one.values()):
        with suppress(Exception):  # a malformed step, which moto goes on to refuse
            table = backend.get_table(step["TableName"])
            keys = backend.get_keys_value(table, step.get("Key") or step["Item"])
            saved.append((table, keys, copy.deepcopy(table.get_item(*keys))))
    try:
        with _swapped(models, "copy", SimpleNamespace(deepcopy=_copy_unless_table, copy=copy.copy)):
            original(backend, steps)
    except Exception:
        for table, (partition, sort), item in saved:
            holder, key = (table.items[partition], sort) if sort else (table.items, partition)
            if item:
                holder[key] = item
            else:
                holder.pop(key, None)
        raise


@patch(Table, "query")
def look_only_where_it_may_be(original: Any, table: Any, partition: Any, *args: Any, **named: Any) -> Any:
    """moto sorts the whole table for each query."""
    if not table.range_key_attr:
        return original(table, partition, *args, **named)
    if conditions := named.get("index_name") and named.get("hash_key_conditions"):
        name, wanted = conditions[0]
        everything = (item for items in table.items.values() for item in items.values())
        found = [item for item in everything if name in item.attrs and item.attrs[name] == wanted]
    elif not (named.get("index_name") or args[6:]):
        found = list(table.items.get(partition, {}).values())
    else:
        return original(table, partition, *args, **named)
    with _swapped(Table, "all_items", lambda _: found):
        return original(table, partition, *args, **named)
