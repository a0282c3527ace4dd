//! Finds crashes in Android's log, in its `time` and `threadtime` formats.

use tapfleet_protocol::{Crash, CrashKind};

/// The tags that report crashes, as a filter for `logcat`.
pub const CRASH_FILTER: &str = "AndroidRuntime:E ActivityManager:E DEBUG:F '*:S'";
const STACK_LINES: usize = 12;
/// The length of `MM-DD HH:MM:SS.mmm`.
const TIME_LENGTH: usize = 18;

struct Line<'a> {
    whole: &'a str,
    tag: &'a str,
    process: &'a str,
    text: &'a str,
}

/// Each crash, with the line that it begins with.
pub fn crashes(log: &str) -> Vec<(String, Crash)> {
    let lines: Vec<Line<'_>> = log.lines().filter_map(Line::parse).collect();
    (0..lines.len())
        .filter_map(|start| Some((lines[start].whole.to_owned(), crash_at(&lines[start..])?)))
        .collect()
}

/// The crash that a window's title announces.
pub fn dialog(title: &str) -> Option<(CrashKind, String)> {
    let kinds = [
        ("Application Error: ", CrashKind::Exception),
        ("Application Not Responding: ", CrashKind::NotResponding),
    ];
    kinds
        .into_iter()
        .find_map(|(start, kind)| Some((kind, package(title.strip_prefix(start)?))))
}

/// Whether a line is from `mark` or later. The log's times have no year.
pub fn is_since(line: &str, mark: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
        && (line >= mark || (mark.starts_with("12-") && line.starts_with("01-")))
}

fn crash_at(lines: &[Line<'_>]) -> Option<Crash> {
    let first = lines.first()?;
    // Other processes write in between, and one report has at most some hundreds of lines.
    let same_report = |line: &&Line<'_>| (line.tag, line.process) == (first.tag, first.process);
    let rest = lines[1..]
        .iter()
        .take(1_000)
        .filter(same_report)
        .map(|line| line.text);
    let (kind, process, stack): (_, _, Vec<&str>) = match first.tag {
        "AndroidRuntime" => {
            let process = first.text.strip_prefix("Process: ")?;
            let trace: Vec<&str> = rest
                .take_while(|text| !text.starts_with("FATAL EXCEPTION"))
                .collect();
            let causes = trace
                .iter()
                .skip(STACK_LINES)
                .filter(|text| text.starts_with("Caused by"));
            (
                CrashKind::Exception,
                process,
                trace
                    .iter()
                    .take(STACK_LINES)
                    .chain(causes)
                    .copied()
                    .collect(),
            )
        }
        "DEBUG" => {
            let process = first.text.split_once(">>> ")?.1;
            let is_key = |text: &&str| {
                ["signal ", "Abort message", "Cause: ", "#"]
                    .iter()
                    .any(|start| text.starts_with(start))
            };
            (
                CrashKind::Native,
                process,
                rest.take_while(|text| !text.starts_with("***"))
                    .filter(is_key)
                    .take(STACK_LINES)
                    .collect(),
            )
        }
        "ActivityManager" => {
            let process = first.text.strip_prefix("ANR in ")?;
            (
                CrashKind::NotResponding,
                process,
                rest.take(5)
                    .filter(|text| text.starts_with("Reason: "))
                    .collect(),
            )
        }
        _ => return None,
    };
    let stack = stack
        .into_iter()
        .map(|text| text.chars().take(500).collect())
        .collect();
    Some(Crash {
        app: package(process),
        kind,
        stack,
    })
}

/// An app's further processes are named `package:name`.
fn package(process: &str) -> String {
    process
        .split([' ', ',', ':'])
        .next()
        .unwrap_or_default()
        .to_owned()
}

impl<'a> Line<'a> {
    fn parse(whole: &'a str) -> Option<Self> {
        let (head, text) = whole.get(TIME_LENGTH..)?.split_once(": ")?;
        let (tag, process) = match head
            .trim()
            .split_once('/')
            .filter(|(level, _)| level.len() == 1)
        {
            Some((_, tagged)) => tagged.rsplit_once('(')?,
            None => head
                .split_whitespace()
                .nth(3)
                .zip(head.split_whitespace().next())?,
        };
        Some(Self {
            whole,
            tag: tag.trim(),
            process,
            text: text.trim(),
        })
    }
}
