//! A report as Markdown and as HTML. Both are made from one list of sections, and escape every word
//! of it.

use std::collections::HashMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use tapfleet_protocol::{Report, ReportStep, Subgoal, wire_name};

const STYLE: &str = ":root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:50rem;margin:2rem auto;padding:0 1rem}\
    li{margin:.5rem 0;overflow-wrap:anywhere}img{display:block;max-width:100%;max-height:22rem;margin:.5rem 0;border:1px solid #888}\
    table{border-collapse:collapse;font-size:.85rem}td,th{padding:.3rem .6rem;border-top:1px solid #888;text-align:left;vertical-align:top}";

/// A line, and the artifact that goes with it.
type Item<'a> = (String, Option<&'a str>);

pub fn markdown(report: &Report) -> String {
    let escaped = |text: &str| {
        let each = |c: char| {
            [
                "\\`*_[]<>&#|!~".contains(c).then_some('\\'),
                Some(if c.is_control() { ' ' } else { c }),
            ]
        };
        text.chars().flat_map(each).flatten().collect::<String>()
    };
    let mut page = format!("# {}\n", escaped(&title(report)));
    for (heading, items) in sections(report) {
        page += &format!("\n## {heading}\n\n");
        for (line, picture) in items {
            let picture =
                picture.map(|name| format!("\n\n  ![screen](<artifacts/{}>)\n", escaped(name)));
            page += &format!("- {}{}\n", escaped(&line), picture.unwrap_or_default());
        }
    }
    page
}

pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

pub fn image(jpeg: &[u8]) -> String {
    format!(
        "<img alt=screen src=\"data:image/jpeg;base64,{}\">",
        STANDARD.encode(jpeg)
    )
}

/// One file that loads nothing.
pub fn page(title: &str, body: &str) -> String {
    let title = escaped(title);
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content=width=device-width>\
         <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\n{body}"
    )
}

pub fn html(report: &Report, pictures: &HashMap<String, Bytes>) -> String {
    let mut page = String::new();
    for (heading, items) in sections(report) {
        page += &format!("<h2>{heading}</h2><ul>\n");
        for (line, picture) in items {
            let picture = picture.and_then(|name| pictures.get(name));
            let picture = picture.map(|jpeg| image(jpeg));
            page += &format!(
                "<li>{}{}</li>\n",
                escaped(&line),
                picture.unwrap_or_default()
            );
        }
        page += "</ul>\n";
    }
    self::page(&title(report), &page)
}

fn title(Report { task, .. }: &Report) -> String {
    format!(
        "{}: {}",
        task.request
            .name
            .clone()
            .unwrap_or_else(|| format!("Task {}", task.id)),
        wire_name(&task.status)
    )
}

fn sections(report: &Report) -> Vec<(&'static str, Vec<Item<'_>>)> {
    fn plain<'a>(lines: impl IntoIterator<Item = impl ToString>) -> Vec<Item<'a>> {
        lines
            .into_iter()
            .map(|line| (line.to_string(), None))
            .collect()
    }
    let (task, goals) = (&report.task, |subgoals: &[Subgoal]| {
        plain(subgoals.iter().map(|subgoal| &subgoal.goal))
    });
    let output = task
        .output
        .iter()
        .map(|(key, value)| format!("{key}: {value}"));
    let device = task
        .device
        .as_ref()
        .map(|device| format!("It ran on {device}."));
    let flaky = task.flaky.then(|| {
        format!(
            "It is flaky: it failed, and then succeeded in attempt {}.",
            task.attempt
        )
    });
    // A screen is shown once for as long as it stays the same.
    let mut shown = None;
    let steps = report.steps.iter().map(|step| {
        let picture = step.screenshot.as_deref();
        let is_healed = report.healed.iter().any(|it| it.step == step.step);
        (
            line(step, is_healed),
            picture.filter(|_| std::mem::replace(&mut shown, picture) != picture),
        )
    });
    let sections = [
        ("Goal", plain(&task.request.goal)),
        (
            "Outcome",
            plain(
                task.summary
                    .iter()
                    .chain(&report.stopped)
                    .chain(&flaky)
                    .chain(&device),
            ),
        ),
        ("Healed steps", plain(&report.healed)),
        ("Suggestions", plain(&report.suggestions)),
        (
            "Final screen",
            report
                .final_screenshot
                .iter()
                .map(|name| (name.clone(), Some(name.as_str())))
                .collect(),
        ),
        ("Facts", plain(report.facts.iter().cloned().chain(output))),
        ("Done", goals(&report.done)),
        ("Remaining", goals(&report.remaining)),
        ("Detours", plain(&report.detours)),
        ("Questions", plain(&report.questions)),
        ("Steps", steps.collect()),
    ];
    sections
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .collect()
}

fn line(step: &ReportStep, is_healed: bool) -> String {
    let purpose = (!step.action.starts_with(&step.purpose)).then(|| step.purpose.clone());
    let outcome = step
        .error
        .as_ref()
        .map(|error| format!("failed: {}", error.message))
        .or(step.verdict.as_ref().map(wire_name));
    let parts: Vec<String> = [step.action.clone()]
        .into_iter()
        .chain(purpose)
        .chain(outcome)
        .chain(is_healed.then(|| "healed".to_owned()))
        .chain(step.notes.clone())
        .collect();
    format!(
        "Step {} ({}): {}",
        step.step,
        wire_name(&step.phase),
        parts.join("; ")
    )
}
