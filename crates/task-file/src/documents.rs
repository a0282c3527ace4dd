//! YAML as Maestro's reader takes it: several documents, and no doubts about what was meant.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput};

use crate::{fault::Fault, lines::MOST_DEPTH, pasting::with_pasting_hint, repair::repaired};

/// Aliases can multiply a small file without end.
const MOST_COPIED_BYTES: usize = 4 << 20;
/// Each repair reads the file again.
const MOST_REREAD_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub line: usize,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Null,
    /// As it is spelled. Only one that is plain, with no quotes, can be a number or a boolean.
    Scalar {
        text: String,
        is_plain: bool,
    },
    List(Vec<Node>),
    /// In the order of the file. A key may come twice.
    Map(Vec<Entry>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: String,
    pub line: usize,
    pub value: Node,
}

/// The first `most` documents that are not empty. What follows them is not read.
pub fn parse_documents(text: &str, most: usize) -> Result<Vec<Node>, Fault> {
    let mut text = text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let mut read_bytes = 0;
    loop {
        let error = match Reader::new(&text).documents(most) {
            Ok(documents) => return Ok(documents),
            Err(Stop::Fault(fault)) => return Err(fault),
            Err(Stop::Syntax(error)) => error,
        };

        read_bytes += text.len();
        match repaired(&text, &error) {
            Some(better) if read_bytes < MOST_REREAD_BYTES => text = better,
            _ => return Err(explained(&text, &error)),
        }
    }
}

fn explained(text: &str, error: &ScanError) -> Fault {
    let remedy = match error.info() {
        info if info.contains("escape") => "write \\\\ for a backslash, or use single quotes",
        info if info.contains("anchor") => "put quotes around text that begins with * or &",
        info if info.contains("quoted scalar") => "close the quotes, with nothing after them",
        _ => "indent with spaces, and put quotes around text that has a colon or brackets",
    };
    let line = error.marker().line().min(text.lines().count()).max(1);
    let message = format!("{}: {remedy}", error.info());
    Fault::new(line, with_pasting_hint(text, line, &message))
}

enum Stop {
    Syntax(ScanError),
    Fault(Fault),
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line: usize,
    anchors: HashMap<usize, Node>,
    copied_bytes: usize,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            parser: Parser::new_from_str(text),
            line: 1,
            anchors: HashMap::new(),
            copied_bytes: 0,
        }
    }

    fn documents(&mut self, most: usize) -> Result<Vec<Node>, Stop> {
        let mut documents = Vec::new();
        while documents.len() < most {
            match self.next()? {
                Event::StreamEnd => break,
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
                first => {
                    let document = self.node(first, 0)?;
                    documents.extend((document.content != Content::Null).then_some(document));
                }
            }
        }
        Ok(documents)
    }

    fn next(&mut self) -> Result<Event<'a>, Stop> {
        let Some(next) = self.parser.next() else {
            return Ok(Event::StreamEnd);
        };
        let (event, span) = next.map_err(Stop::Syntax)?;
        self.line = span.start.line();
        Ok(event)
    }

    fn node(&mut self, first: Event<'a>, depth: usize) -> Result<Node, Stop> {
        self.check_depth(depth)?;
        let line = self.line;
        let (content, anchor) = match first {
            Event::Scalar(_, _, _, Some(tag)) if !tag.is_yaml_core_schema() => {
                return Err(self.fault("text that begins with ! needs quotes around it"));
            }
            Event::Scalar(text, style, anchor, tag) => {
                let is_plain = style == ScalarStyle::Plain && tag.is_none();
                (scalar(&text, is_plain), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.list(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth)?, anchor),
            Event::Alias(anchor) => (self.aliased(anchor, depth)?, 0),
            _ => return Err(self.fault("the file ends too early")),
        };

        let node = Node { line, content };
        if anchor != 0 {
            self.count_copy(&node, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Content, Stop> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Content::List(items)),
                first => items.push(self.node(first, depth + 1)?),
            }
        }
    }

    /// What `<<` merges comes first, so that the map's own keys win.
    fn map(&mut self, depth: usize) -> Result<Content, Stop> {
        let (mut merged, mut own) = (Vec::new(), Vec::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, ..) => key.into_owned(),
                _ => return Err(self.fault("text that begins with { or [ needs quotes around it")),
            };
            let line = self.line;
            let first = self.next()?;
            let mut value = self.node(first, depth + 1)?;
            match value.content {
                Content::Map(shared) if key == "<<" => merged.extend(shared),
                ref content => {
                    // The parser places a missing value where the next thing begins.
                    value.line = if *content == Content::Null {
                        line
                    } else {
                        value.line
                    };
                    own.push(Entry { key, line, value });
                }
            }
        }
        merged.extend(own);
        Ok(Content::Map(merged))
    }

    fn aliased(&mut self, anchor: usize, depth: usize) -> Result<Content, Stop> {
        let node = self.anchors.get(&anchor).cloned();
        let node = node.ok_or_else(|| self.fault("this alias stands inside its own anchor"))?;
        self.count_copy(&node, depth)?;
        Ok(node.content)
    }

    fn count_copy(&mut self, node: &Node, depth: usize) -> Result<(), Stop> {
        self.check_depth(depth)?;
        self.copied_bytes += size_of::<Node>();
        match &node.content {
            Content::Null => {}
            Content::Scalar { text, .. } => self.copied_bytes += text.len(),
            Content::List(items) => {
                items
                    .iter()
                    .try_for_each(|item| self.count_copy(item, depth + 1))?;
            }
            Content::Map(entries) => {
                for entry in entries {
                    self.copied_bytes += entry.key.len();
                    self.count_copy(&entry.value, depth + 1)?;
                }
            }
        }
        if self.copied_bytes > MOST_COPIED_BYTES {
            let message = "written out in full, this file is too large: use fewer aliases";
            return Err(self.fault(message));
        }
        Ok(())
    }

    fn check_depth(&self, depth: usize) -> Result<(), Stop> {
        if depth > MOST_DEPTH {
            return Err(self.fault(&format!(
                "this is nested over {MOST_DEPTH} deep: flatten it"
            )));
        }
        Ok(())
    }

    fn fault(&self, message: &str) -> Stop {
        Stop::Fault(Fault::new(self.line, message))
    }
}

fn scalar(text: &str, is_plain: bool) -> Content {
    match text {
        "" | "~" | "null" | "Null" | "NULL" if is_plain => Content::Null,
        _ => Content::Scalar {
            text: text.to_owned(),
            is_plain,
        },
    }
}
