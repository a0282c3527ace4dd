//! Reads flows and all that they name, each file once.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tapfleet_protocol::quoted;

use crate::{
    command::{Command, Flow, Kind},
    files::{self, Files},
    parse,
    problem::Problem,
    text::{Piece, Text},
};

/// Of blocks and sub-flows together.
const MOST_DEPTH: usize = 50;
const MOST_FILES: usize = 5_000;
const MOST_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub flows: BTreeMap<String, Flow>,
    pub sources: BTreeMap<String, String>,
    pub needed_files: BTreeSet<String>,
    /// Each script, and why it cannot run, which matters only on a platform that comes to it.
    pub scripts: BTreeMap<String, Option<Problem>>,
}

/// As much as could be read.
pub fn load(run: &[String], files: &dyn Files) -> (Loaded, Vec<Problem>) {
    let mut loader = Loader {
        files,
        loaded: Loaded::default(),
        problems: Vec::new(),
        chain: Vec::new(),
        heights: HashMap::new(),
        bytes: 0,
    };
    for path in run {
        let place = Place {
            file: path,
            line: 0,
        };
        match files::resolve("", path) {
            Ok(plain) if plain == *path => drop(loader.flow(path, place, 0)),
            Ok(plain) => loader.refuse(place, format!("write this path as {}", quoted(&plain))),
            Err(message) => loader.refuse(place, message),
        }
    }

    (loader.loaded, loader.problems)
}

/// Where a file is named.
#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a str,
    line: usize,
}

struct Loader<'a> {
    files: &'a dyn Files,
    loaded: Loaded,
    problems: Vec<Problem>,
    /// The flows that are being read, each included by the one before.
    chain: Vec<String>,
    /// How deep each flow that has been read goes.
    heights: HashMap<String, usize>,
    bytes: usize,
}

impl Loader<'_> {
    /// Gives the flow's height.
    fn flow(&mut self, path: &str, place: Place, depth: usize) -> usize {
        if let Some(start) = self.chain.iter().position(|it| it == path) {
            let chain = self.chain[start..].join(" > ");
            let remedy = "use repeat or retry to go round";
            self.refuse(
                place,
                format!("a flow includes itself ({chain} > {path}): {remedy}"),
            );
            return 0;
        }
        let known = self.heights.get(path).copied();
        if depth + known.unwrap_or(0) > MOST_DEPTH {
            let message = format!("blocks and sub-flows go over {MOST_DEPTH} deep: flatten them");
            self.refuse(place, message);
            return 0;
        }
        if let Some(height) = known {
            return height;
        }
        let Some(text) = self.source(path, place) else {
            return 0;
        };

        let (flow, problems) = parse::flow::flow(path, &text);
        self.problems.extend(problems);
        self.chain.push(path.to_owned());
        let heights = flow.top_level().map(|it| self.command(it, path, depth));
        let height = heights.max().unwrap_or(0);
        self.chain.pop();

        self.heights.insert(path.to_owned(), height);
        self.loaded.flows.insert(path.to_owned(), flow);
        height
    }

    /// Gives the command's height.
    fn command(&mut self, command: &Command, file: &str, depth: usize) -> usize {
        let place = Place {
            file,
            line: command.line,
        };
        match &command.kind {
            Kind::RunScript { path, .. } => self.script(path, place),
            Kind::AddMedia(paths) => paths.iter().for_each(|path| self.media(path, place)),
            Kind::AssertScreenshot { name, .. } => self.references(name, file),
            _ => {}
        }

        if let Some(path) = command.sub_flow() {
            return 1 + self.flow(path, place, depth + 1);
        }
        let children = command.children().iter();
        children
            .map(|it| 1 + self.command(it, file, depth + 1))
            .max()
            .unwrap_or(0)
    }

    fn script(&mut self, path: &str, place: Place) {
        if self.loaded.scripts.contains_key(path) {
            return;
        }
        let Some(text) = self.source(path, place) else {
            return;
        };

        let text = text.trim_start_matches('\u{feff}');
        let fault = tapfleet_javascript::unsupported(text);
        let fault = fault.or_else(|| tapfleet_javascript::syntax_error(text));
        let problem = fault.map(|it| Problem::new(path, it.line, it.message));
        self.loaded.scripts.insert(path.to_owned(), problem);
    }

    fn media(&mut self, path: &str, place: Place) {
        if self.is_there(path, place) {
            self.loaded.needed_files.insert(path.to_owned());
        }
    }

    /// One that is missing is no problem yet, since an earlier command may take it.
    fn references(&mut self, name: &Text, flow: &str) {
        if let Some(name) = name.literal() {
            let mut paths = files::reference_paths(flow, name).into_iter();
            self.loaded
                .needed_files
                .extend(paths.find(|it| self.files.exists(it)));
            return;
        }

        // A script chooses, so take each picture that it could choose. No path holds a NUL.
        let part = |piece: &Piece| match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Script(_) => "\0".to_owned(),
        };
        let mut pattern: String = name.pieces().iter().map(part).collect();
        if !pattern.ends_with('\0') {
            pattern = files::picture_file(&pattern);
        }
        for pattern in [flow, ""]
            .map(|from| files::resolve(from, &pattern))
            .iter()
            .flatten()
        {
            let start = pattern.split('\0').next().unwrap_or_default();
            let paths = self.files.under(files::folder_of(start)).into_iter();
            let fitting: Vec<_> = paths
                .filter(|it| files::is_picture(it) && fits(it, pattern))
                .collect();
            if !fitting.is_empty() {
                return self.loaded.needed_files.extend(fitting);
            }
        }
    }

    fn source(&mut self, path: &str, place: Place) -> Option<String> {
        if self.bytes > MOST_BYTES || !self.is_there(path, place) {
            return None;
        }
        let text = self.files.text(path);
        let text = text
            .map_err(|why| self.refuse(place, format!("cannot read {path}: {why}")))
            .ok()?;

        self.bytes += text.len();
        if self.bytes > MOST_BYTES || self.loaded.sources.len() >= MOST_FILES {
            self.bytes = MOST_BYTES + 1;
            let most = format!("{MOST_FILES} files or {} MB", MOST_BYTES >> 20);
            self.refuse(
                place,
                format!("with {path}, the flows come to over {most}: split them"),
            );
            return None;
        }
        self.loaded.sources.insert(path.to_owned(), text.clone());
        Some(text)
    }

    fn is_there(&mut self, path: &str, place: Place) -> bool {
        let is_there = self.files.exists(path);
        if !is_there {
            let remedy = "add it, or mend the path, which starts from the flow that gives it";
            self.refuse(
                place,
                format!("there is no file {}: {remedy}", quoted(path)),
            );
        }
        is_there
    }

    fn refuse(&mut self, place: Place, message: String) {
        self.problems
            .push(Problem::new(place.file, place.line, message));
    }
}

/// A NUL in the pattern stands for any text.
fn fits(path: &str, pattern: &str) -> bool {
    let mut parts = pattern.split('\0');
    let inner = path.strip_prefix(parts.next().unwrap_or_default());
    let inner = inner.and_then(|it| it.strip_suffix(parts.next_back().unwrap_or_default()));
    inner.is_some_and(|inner| {
        parts
            .try_fold(inner, |rest, it| Some(rest.split_once(it)?.1))
            .is_some()
    })
}
