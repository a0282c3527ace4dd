"""Finds what a client of one OpenAPI document could not do with another."""

from collections.abc import Iterator

from schemas import Comparison, Json, Side

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
# Each may do all that those before it may.
ROLES = ("anyone", "viewer", "operator", "admin")


def faults(old: Json, new: Json) -> list[str]:
    schemas = Comparison(old["components"]["schemas"], new["components"]["schemas"])
    found: list[str] = []
    now = operations(new)
    for route, operation in operations(old).items():
        if route in now:
            found += operation_faults(schemas, route, operation, now[route])
        else:
            found.append(f"{route}: was removed")
    found += schemas.remaining_faults()
    return list(dict.fromkeys(found))


def operations(document: Json) -> dict[str, Json]:
    """Each with what it inherits from its path and from the document."""
    found = {}
    for path, item in document["paths"].items():
        for method in filter(item.__contains__, METHODS):
            parameters = item.get("parameters", []) + item[method].get("parameters", [])
            found[f"{method.upper()} {path}"] = {
                "security": document.get("security", []),
                **item[method],
                "parameters": {
                    f"{parameter['in']} parameter {parameter['name']}": parameter for parameter in parameters
                },
            }
    return found


def operation_faults(schemas: Comparison, route: str, old: Json, new: Json) -> Iterator[str]:
    if old.get("operationId") != new.get("operationId"):
        yield f"{route}: its operationId is no longer {old.get('operationId')}"
    # Generators name a module after the first tag.
    if old.get("tags", [])[:1] != new.get("tags", [])[:1]:
        yield f"{route}: its first tag changed"
    for role in sorted(admitted(old) - admitted(new)):
        yield f"{route}: no longer admits {role}"

    inputs, inputs_now = (each["parameters"] | body(each) for each in (old, new))
    yield from parts_faults(schemas, route, inputs, inputs_now, Side.REQUEST)
    for status, reply in old["responses"].items():
        if status not in new["responses"]:
            yield f"{route} status {status}: was removed"
            continue
        where, reply_now = f"{route} status {status}", new["responses"][status]
        yield from content_faults(schemas, where, reply, reply_now, Side.REPLY)
        yield from parts_faults(schemas, where, headers(reply), headers(reply_now), Side.REPLY)


def admitted(operation: Json) -> set[str]:
    least = set()
    for requirement in operation["security"] or [{}]:
        least |= {role for roles in requirement.values() for role in roles or ["viewer"]} or {"anyone"}
    return least | {above for role in least if role in ROLES for above in ROLES[ROLES.index(role) :]}


def body(operation: Json) -> Json:
    return {"body": operation["requestBody"]} if "requestBody" in operation else {}


def headers(reply: Json) -> Json:
    return {f"header {name}": header for name, header in reply.get("headers", {}).items()}


def parts_faults(schemas: Comparison, where: str, old: Json, new: Json, side: Side) -> Iterator[str]:
    """Compares the parameters and the body of a request, or the headers of a reply."""
    required, required_now = ({name for name, part in parts.items() if part.get("required")} for parts in (old, new))
    yield from side.presence_faults(f"{where} ", set(old), set(new), required, required_now)
    for name in filter(new.__contains__, old):
        yield from schemas.faults(f"{where} {name}", old[name].get("schema", {}), new[name].get("schema", {}), side)
        yield from content_faults(schemas, f"{where} {name}", old[name], new[name], side)


def content_faults(schemas: Comparison, where: str, old: Json, new: Json, side: Side) -> Iterator[str]:
    for media_type, content in old.get("content", {}).items():
        now = new.get("content", {}).get(media_type)
        if now is None:
            yield f"{where} {media_type}: was removed"
        else:
            yield from schemas.faults(f"{where} {media_type}", content.get("schema", {}), now.get("schema", {}), side)
