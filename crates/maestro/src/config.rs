//! A workspace's `config.yaml`. As in Maestro, keys that mean nothing here are passed over.

use crate::{
    files::Files,
    glob::Glob,
    parse::{
        flow::documents,
        reader::{Fields, Reader, Value},
    },
    problem::Problem,
};

/// The default is that of a folder with no such file.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(crate) path: Option<String>,
    pub(crate) flows: Option<Patterns>,
    pub(crate) include_tags: Vec<String>,
    pub(crate) exclude_tags: Vec<String>,
    pub(crate) order: Order,
}

#[derive(Clone, Debug)]
pub(crate) struct Patterns {
    pub line: usize,
    pub included: Vec<Pattern>,
    pub excluded: Vec<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub line: usize,
    pub written: String,
    pub glob: Glob,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Order {
    /// With their lines.
    pub names: Vec<(String, usize)>,
    pub stop_on_failure: bool,
}

impl Config {
    /// That of this folder, or else the default.
    pub fn find(folder: &str, files: &dyn Files) -> Result<Self, Vec<Problem>> {
        let paths = ["config.yaml", "config.yml"].map(|name| format!("{folder}/{name}"));
        let mut paths = paths.iter().map(|path| path.trim_start_matches('/'));
        let Some(path) = paths.find(|path| files.exists(path)) else {
            return Ok(Self::default());
        };
        let text = files
            .text(path)
            .map_err(|why| vec![Problem::new(path, 0, why)])?;
        Self::parse(path, &text)
    }

    /// `path` names it in problems.
    pub fn parse(path: &str, text: &str) -> Result<Self, Vec<Problem>> {
        let reader = Reader::new(path);
        let documents = documents(&reader, text, 1).unwrap_or_default();
        let fields = documents
            .first()
            .and_then(|it| reader.value("the config", it).fields());
        let config = fields.map(|it| Self::read(&it)).unwrap_or_default();

        let problems = reader.into_problems();
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self {
            path: Some(path.to_owned()),
            ..config
        })
    }

    fn read(fields: &Fields) -> Self {
        Self {
            path: None,
            flows: fields.read("flows", patterns),
            include_tags: fields.read("includeTags", names).unwrap_or_default(),
            exclude_tags: fields.read("excludeTags", names).unwrap_or_default(),
            order: fields.read("executionOrder", order).unwrap_or_default(),
        }
    }
}

fn one_or_more(value: Value) -> Option<Vec<Value>> {
    if value.is_scalar() {
        Some(vec![value])
    } else {
        value.items()
    }
}

fn names(value: Value) -> Option<Vec<String>> {
    Some(
        placed_names(value)?
            .into_iter()
            .map(|(name, _)| name)
            .collect(),
    )
}

fn placed_names(value: Value) -> Option<Vec<(String, usize)>> {
    let names = one_or_more(value)?.into_iter().filter(|it| !it.is_null());
    let placed = |name: Value| Some((name.string()?.to_owned(), name.line));
    Some(names.filter_map(placed).collect())
}

fn patterns(value: Value) -> Option<Patterns> {
    let mut patterns = Patterns {
        line: value.line,
        included: Vec::new(),
        excluded: Vec::new(),
    };
    for item in one_or_more(value)? {
        let written = item.string()?;
        let (list, glob) = match written.strip_prefix('!') {
            Some(glob) => (&mut patterns.excluded, glob),
            None => (&mut patterns.included, written),
        };
        list.push(Pattern {
            line: item.line,
            written: written.to_owned(),
            glob: item.accept(Glob::new(glob))?,
        });
    }
    if patterns.included.is_empty() {
        return value.refuse("no pattern here takes a flow in: add one, such as \"*\"");
    }
    Some(patterns)
}

fn order(value: Value) -> Option<Order> {
    let fields = value.fields()?;
    let order = Order {
        names: fields.read("flowsOrder", placed_names).unwrap_or_default(),
        stop_on_failure: fields.read("continueOnFailure", Value::flag) == Some(false),
    };
    fields.refuse_unknown();
    Some(order)
}
