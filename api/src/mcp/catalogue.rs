//! The list of tools.

use std::sync::Arc;

use futures::future::BoxFuture;
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value};
use tapfleet_protocol::Role;

use super::{
    call::{Call, Tool},
    fleet, goals, input,
    reply::Reply,
    screen,
};
use crate::error::{Error, Result};

pub static TOOLS: [Entry; 22] = [
    entry::<screen::Screenshot>(
        "gui_screenshot",
        Effect::Reads,
        "Look at a device's screen. Points in other tools are pixels of this image.",
    ),
    entry::<input::Click>(
        "gui_click",
        Effect::Writes,
        "Click or tap a point or a target.",
    ),
    entry::<input::DoubleClick>("gui_double_click", Effect::Writes, "Click or tap twice."),
    entry::<input::MoveMouse>(
        "gui_move_mouse",
        Effect::Writes,
        "Move a desktop's pointer without pressing.",
    ),
    entry::<input::Drag>(
        "gui_drag",
        Effect::Writes,
        "Pick up what is at a point or a target, and drop it at another.",
    ),
    entry::<input::Scroll>(
        "gui_scroll",
        Effect::Writes,
        "Scroll at a point, in a target, or in the active window.",
    ),
    entry::<input::Type>(
        "gui_type",
        Effect::Writes,
        "Type any text into a point, a target, or the field that has the focus.",
    ),
    entry::<input::PressKey>("gui_press_key", Effect::Writes, "Press one key."),
    entry::<input::Hotkey>(
        "gui_hotkey",
        Effect::Writes,
        "Press keys together. Chords that end a program or a session are refused.",
    ),
    entry::<input::Act>(
        "gui_act",
        Effect::Writes,
        "Take any action, such as launch_app, open_url, long_press, swipe, scroll_to, wait_for or read.",
    ),
    entry::<screen::CursorPosition>(
        "gui_cursor_position",
        Effect::Reads,
        "Tell where a desktop's pointer is.",
    ),
    entry::<fleet::ListDisplays>(
        "gui_list_displays",
        Effect::Reads,
        "List a device's displays.",
    ),
    entry::<screen::FindImage>(
        "gui_find_image",
        Effect::Reads,
        "Find a picture on the screen.",
    ),
    entry::<screen::WaitForImage>(
        "gui_wait_for_image",
        Effect::Reads,
        "Wait until a picture shows on the screen.",
    ),
    entry::<fleet::ListDevices>(
        "gui_list_devices",
        Effect::Reads,
        "List the fleet's phones and desktops.",
    ),
    entry::<screen::ListElements>(
        "gui_list_elements",
        Effect::Reads,
        "List the buttons, fields and texts on the screen, each with its point.",
    ),
    entry::<fleet::ListApps>(
        "gui_list_apps",
        Effect::Reads,
        "List the apps that launch_app can name.",
    ),
    entry::<fleet::ReleaseDevice>(
        "gui_release_device",
        Effect::Writes,
        "Let others use a device that you hold; without arguments, all of them.",
    ),
    entry::<goals::ExecuteTask>(
        "gui_execute_task",
        Effect::RunsTask,
        "Have the fleet's own agent pursue a goal. It returns when the task has ended or has a question, or else after 45 s with its task_id.",
    ),
    entry::<goals::GetTask>("gui_get_task", Effect::Reads, "Get a task, or wait for it."),
    entry::<goals::AnswerTask>(
        "gui_answer_task",
        Effect::RunsTask,
        "Pass on your user's answer to a task's question, and follow the task again.",
    ),
    entry::<goals::CancelTask>("gui_cancel_task", Effect::Writes, "Cancel a task."),
];

pub struct Entry {
    name: &'static str,
    effect: Effect,
    description: &'static str,
    schema: fn() -> Map<String, Value>,
    read_and_run: for<'a> fn(&'a Call<'a>, Map<String, Value>) -> Result<Running<'a>>,
}

type Running<'a> = BoxFuture<'a, Result<Reply>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// A viewer may call it.
    Reads,
    Writes,
    /// It follows a task, which it cancels if the call is cancelled.
    RunsTask,
}

const fn entry<T: Tool + 'static>(
    name: &'static str,
    effect: Effect,
    description: &'static str,
) -> Entry {
    Entry {
        name,
        effect,
        description,
        schema: T::schema,
        read_and_run: |call, given| Ok(Box::pin(T::read(given)?.run(call))),
    }
}

pub fn find(name: &str) -> Option<&'static Entry> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Entry {
    pub fn describe(&self) -> rmcp::model::Tool {
        let annotations = ToolAnnotations::new().read_only(self.effect == Effect::Reads);
        rmcp::model::Tool::new(self.name, self.description, Arc::new((self.schema)()))
            .annotate(annotations)
    }

    pub async fn call(&self, call: &Call<'_>, given: Map<String, Value>) -> Result<Reply> {
        let running = (self.read_and_run)(call, given)?;
        if self.effect != Effect::Reads {
            call.caller().require(Role::Operator)?;
        }
        if self.effect == Effect::RunsTask {
            return running.await;
        }

        // Whatever the tool has begun is safely stored, so it can be dropped.
        tokio::select! {
            reply = running => reply,
            _ = call.context.ct.run_until_cancelled(call.cancelled()) => {
                Err(Error::conflict("cancelled", "the call was cancelled"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_has_a_type_and_every_choice_its_values() {
        for tool in &TOOLS {
            for (name, field) in (tool.schema)()["properties"].as_object().unwrap() {
                assert!(
                    field["type"].is_string() && field.get("enum").is_none_or(Value::is_array),
                    "{} {name}",
                    tool.name
                );
            }
        }
    }
}
