"""Prints each vendor's replies for a goal on a desktop and on a phone, built with the types of its SDK.

The desktop shows pages/bands.html, in a picture that is 768 pixels high. The arguments are the x and the y of
the button in the phone's game, in thousandths of its screen.
"""

import json
import sys
from typing import Any

import anthropic.types as claude
import google.genai.types as gemini
import openai.types.responses as gpt
from openai.types.responses import computer_action

FIELD, SAVE, SHARE, DELETE = 0.15, 0.35, 0.55, 0.75
WHY = "It comes next."
DONE = {"success": True, "summary": "It is done"}
TYPING = {"actions": [{"action": "input_text", "text": "Ann", "purpose": WHY}]}

Reply = dict[str, Any]


def pixel(band: float) -> int:
    return round(band * 768)


def claude_reply(*calls: Any) -> Reply:
    thought = claude.ThinkingBlock(type="thinking", thinking=WHY, signature="opaque")
    message = claude.Message(
        id="msg_1",
        type="message",
        role="assistant",
        model="claude-sonnet-5-6",
        stop_reason="tool_use",
        content=[thought, *calls],
        usage=claude.Usage(input_tokens=40, cache_read_input_tokens=60, output_tokens=7),
    )
    return message.to_dict(mode="json")


def claude_tool(name: str, given: dict[str, Any]) -> claude.ToolUseBlock:
    return claude.ToolUseBlock(id="toolu_1", type="tool_use", name=name, input=given)


def claude_member(block: Any, name: str, given: Any) -> claude.ToolUseBlock:
    caller = claude.DirectCaller(type="direct")
    typed = block(id="toolu_1", type="tool_use", caller=caller, toolset_name="computer", name=name, input=given)
    return claude.ToolUseBlock.model_validate(typed.to_dict())


def claude_click(band: float) -> claude.ToolUseBlock:
    given = claude.ComputerLeftClickInput(coordinate=[300, pixel(band)])
    return claude_member(claude.ComputerLeftClickToolUseBlock, "left_click", given)


def of_claude() -> dict[str, list[Reply]]:
    typing = claude_member(claude.ComputerTypeToolUseBlock, "type", claude.ComputerTypeInput(text="Ann"))
    key = claude_member(claude.ComputerKeyToolUseBlock, "key", claude.ComputerKeyInput(text="BackSpace"))
    zoom = claude_member(claude.ComputerZoomToolUseBlock, "zoom", claude.ComputerZoomInput(region=[0, 0, 400, 300]))
    done = claude_reply(claude_tool("done", DONE))
    return {
        "desktop": [
            claude_reply(claude_click(FIELD), typing, key, claude_click(SAVE)),
            claude_reply(zoom),
            claude_reply(claude_tool("concern", {"concern": "irreversible"}), claude_click(SHARE)),
            done,
        ],
        "deleting": [claude_reply(claude_click(DELETE))],
        "phone": [claude_reply(claude_tool("act", TYPING)), done],
    }


def gpt_reply(call: Any) -> Reply:
    words = gpt.ResponseOutputText(type="output_text", text=WHY, annotations=[])
    said = gpt.ResponseOutputMessage(id="msg_1", type="message", role="assistant", status="completed", content=[words])
    usage = gpt.ResponseUsage(
        input_tokens=100,
        input_tokens_details=gpt.response_usage.InputTokensDetails(cached_tokens=60, cache_write_tokens=0),
        output_tokens=7,
        output_tokens_details=gpt.response_usage.OutputTokensDetails(reasoning_tokens=4),
        total_tokens=107,
    )
    response = gpt.Response(
        id="resp_1",
        object="response",
        created_at=0,
        model="gpt-6.2-sol",
        parallel_tool_calls=True,
        tool_choice="auto",
        tools=[],
        output=[said, call],
        usage=usage,
    )
    return response.to_dict(mode="json")


def gpt_tool(name: str, given: dict[str, Any]) -> Reply:
    return gpt_reply(
        gpt.ResponseFunctionToolCall(type="function_call", call_id="1", name=name, arguments=json.dumps(given))
    )


def gpt_batch(*actions: Any, warning: str | None = None) -> Reply:
    check = gpt.response_computer_tool_call.PendingSafetyCheck(id="1", code="sensitive_domain", message=warning)
    call = gpt.ResponseComputerToolCall(
        id="cu_1",
        type="computer_call",
        call_id="1",
        status="completed",
        actions=list(actions),
        pending_safety_checks=[check] if warning else [],
    )
    return gpt_reply(call)


def gpt_click(band: float) -> computer_action.Click:
    return computer_action.Click(type="click", button="left", x=300, y=pixel(band))


def of_gpt() -> dict[str, list[Reply]]:
    typing = computer_action.Type(type="type", text="Ann")
    key = computer_action.Keypress(type="keypress", keys=["BACKSPACE"])
    screenshot = computer_action.Screenshot(type="screenshot")
    return {
        "desktop": [
            gpt_batch(gpt_click(FIELD), typing, key, gpt_click(SAVE), screenshot),
            gpt_batch(screenshot),
            gpt_batch(gpt_click(SHARE), warning="It shares"),
            gpt_tool("done", DONE),
        ],
        "deleting": [gpt_batch(gpt_click(DELETE))],
        "phone": [gpt_tool("act", TYPING), gpt_tool("done", DONE)],
    }


def gemini_reply(*parts: gemini.Part) -> Reply:
    content = gemini.Content(role="model", parts=list(parts))
    response = gemini.GenerateContentResponse(
        candidates=[gemini.Candidate(content=content, finish_reason=gemini.FinishReason.STOP)],
        usage_metadata=gemini.GenerateContentResponseUsageMetadata(
            prompt_token_count=100, cached_content_token_count=60, candidates_token_count=3, thoughts_token_count=4
        ),
    )
    return response.model_dump(mode="json", by_alias=True, exclude_none=True)


def gemini_action(name: str, **given: Any) -> gemini.Part:
    """The SDK has no types for these arguments. They are those of Google's guide."""
    return gemini.Part.from_function_call(name=name, args={**given, "intent": WHY})


def gemini_click(band: float, **more: Any) -> gemini.Part:
    return gemini_action("click", x=240, y=round(band * 1000), **more)


def of_gemini() -> dict[str, list[Reply]]:
    typing = gemini_action("type", text="Ann")
    key = gemini_action("press_key", key="BackSpace")
    decision = {"decision": "require_confirmation", "explanation": "It shares"}
    done = gemini_reply(gemini.Part.from_function_call(name="done", args=DONE))
    return {
        "desktop": [
            gemini_reply(gemini_click(FIELD), typing, key, gemini_click(SAVE)),
            gemini_reply(gemini_action("take_screenshot")),
            gemini_reply(gemini_click(SHARE, safety_decision=decision)),
            done,
        ],
        "deleting": [gemini_reply(gemini_click(DELETE))],
        "phone": [
            gemini_reply(typing, gemini_action("open_app", app_name="canvas")),
            gemini_reply(gemini_action("click", x=int(sys.argv[1]), y=int(sys.argv[2]))),
            done,
        ],
    }


print(json.dumps({"anthropic": of_claude(), "openai-responses": of_gpt(), "gemini": of_gemini()}))
