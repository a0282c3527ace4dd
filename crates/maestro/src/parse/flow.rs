//! A flow's file: its header, a line `---`, and its commands.

use std::collections::HashMap;

use tapfleet_task_file::{Content, Node, parse_documents};

use super::{
    commands,
    reader::{Fields, Reader, Value},
};
use crate::{
    command::{Command, Env, Flow},
    files,
    problem::Problem,
    text::Text,
};

const NO_HEADER: &str = "the header is missing: begin with `appId: com.example.app`, or `url:` for a web page, and then a line `---`";
const NO_COMMANDS: &str = "the commands are missing: after the header put a line `---`, and then a list, such as `- launchApp`";
const TAIL: &str = "this comes after a second `---`, and would never run: remove that line, or move this to a flow of its own";

/// As much of the flow as could be read, so that the files that it names can be checked too.
pub fn flow(path: &str, text: &str) -> (Flow, Vec<Problem>) {
    let reader = Reader::new(path);
    let documents = documents(&reader, text, 2);
    let mut flow = Flow::default();
    if let Some(header) = header_among(&reader, documents.as_deref()) {
        flow = described(&header);
        let app = read_app(&header, &mut flow);
        flow.env = header.read("env", commands::env).unwrap_or_default();
        flow.on_start = header
            .read("onFlowStart", |it| hook(it, &app))
            .unwrap_or_default();
        flow.on_complete = header
            .read("onFlowComplete", |it| hook(it, &app))
            .unwrap_or_default();
        check_engine(&header);
        reader.constants.get_or_init(|| constants(&flow.env, text));

        match documents.iter().flatten().nth(1) {
            Some(
                list @ Node {
                    content: Content::List(_),
                    ..
                },
            ) => {
                let list = reader.value("commands", list);
                flow.commands = commands::list(list, &app).unwrap_or_default();
                check_tail(&reader, text);
            }
            Some(other) => reader.refuse(other.line, NO_COMMANDS),
            None => reader.refuse(text.lines().count(), NO_COMMANDS),
        }
    }
    (flow, reader.into_problems())
}

/// Only the name, the tags and the properties, which choose a flow and report on it.
pub fn description(path: &str, text: &str) -> Result<Flow, Vec<Problem>> {
    let reader = Reader::new(path);
    let documents = documents(&reader, text, 1);
    let flow = header_among(&reader, documents.as_deref()).map(|header| described(&header));
    let problems = reader.into_problems();
    flow.filter(|_| problems.is_empty()).ok_or(problems)
}

pub fn documents(reader: &Reader, text: &str, most: usize) -> Option<Vec<Node>> {
    let documents = parse_documents(text, most);
    documents
        .map_err(|fault| reader.refuse(fault.line, fault.message))
        .ok()
}

/// Maestro drops what follows the commands without a word, so a flow would pass without its checks.
fn check_tail(reader: &Reader, text: &str) {
    if text.matches("---").count() + text.matches("\n...").count() < 2 {
        return;
    }
    let line = match parse_documents(text, 3) {
        Ok(documents) => documents.get(2).map(|it| it.line),
        Err(fault) => Some(fault.line),
    };
    if let Some(line) = line {
        reader.refuse(line, TAIL);
    }
}

fn header_among<'a>(reader: &'a Reader<'a>, documents: Option<&'a [Node]>) -> Option<Fields<'a>> {
    match documents?.first() {
        Some(
            header @ Node {
                content: Content::Map(_),
                ..
            },
        ) => reader.value("the header", header).fields(),
        other => {
            reader.refuse(other.map_or(1, |it| it.line), NO_HEADER);
            None
        }
    }
}

fn described(header: &Fields) -> Flow {
    let owned = |value: Value| value.string().map(str::to_owned);
    let property = |it: Value| Some((it.name.to_owned(), owned(it)?));
    let properties = header
        .read("properties", Value::distinct_entries)
        .unwrap_or_default();
    let of_file = || files::stem(header.owner.reader.file).to_owned();
    let tag = |it: Value| Some(it).filter(|it| !it.is_null()).and_then(owned);
    Flow {
        name: header.read("name", owned).unwrap_or_else(of_file),
        tags: header.read("tags", |it| it.list(tag)).unwrap_or_default(),
        properties: properties
            .into_iter()
            .filter(|it| !it.is_null())
            .filter_map(property)
            .collect(),
        ..Flow::default()
    }
}

/// Gives what a command acts on if it names no app.
fn read_app(header: &Fields, flow: &mut Flow) -> Text {
    if header.get("appId").or(header.get("url")).is_none() {
        match header.misspelling_of("appId") {
            Some(key) => key.refuse::<()>("a header has no such field; did you mean appId?"),
            None => header.owner.refuse("give `appId`, or `url` for a web page"),
        };
    }
    flow.app = header.read("appId", Value::text);
    flow.url = header.read("url", Value::text);

    // Before Maestro had `url`, a web flow gave its address as `appId`.
    let is_address = |it: &mut Text| {
        ["http://", "https://"]
            .iter()
            .any(|s| it.written().starts_with(s))
    };
    let address = flow.app.take_if(is_address);
    flow.url = flow.url.take().or(address);
    flow.url.clone().or(flow.app.clone()).unwrap_or_default()
}

fn hook(value: Value, app: &Text) -> Option<Vec<Command>> {
    let fields = value.fields_or("commands")?;
    match fields.get("commands") {
        Some(list) => commands::list(list, app),
        None => commands::list(value, app),
    }
}

/// The header's `env` wins over what a run is given, so only a command can change it.
fn constants(env: &Env, text: &str) -> HashMap<String, String> {
    let setters = [
        "runScript",
        "evalScript",
        "runFlow",
        "retry",
        "extractTextWithAI",
    ];
    if setters.iter().any(|it| text.contains(it)) {
        return HashMap::new();
    }
    let constant = |(name, value): &(String, Text)| Some((name.clone(), value.literal()?.into()));
    env.iter().filter_map(constant).collect()
}

fn check_engine(header: &Fields) {
    if let Some(engine) = header.get("jsEngine")
        && engine
            .string()
            .is_some_and(|it| it.eq_ignore_ascii_case("rhino"))
    {
        engine.refuse::<()>(
            "there is no Rhino: remove this line, and scripts run as modern JavaScript",
        );
    }
}
