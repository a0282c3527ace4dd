//! YAML as a JSON value, with the line of everything in it.
//!
//! An unquoted scalar stays text unless JSON would write it back the same. So `No`, `007` and `1.10` lose nothing,
//! and the field that they stand in decides what they mean. A serde reader of YAML hides what this needs: how a scalar
//! was written, and which anchors have no alias.

use std::collections::{BTreeMap, HashMap};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Value};
use tapfleet_protocol::loose_name;

use crate::{
    comments::Doubts,
    fault::Fault,
    lines::{Lines, MOST_DEPTH},
};

/// Aliases can multiply a small file without end, and so can the paths under a long key.
const MOST_COPIED_BYTES: usize = 4 << 20;
/// The paths of a long list of rows take this many bytes more for each byte of the file.
const COPIED_BYTES_A_BYTE: usize = 4;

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
    let document = reader.only_document()?;

    if let Some(line) = reader.unused_anchors.into_values().next() {
        return Err(Fault::new(
            line,
            "text that begins with & needs quotes around it",
        ));
    }
    Ok((document, reader.lines))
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
    /// Empty documents do not count.
    fn only_document(&mut self) -> Result<Value, Fault> {
        let mut found = Value::Null;
        loop {
            let first = match self.next()? {
                Event::StreamEnd => return Ok(found),
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => continue,
                first => first,
            };

            let line = self.line;
            let document = self.value(first, "", 0)?;
            if found.is_null() {
                found = document;
            } else if !document.is_null() {
                let message = "a second document begins here: a file holds one task";
                return Err(Fault::new(line, message));
            }
        }
    }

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
        self.line = span.start.line();
        self.end = span.end;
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
                return Err(self.fault("text that begins with ! needs quotes around it"));
            }
            Event::SequenceStart(anchor, _) => (self.list(path, depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.object(path, depth)?, anchor),
            Event::Alias(anchor) => return self.aliased(anchor),
            _ => return Err(self.fault("the file ends too early")),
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
                        "text that begins with {{ needs quotes around it, as in \"{{name}}\"",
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
            let line = self.line;
            let dropped = self.doubts.after(self.end, ":".len());
            let first = self.next()?;
            match self.value(first, &path, depth + 1)? {
                Value::Null if dropped.is_some() => {
                    return Err(Fault::new(
                        line,
                        "text that begins with # needs quotes around it",
                    ));
                }
                Value::Object(shared) if key == "<<" => merged.extend(shared),
                value => {
                    fields.insert(key, value);
                }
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
        let json = json.ok_or_else(|| self.fault("this alias stands inside its own anchor"))?;
        self.copy(&json)?;
        // Reading it back also bounds its depth, which a chain of aliases could otherwise grow without end.
        serde_json::from_str(&json).map_err(|_| self.too_large())
    }

    fn note_line(&mut self, path: &str) -> Result<(), Fault> {
        self.lines.push(path, self.line);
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
        self.fault("written out in full, this file is too large: use repeat, and fewer aliases")
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.line, message)
    }
}

fn plain(text: &str) -> Value {
    match serde_json::from_str::<Value>(text) {
        _ if matches!(text, "" | "~") => Value::Null,
        Ok(value) if value.to_string().as_str() == text => value,
        _ => text.into(),
    }
}
