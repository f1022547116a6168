"""The JSON Schema that genson infers, checked by jsonschema-rs."""

import json
from collections.abc import Iterable, Sequence

import jsonschema_rs
from genson import SchemaBuilder


def infer(lines: Iterable[str]) -> dict:
    builder = SchemaBuilder("http://json-schema.org/draft-07/schema#")
    for line in lines:
        builder.add_object(json.loads(line))
    return builder.to_schema()


def percent_valid(schema: dict, lines: Sequence[str]) -> float:
    validator = jsonschema_rs.validator_for(schema)
    return 100 * sum(validator.is_valid(json.loads(line)) for line in lines) / len(lines)
