//! YAML as a JSON value, with the line of everything in it.
//!
//! An unquoted scalar stays text unless JSON would write it back the same. So `No`, `007` and `1.10` lose nothing,
//! and the field that they stand in decides what they mean.

use std::collections::{BTreeMap, HashMap};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Value};
use tapfleet_protocol::loose_name;

use super::{Fault, comments::Doubts};

const MOST_DEPTH: usize = 100;
/// Aliases can multiply a small file without end, and so can the paths under a long key.
const MOST_COPIED_BYTES: usize = 4 << 20;
/// The paths of a long list of rows take this many bytes more for each byte of the file.
const COPIED_BYTES_A_BYTE: usize = 4;

/// The line of each path, in the order of the file.
#[derive(Default)]
pub struct Lines(Vec<(String, usize)>);

impl Lines {
    /// The line of a field. Shorthand moves fields, so failing that, of the same key nearby, or of what holds it.
    pub fn of(&self, field: &str) -> usize {
        let field = loose_name(field);
        let key = field.rfind('.').map(|dot| &field[dot..]);
        let holders = field
            .rmatch_indices(['.', '['])
            .take(MOST_DEPTH)
            .map(|(end, _)| &field[..end]);
        let line_of = |is_it: &dyn Fn(&str) -> bool| {
            self.0
                .iter()
                .find(|(path, _)| is_it(path))
                .map(|(_, line)| *line)
        };
        let near = |holder: &str| {
            let own = line_of(&|path| path == holder)?;
            Some(
                line_of(&|path| {
                    path.starts_with(holder) && key.is_some_and(|key| path.ends_with(key))
                })
                .unwrap_or(own),
            )
        };
        line_of(&|path| path == field)
            .or_else(|| holders.filter(|holder| !holder.is_empty()).find_map(near))
            .unwrap_or(1)
    }
}

pub fn parse(text: &str) -> Result<(Value, Lines), Fault> {
    let mut reader = Reader {
        parser: Parser::new_from_str(text),
        line: 1,
        end: Marker::default(),
        lines: Lines::default(),
        doubts: Doubts::of(text),
        anchors: HashMap::new(),
        unused_anchors: BTreeMap::new(),
        copyable_bytes: MOST_COPIED_BYTES + COPIED_BYTES_A_BYTE * text.len(),
    };
    let mut found = Value::Null;
    loop {
        match reader.next()? {
            Event::StreamEnd => {
                let message = "text that begins with & needs quotes around it".to_owned();
                let misread = reader
                    .unused_anchors
                    .into_values()
                    .next()
                    .map(|line| Fault { line, message });
                return misread.map_or(Ok((found, reader.lines)), Err);
            }
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            first => match (reader.line, reader.value(first, "", 0)?) {
                (_, Value::Null) => {}
                (_, document) if found.is_null() => found = document,
                (line, _) => {
                    return Err(Fault {
                        line,
                        message: "a second document begins here: a file holds one task".to_owned(),
                    });
                }
            },
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line: usize,
    /// Of the last event.
    end: Marker,
    lines: Lines,
    doubts: Doubts,
    /// As JSON.
    anchors: HashMap<usize, String>,
    /// The lines of unquoted texts whose first word was taken for an anchor, as in `&co ltd`, and has no alias.
    unused_anchors: BTreeMap<usize, usize>,
    copyable_bytes: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Event<'a>, Fault> {
        let Some(next) = self.parser.next() else {
            return Ok(Event::StreamEnd);
        };
        let (event, span) = next.map_err(|error| Fault {
            line: error.marker().line(),
            message: format!(
                "{}: indent with spaces, and put quotes around text that has a colon or brackets",
                error.info()
            ),
        })?;
        (self.line, self.end) = (span.start.line(), span.end);
        Ok(event)
    }

    fn value(&mut self, first: Event<'a>, path: &str, depth: usize) -> Result<Value, Fault> {
        let (value, anchor) = match first {
            _ if depth > MOST_DEPTH => {
                return Err(self.fault(format!("this is nested over {MOST_DEPTH} deep")));
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, None) => {
                self.unused_anchors
                    .extend((anchor != 0).then_some((anchor, self.line)));
                (self.unquoted(&text)?, anchor)
            }
            Event::Scalar(text, _, anchor, tag)
                if tag.as_ref().is_none_or(|tag| tag.is_yaml_core_schema()) =>
            {
                (text.into(), anchor)
            }
            Event::Scalar(..) => {
                return Err(self.fault("text that begins with ! needs quotes around it".to_owned()));
            }
            Event::SequenceStart(anchor, _) => (self.list(path, depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.object(path, depth)?, anchor),
            Event::Alias(anchor) => return self.aliased(anchor),
            _ => return Err(self.fault("the file ends too early".to_owned())),
        };
        if anchor != 0 {
            let json = value.to_string();
            self.copy(&json)?;
            self.anchors.insert(anchor, json);
        }
        Ok(value)
    }

    fn list(&mut self, path: &str, depth: usize) -> Result<Value, Fault> {
        let mut items = Vec::new();
        loop {
            let first = self.next()?;
            if first == Event::SequenceEnd {
                return Ok(items.into());
            }
            let path = format!("{path}[{}]", items.len());
            self.note_line(&path)?;
            items.push(self.value(first, &path, depth + 1)?);
        }
    }

    fn object(&mut self, path: &str, depth: usize) -> Result<Value, Fault> {
        let (mut fields, mut merged) = (Map::new(), Map::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => return Ok(merged.into_iter().chain(fields).collect()),
                Event::Scalar(key, ..) => key.into_owned(),
                _ => {
                    return Err(self.fault(
                        "text that begins with {{ needs quotes around it, as in \"{{name}}\""
                            .to_owned(),
                    ));
                }
            };
            if fields.contains_key(&key) {
                return Err(self.fault(format!(
                    "{key} is given twice: keep one, or begin a new step with a dash"
                )));
            }
            let path = if path.is_empty() {
                loose_name(&key)
            } else {
                format!("{path}.{}", loose_name(&key))
            };
            self.note_line(&path)?;
            let (line, dropped) = (self.line, self.doubts.after(self.end, ":".len()));
            let first = self.next()?;
            match self.value(first, &path, depth + 1)? {
                Value::Null if dropped.is_some() => {
                    return Err(Fault {
                        line,
                        message: "text that begins with # needs quotes around it".to_owned(),
                    });
                }
                Value::Object(shared) if key == "<<" => merged.extend(shared),
                value => drop(fields.insert(key, value)),
            }
        }
    }

    fn unquoted(&self, text: &str) -> Result<Value, Fault> {
        match (plain(text), self.doubts.after(self.end, 0)) {
            (value @ Value::Null, _) | (value, None) => Ok(value),
            (value @ (Value::Number(_) | Value::Bool(_)), Some(first)) if first.is_alphabetic() => {
                Ok(value)
            }
            _ => Err(self.fault(format!(
                "the # after {text:?} would begin a comment: put quotes around the whole text, \
                 or write a comment as # with a space and words after it"
            ))),
        }
    }

    fn aliased(&mut self, anchor: usize) -> Result<Value, Fault> {
        self.unused_anchors.remove(&anchor);
        let json = self.anchors.get(&anchor).cloned();
        let json =
            json.ok_or_else(|| self.fault("this alias stands inside its own anchor".to_owned()))?;
        self.copy(&json)?;
        // Reading it back also bounds its depth, which a chain of aliases could otherwise grow without end.
        serde_json::from_str(&json).map_err(|_| self.too_large())
    }

    fn note_line(&mut self, path: &str) -> Result<(), Fault> {
        self.lines.0.push((path.to_owned(), self.line));
        self.copy(path)
    }

    fn copy(&mut self, text: &str) -> Result<(), Fault> {
        self.copyable_bytes = self
            .copyable_bytes
            .checked_sub(text.len())
            .ok_or_else(|| self.too_large())?;
        Ok(())
    }

    fn too_large(&self) -> Fault {
        self.fault(
            "written out in full, this file is too large: use repeat, and fewer aliases".to_owned(),
        )
    }

    fn fault(&self, message: String) -> Fault {
        Fault {
            line: self.line,
            message,
        }
    }
}

fn plain(text: &str) -> Value {
    match serde_json::from_str::<Value>(text) {
        _ if matches!(text, "" | "~") => Value::Null,
        Ok(value) if value.to_string().as_str() == text => value,
        _ => text.into(),
    }
}
