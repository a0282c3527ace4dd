"""Holds requests to the types of the vendors' SDKs. Takes a JSON file of [provider, request] pairs.

Prints a line for each request: "ok", or what is wrong with it. The SDKs of Anthropic and OpenAI check nothing as they
run, and pydantic passes unknown keys and never looks into an Iterable, so their annotations are walked here.
"""

import collections.abc
import json
import sys
import types
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from google.genai.types import Content, GenerateContentConfig, GenerationConfig
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from typing_extensions import get_type_hints, is_typeddict

PARAMETERS = {
    "anthropic": MessageCreateParamsNonStreaming,
    "openai": CompletionCreateParamsNonStreaming,
    "openai-responses": ResponseCreateParamsNonStreaming,
}
LISTS = (list, collections.abc.Iterable, collections.abc.Sequence)


def is_required(hint: Any) -> bool:
    return get_origin(hint) is Required or (get_origin(hint) is Annotated and is_required(get_args(hint)[0]))


def faults_of_fields(value: dict[str, Any], shape: Any, path: str) -> list[str]:
    hints = get_type_hints(shape, include_extras=True)
    found = [f"{path}.{key} is unknown" for key in value if key not in hints]
    found += [f"{path}.{key} is missing" for key, hint in hints.items() if is_required(hint) and key not in value]
    return found + [fault for key in value if key in hints for fault in faults(value[key], hints[key], f"{path}.{key}")]


def faults(value: Any, hint: Any, path: str) -> list[str]:
    origin, args = get_origin(hint), get_args(hint)
    if origin in (Annotated, Required, NotRequired):
        return faults(value, args[0], path)
    if origin in (Union, types.UnionType):
        # The nearest member is the one with the fewest faults, and then the deepest.
        each = [faults(value, member, path) for member in args]
        return min(each, key=lambda found: (len(found), -len("".join(found))))
    if is_typeddict(hint) and isinstance(value, dict):
        return faults_of_fields(value, hint, path)
    if origin in LISTS and isinstance(value, list):
        return [fault for index, item in enumerate(value) for fault in faults(item, args[0], f"{path}[{index}]")]
    if origin in (dict, collections.abc.Mapping) and isinstance(value, dict):
        return [fault for key, item in value.items() for fault in faults(item, args[1], f"{path}.{key}")]

    is_listed = origin is Literal and any(type(value) is type(one) and value == one for one in args)
    is_plain = hint in (object, Any, type(value)) or (hint is float and type(value) is int)
    return [] if is_listed or is_plain else [f"{path} is wrong"]


def faults_of_gemini(request: dict[str, Any]) -> list[str]:
    """Google's types refuse unknown keys, but only warn of an unknown name in an enum."""
    try:
        with warnings.catch_warnings(action="error"):
            for content in request.pop("contents"):
                Content.model_validate_json(json.dumps(content))
            GenerationConfig.model_validate(request.pop("generationConfig"))
            Content.model_validate(request.pop("systemInstruction"))
            GenerateContentConfig.model_validate({"tools": request.pop("tools", None)})
    except (ValueError, Warning) as fault:
        return [" ".join(str(fault).split())]
    return [f".{key} is unknown" for key in request]


for provider, request in json.loads(Path(sys.argv[1]).read_text()):
    found = faults_of_gemini(request) if provider == "gemini" else faults(request, PARAMETERS[provider], "")
    print("; ".join(found) or "ok")
