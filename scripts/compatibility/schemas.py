"""Compares JSON Schemas. A request's must accept all that it did; a reply's must promise all that it did."""

import enum
import math
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
RESTRICTIONS = ("pattern", "multipleOf", "uniqueItems")
SUBSCHEMAS = {"items": "[]", "additionalProperties": ".*", "propertyNames": " keys"}
SUBSCHEMA_LISTS = ("allOf", "prefixItems")
ANNOTATIONS = ("description", "title", "example", "examples", "deprecated")
UNDERSTOOD = {
    *("type", "format", "enum", "const", "default", "properties", "required"),
    *(*LOWER_BOUNDS, *UPPER_BOUNDS, *RESTRICTIONS, *SUBSCHEMAS, *SUBSCHEMA_LISTS, *ANNOTATIONS),
}
WIDER_FORMATS = {("int32", "int64"), ("float", "double")}


class Side(enum.Enum):
    REQUEST = "request"
    REPLY = "reply"

    def presence_faults(
        self, prefix: str, names: set[str], names_now: set[str], required: set[str], required_now: set[str]
    ) -> Iterator[str]:
        for name in sorted(names - names_now):
            yield f"{prefix}{name}: was removed"
        if self is Side.REQUEST:
            for name in sorted(required_now - required):
                yield f"{prefix}{name}: became required"
        else:
            for name in sorted((required - required_now) & names_now):
                yield f"{prefix}{name}: became optional in replies"


class Comparison:
    """Compares each named schema once for each side that uses it, which also ends recursion."""

    def __init__(self, old: Json, new: Json) -> None:
        self.old, self.new = old, new
        self.compared: set[tuple[str, Side]] = set()

    def remaining_faults(self) -> Iterator[str]:
        """Call it last. Schemas that no route refers to are the payloads of streams, so they count as replies."""
        for name in self.old:
            if name not in self.new:
                yield f"{name}: the schema was removed"
            elif not any((name, side) in self.compared for side in Side):
                yield from self.named_faults(name, Side.REPLY)

    def named_faults(self, name: str, side: Side) -> Iterator[str]:
        if name in self.new and (name, side) not in self.compared:
            self.compared.add((name, side))
            yield from self.faults(name, self.old[name], self.new[name], side)

    def faults(self, where: str, old: Json | bool, new: Json | bool, side: Side) -> Iterator[str]:
        before, now = alternatives(old), alternatives(new)
        tagged = variants(old)
        for tag in sorted(tagged - variants(new)):
            yield f"{where}: lost the variant {tag}"
        # A schema that was inline may have been given a name.
        if before.keys().isdisjoint(self.old):
            for name in sorted(now.keys() & self.new.keys()):
                del now[name]
                now |= alternatives(self.new[name])

        if side is Side.REQUEST:
            if "integer" not in now and "number" in now:
                now["integer"] = now["number"]
            for kind in before:
                if kind not in now and "anything" not in now:
                    yield f"{where}: no longer accepts {kind}"
        elif "anything" not in before:
            for kind in now:
                is_variant = tagged and kind in self.new
                if kind not in before and not is_variant:
                    yield f"{where}: may now be {kind} in replies"

        for kind in filter(now.__contains__, before):
            if "$ref" in before[kind]:
                yield from self.named_faults(kind, side)
            yield from self.keyword_faults(where, before[kind], now[kind], side)

    def keyword_faults(self, where: str, old: Json, new: Json, side: Side) -> Iterator[str]:
        yield from value_faults(where, old, new, side)
        if side is Side.REQUEST:
            yield from limit_faults(where, old, new)

        fields, fields_now = old.get("properties", {}), new.get("properties", {})
        required, required_now = set(old.get("required", [])), set(new.get("required", []))
        yield from side.presence_faults(f"{where}.", set(fields), set(fields_now), required, required_now)
        for name in filter(fields_now.__contains__, fields):
            yield from self.faults(f"{where}.{name}", fields[name], fields_now[name], side)

        for keyword, suffix in SUBSCHEMAS.items():
            # A reply may gain fields, even if its object was closed.
            if (keyword in old or keyword in new) and (side is Side.REQUEST or old.get(keyword) is not False):
                yield from self.faults(where + suffix, old.get(keyword, True), new.get(keyword, True), side)
        for keyword in SUBSCHEMA_LISTS:
            parts, parts_now = old.get(keyword, []), new.get(keyword, [])
            if len(parts) != len(parts_now):
                yield f"{where}: its {keyword} changed in length"
            for part, part_now in zip(parts, parts_now, strict=False):
                yield from self.faults(where, part, part_now, side)

        for keyword in sorted((old.keys() | new.keys()) - UNDERSTOOD):
            if not keyword.startswith("x-") and old.get(keyword) != new.get(keyword):
                yield f"{where}: its {keyword} changed, which this check cannot judge"


def alternatives(schema: Json | bool) -> dict[str, Json]:
    """What a value may be, by the name of a schema or of a type."""
    if isinstance(schema, bool):
        return {"anything": {}} if schema else {}
    if "$ref" in schema:
        return {schema["$ref"].rpartition("/")[2]: schema}
    if members := schema.get("oneOf") or schema.get("anyOf"):
        beside = {key: value for key, value in schema.items() if key not in ("oneOf", "anyOf", "discriminator")}
        found: dict[str, Json] = {}
        for member in members:
            for kind, each in alternatives(beside | member).items():
                while kind in found:
                    kind = f"another {kind}"
                found[kind] = each
        return found
    kinds = schema.get("type", "anything")
    return {kind: {} if kind == "null" else schema for kind in ([kinds] if isinstance(kinds, str) else kinds)}


def variants(schema: Json | bool) -> set[str]:
    """The tags of a union with a discriminator. Like an enum, one in a reply may grow."""
    union = {} if isinstance(schema, bool) else schema.get("discriminator", {})
    return {f"{union['propertyName']}={tag}" for tag in union.get("mapping", {})}


def value_faults(where: str, old: Json, new: Json, side: Side) -> Iterator[str]:
    values, values_now = ([each["const"]] if "const" in each else each.get("enum") for each in (old, new))
    if values_now is not None:
        if values is None and side is Side.REQUEST:
            yield f"{where}: became an enum"
        for value in values or []:
            if value not in values_now:
                yield f"{where}: lost the value {value}"

    form, form_now = old.get("format"), new.get("format")
    narrow, wide = (form, form_now) if side is Side.REQUEST else (form_now, form)
    if wide is not None and narrow != wide and (narrow, wide) not in WIDER_FORMATS:
        yield f"{where}: its format went from {form} to {form_now}"


def limit_faults(where: str, old: Json, new: Json) -> Iterator[str]:
    for keyword in LOWER_BOUNDS:
        unset = -math.inf if keyword.lower().endswith("minimum") else 0
        if new.get(keyword, unset) > old.get(keyword, unset):
            yield f"{where}: its {keyword} rose to {new[keyword]}"
    for keyword in UPPER_BOUNDS:
        if new.get(keyword, math.inf) < old.get(keyword, math.inf):
            yield f"{where}: its {keyword} fell to {new[keyword]}"
    for keyword in RESTRICTIONS:
        if new.get(keyword) and new[keyword] != old.get(keyword):
            yield f"{where}: has a new {keyword}"
    if "default" in old and "default" in new and old["default"] != new["default"]:
        yield f"{where}: its default went from {old['default']} to {new['default']}"
