"""GitHub's price for a query, which depends on what it asks for and not on what it gets."""

from collections.abc import Iterator
from typing import Any

import graphql as gql

from boardbot.standin.errors import Json

_MAX_NODES = 500_000


def price(
    schema: gql.GraphQLSchema,
    document: gql.DocumentNode,
    operation: gql.OperationDefinitionNode,
    given: Json,
) -> tuple[int, int]:
    """Points and nodes. A connection takes one request per parent; 100 requests make a point."""
    fragments = {
        each.name.value: each
        for each in document.definitions
        if isinstance(each, gql.FragmentDefinitionNode)
    }
    variables = {
        each.variable.name.value: gql.value_from_ast_untyped(each.default_value)
        for each in operation.variable_definitions or ()
        if each.default_value
    } | given

    def connections(node: Any, owner: Any, parents: int) -> Iterator[tuple[int, int]]:
        for each in node.selection_set.selections if node.selection_set else ():
            if isinstance(each, gql.FieldNode):
                if each.name.value.startswith("__"):
                    continue
                field, size = owner.fields[each.name.value], 1
                if "first" in field.args:
                    size = _page_size(each, variables)
                    yield parents, parents * size
                yield from connections(each, gql.get_named_type(field.type), parents * size)
            else:
                part = fragments[each.name.value] if hasattr(each, "name") else each
                condition = part.type_condition
                kind = schema.type_map[condition.name.value] if condition else owner
                yield from connections(part, kind, parents)

    counts = list(connections(operation, schema.get_root_type(operation.operation), 1))
    requests, nodes = sum(each[0] for each in counts), sum(each[1] for each in counts)
    if nodes > _MAX_NODES:
        message = f"This query asks for {nodes:,} nodes; the limit is {_MAX_NODES:,}."
        raise gql.GraphQLError(message, extensions={"type": "MAX_NODE_LIMIT_EXCEEDED"})
    return max(1, (requests + 50) // 100), nodes


def _page_size(field: gql.FieldNode, variables: Json) -> int:
    sizes = [
        gql.value_from_ast_untyped(argument.value, variables)
        for argument in field.arguments or ()
        if argument.name.value in ("first", "last")
    ]
    size = next((each for each in sizes if isinstance(each, int)), None)
    if size is None:
        message = f"The `{field.name.value}` connection needs a `first` or `last` value."
        raise gql.GraphQLError(message, extensions={"type": "MISSING_PAGINATION_BOUNDARIES"})
    if not 0 <= size <= 100:
        message = f"The `{field.name.value}` connection gives at most 100 records."
        raise gql.GraphQLError(message, extensions={"type": "EXCESSIVE_PAGINATION"})
    return size
