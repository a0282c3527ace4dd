//! Reads the values of one file. It notes each problem and goes on, so that all are reported.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
};

use tapfleet_javascript::{Unsupported, syntax_error, unsupported};
use tapfleet_protocol::{nearest, parse_bool, quoted};
use tapfleet_task_file::{Content, Entry, Node};

use crate::{
    files,
    problem::Problem,
    text::{Piece, Text},
    values,
};

/// More would bury the first, and cost time.
const MOST_PROBLEMS: usize = 100;
const MOST_LISTED: usize = 12;

pub struct Reader<'a> {
    pub file: &'a str,
    problems: RefCell<Vec<Problem>>,
    /// The variables whose values are certain before the flow runs.
    pub constants: OnceCell<HashMap<String, String>>,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a str) -> Self {
        Self {
            file,
            problems: RefCell::default(),
            constants: OnceCell::new(),
        }
    }

    pub fn refuse(&self, line: usize, message: impl Into<String>) {
        let mut problems = self.problems.borrow_mut();
        if problems.len() < MOST_PROBLEMS {
            problems.push(Problem::new(self.file, line, message));
        }
    }

    pub fn count(&self) -> usize {
        self.problems.borrow().len()
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let mut problems = self.problems.into_inner();
        problems.sort();
        problems.dedup();
        problems
    }

    fn certain_value<'t>(&'t self, text: &'t Text) -> Option<&'t str> {
        match text.pieces() {
            [Piece::Script(name)] => self.constants.get()?.get(name.trim()).map(String::as_str),
            _ => text.literal(),
        }
    }

    pub fn value(&'a self, name: &'a str, node: &'a Node) -> Value<'a> {
        Value {
            reader: self,
            name,
            node,
            line: node.line,
        }
    }
}

/// A node, and the name under which it stands. Its methods give nothing once they have refused.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub reader: &'a Reader<'a>,
    pub name: &'a str,
    pub node: &'a Node,
    /// That of its key.
    pub line: usize,
}

impl<'a> Value<'a> {
    pub fn refuse<T>(self, message: impl AsRef<str>) -> Option<T> {
        self.reader
            .refuse(self.line, format!("{}: {}", self.name, message.as_ref()));
        None
    }

    pub fn accept<T>(self, read: Result<T, String>) -> Option<T> {
        read.map_or_else(|message| self.refuse(message), Some)
    }

    pub fn is_null(self) -> bool {
        self.node.content == Content::Null
    }

    pub fn is_scalar(self) -> bool {
        matches!(self.node.content, Content::Scalar { .. })
    }

    pub fn string(self) -> Option<&'a str> {
        match &self.node.content {
            Content::Scalar { text, .. } => Some(text),
            Content::Null => self.refuse("this has no value: give one, or \"\" for an empty text"),
            _ => self.refuse("give one value here, in quotes if it has a colon or brackets"),
        }
    }

    pub fn text(self) -> Option<Text> {
        self.string()
            .map(|text| self.with_checked_scripts(Text::new(text)))
    }

    pub fn code(self) -> Option<Text> {
        self.string()
            .map(|text| self.with_checked_scripts(Text::code(text)))
    }

    /// A text that `read` must take, now if its value is certain, or else when it runs.
    pub fn text_for<T>(self, read: fn(&str) -> Result<T, String>) -> Option<Text> {
        let text = self.text()?;
        if let Some(value) = self.reader.certain_value(&text) {
            self.accept(read(value))?;
        }
        Some(text)
    }

    pub fn flag(self) -> Option<bool> {
        let text = self.fixed()?;
        parse_bool(text)
            .or_else(|| self.refuse(format!("give true or false, not {}", quoted(text))))
    }

    pub fn number(self) -> Option<f64> {
        self.accept(values::number(self.fixed()?))
    }

    /// Below 0 is nothing, which asks for the default.
    pub fn whole(self) -> Option<u32> {
        self.number().filter(|it| *it >= 0.0).map(|it| it as u32)
    }

    pub fn one_of<T: Copy>(self, what: &str, known: &[(&str, T)]) -> Option<T> {
        self.accept(values::one_of(self.fixed()?, what, known))
    }

    /// From the workspace's root.
    pub fn path(self) -> Option<String> {
        self.accept(files::resolve(self.reader.file, self.fixed()?))
    }

    pub fn items(self) -> Option<Vec<Self>> {
        let Content::List(items) = &self.node.content else {
            return self.refuse("give a list here, with a dash and a space before each item");
        };
        Some(
            items
                .iter()
                .map(|item| self.reader.value(self.name, item))
                .collect(),
        )
    }

    /// Each item that `read` takes.
    pub fn list<T>(self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        Some(self.items()?.into_iter().filter_map(read).collect())
    }

    /// With every key that it has, also one that comes twice.
    pub fn entries(self) -> Option<Vec<Self>> {
        let Content::Map(entries) = &self.node.content else {
            return self.refuse("give fields here, each as `name: value` on an indented line");
        };
        let value = |Entry { key, line, value }: &'a Entry| Self {
            line: *line,
            ..self.reader.value(key, value)
        };
        Some(entries.iter().map(value).collect())
    }

    /// A key that comes twice has its first place and its last value.
    pub fn distinct_entries(self) -> Option<Vec<Self>> {
        let entries = self.entries()?;
        let mut last: HashMap<&str, Self> = entries.iter().map(|it| (it.name, *it)).collect();
        Some(
            entries
                .iter()
                .filter_map(|it| last.remove(it.name))
                .collect(),
        )
    }

    pub fn fields(self) -> Option<Fields<'a>> {
        Some(Fields::new(self, self.entries()?))
    }

    /// Its fields, or else itself as the field `main`, as in `openLink: app://home`.
    pub fn fields_or(self, main: &'static str) -> Option<Fields<'a>> {
        match self.node.content {
            Content::Map(_) => self.fields(),
            _ => Some(Fields {
                entries: vec![(main, self)],
                ..Fields::new(self, Vec::new())
            }),
        }
    }

    /// For what Maestro reads before any script runs.
    fn fixed(self) -> Option<&'a str> {
        match self.string()? {
            text if text.contains("${") => self.refuse(
                "${...} is not evaluated here: write the value, and choose with runFlow and when",
            ),
            text => Some(text),
        }
    }

    fn with_checked_scripts(self, text: Text) -> Text {
        for fault in text.scripts().filter_map(fault_in) {
            self.refuse::<()>(fault.message);
        }
        text
    }
}

/// Most scripts only name a variable, and are not worth starting an engine for.
fn fault_in(script: &str) -> Option<Unsupported> {
    let is_name = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let needs_compiling = !script.trim().split('.').all(is_name);
    unsupported(script).or_else(|| needs_compiling.then(|| syntax_error(script))?)
}

/// The fields of a map. It knows which were asked for, and so which are unknown.
pub struct Fields<'a> {
    pub owner: Value<'a>,
    entries: Vec<(&'a str, Value<'a>)>,
    known: RefCell<Vec<&'static str>>,
}

impl<'a> Fields<'a> {
    pub fn new(owner: Value<'a>, entries: Vec<Value<'a>>) -> Self {
        Self {
            owner,
            entries: entries.into_iter().map(|it| (it.name, it)).collect(),
            known: RefCell::default(),
        }
    }

    /// Of a key that comes twice, the last counts. One with no value is not there.
    pub fn get(&self, name: &'static str) -> Option<Value<'a>> {
        self.known.borrow_mut().push(name);
        self.peek(name)
    }

    /// Like `get`, but the field stays unknown.
    pub fn peek(&self, name: &str) -> Option<Value<'a>> {
        let (_, value) = self.entries.iter().rfind(|(key, _)| *key == name)?;
        Some(*value).filter(|value| !value.is_null())
    }

    pub fn read<T>(
        &self,
        name: &'static str,
        read: impl FnOnce(Value<'a>) -> Option<T>,
    ) -> Option<T> {
        self.get(name).and_then(read)
    }

    pub fn need<T>(
        &self,
        name: &'static str,
        read: impl FnOnce(Value<'a>) -> Option<T>,
    ) -> Option<T> {
        match self.get(name) {
            Some(value) => read(value),
            None => self
                .owner
                .refuse(format!("`{name}` is missing: add it, indented")),
        }
    }

    pub fn is_set(&self, name: &'static str) -> bool {
        self.read(name, Value::flag).unwrap_or(false)
    }

    pub fn allow(&self, names: &[&'static str]) {
        self.known.borrow_mut().extend(names);
    }

    /// The first key that nothing has asked for and that looks like `name`.
    pub fn misspelling_of(&self, name: &str) -> Option<Value<'a>> {
        self.unknown()
            .into_iter()
            .find(|it| nearest(it.name, [name]).is_some())
    }

    pub fn has_unknown(&self) -> bool {
        !self.unknown().is_empty()
    }

    pub fn refuse_unknown(&self) {
        let mut known = self.known.borrow().clone();
        known.sort_unstable();
        known.dedup();
        for field in self.unknown().into_iter().take(MOST_PROBLEMS) {
            let remedy = match nearest(field.name, known.iter().copied()) {
                Some(meant) => format!("; did you mean {meant}?"),
                None if field.name == "timeout" => ": to wait longer, use extendedWaitUntil".into(),
                None if known.len() > MOST_LISTED => ": docs/maestro.md lists its fields".into(),
                None => format!(": it has {}", known.join(", ")),
            };
            let message = format!(
                "{} has no field {}{remedy}",
                self.owner.name,
                quoted(field.name)
            );
            self.owner.reader.refuse(field.line, message);
        }
    }

    fn unknown(&self) -> Vec<Value<'a>> {
        let known = self.known.borrow();
        let unknown = self.entries.iter().filter(|(key, _)| !known.contains(key));
        unknown.map(|(_, value)| *value).collect()
    }
}
