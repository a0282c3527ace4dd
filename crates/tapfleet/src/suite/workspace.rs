//! The folder that task files and flows may take other files from.
//!
//! A path is from its root, with `/` between its parts.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    rc::Rc,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use tapfleet_protocol::Variables;
use tapfleet_task_file::{Files, Unreadable};

use super::{problem::Problem, rows};
use crate::text_file::{self, unreadable};

const MOST_QUOTED_CHARS: usize = 200;

pub struct Workspace {
    /// Without links in it.
    root: PathBuf,
    /// The current folder, unless the command line gave an absolute path.
    shown_from: Option<PathBuf>,
    /// The file that the command line names, which may lead anywhere.
    named: Option<String>,
    texts: RefCell<HashMap<String, Result<Rc<str>, Unreadable>>>,
    images: RefCell<HashMap<String, Result<String, Unreadable>>>,
    tables: RefCell<HashMap<TableKey, Result<Vec<Variables>, Unreadable>>>,
}

/// A path, and the columns that are wanted, which decide where the header is.
type TableKey = (String, BTreeSet<String>);

impl Workspace {
    /// The workspace of a file or a folder, and the path that this has in it.
    pub fn around(given: &Path, chosen: Option<&Path>) -> Result<(Self, String), Problem> {
        let real = |path: &Path| {
            let real = Path::new(".").join(path).canonicalize();
            real.map_err(|error| Problem::unreadable(given, unreadable(error)))
        };
        // A file that is named may be a link or a pipe, so only its folder is resolved.
        let (folder, name) = match (given.parent(), given.file_name()) {
            (Some(folder), Some(name)) if !given.is_dir() => (real(folder)?, Some(name)),
            _ => (real(given)?, None),
        };
        let root = match chosen {
            Some(chosen) => chosen
                .canonicalize()
                .map_err(|error| Problem::unreadable(chosen, unreadable(error)))?,
            None => {
                let nearest = |is_it: fn(&Path) -> bool| folder.ancestors().find(|it| is_it(it));
                nearest(is_root)
                    .or(nearest(is_named_for_flows))
                    .unwrap_or(&folder)
                    .to_owned()
            }
        };

        let mut workspace = Self {
            root,
            shown_from: real(Path::new("")).ok().filter(|_| given.is_relative()),
            named: None,
            texts: RefCell::default(),
            images: RefCell::default(),
            tables: RefCell::default(),
        };
        let whole = name.map_or(folder.clone(), |name| folder.join(name));
        let path = workspace.path_of(&whole).ok_or_else(|| {
            Problem::of_file(
                given,
                "it is outside --workspace: give a folder that holds it",
            )
        })?;
        workspace.named = name.map(|_| path.clone());
        if given == Path::new("-") {
            let text = text_file::text(given).map(Rc::from);
            workspace.texts.borrow_mut().insert(path.clone(), text);
        }
        Ok((workspace, path))
    }

    pub fn on_disk(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// Each file is read once.
    pub fn read(&self, path: &str) -> Result<Rc<str>, Unreadable> {
        let mut texts = self.texts.borrow_mut();
        let read = || text_file::text(&self.on_disk(path)).map(Rc::from);
        texts.entry(path.to_owned()).or_insert_with(read).clone()
    }

    pub fn is_named(&self, path: &str) -> bool {
        self.named.as_deref() == Some(path)
    }

    /// The path of the file that is really there, which no link may take out of the workspace.
    pub fn resolve(&self, path: &str, written: &str) -> Result<String, String> {
        let outside = || {
            format!(
                "{written:?} is outside the workspace, {}: move the file in, or give --workspace a folder that holds both",
                self.root.display()
            )
        };
        let Ok(real) = self.on_disk(path).canonicalize() else {
            let shown = self.shown(path);
            return Err(format!(
                "{written:?} is missing: there is no file {}",
                shown.display()
            ));
        };
        let path = self.path_of(&real).ok_or_else(outside)?;
        if real.is_file() {
            Ok(path)
        } else {
            Err(format!("{written:?} is not a file: give the name of one"))
        }
    }

    pub fn shown(&self, path: &str) -> PathBuf {
        let whole = self.on_disk(path);
        let from = self.shown_from.as_ref();
        match from.and_then(|from| whole.strip_prefix(from).ok()) {
            Some(rest) if rest.as_os_str().is_empty() => ".".into(),
            Some(rest) => rest.to_owned(),
            None => whole,
        }
    }

    /// Line 0 is the file as a whole.
    pub fn problem(&self, path: &str, line: usize, message: String) -> Problem {
        let texts = self.texts.borrow();
        let text = texts.get(path).and_then(|text| text.as_ref().ok());
        let source = text.and_then(|text| text.lines().nth(line.checked_sub(1)?));
        Problem {
            line: Some(line).filter(|line| *line > 0),
            source: source.map(|it| it.trim_end().chars().take(MOST_QUOTED_CHARS).collect()),
            ..Problem::of_file(&self.shown(path), message)
        }
    }

    fn path_of(&self, real: &Path) -> Option<String> {
        let parts = real.strip_prefix(&self.root).ok()?.iter();
        let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }
}

impl Files for Workspace {
    fn find(&self, from: &str, written: &str) -> Result<String, String> {
        let (folder, _) = from.rsplit_once('/').unwrap_or_default();
        let path = Path::new(folder).join(written.replace('\\', "/"));
        self.resolve(&path.to_string_lossy(), written)
    }

    fn text(&self, path: &str) -> Result<String, Unreadable> {
        self.read(path).map(|text| text.to_string())
    }

    fn image(&self, path: &str) -> Result<String, Unreadable> {
        let read = || Ok(STANDARD.encode(std::fs::read(self.on_disk(path)).map_err(unreadable)?));
        let mut images = self.images.borrow_mut();
        images.entry(path.to_owned()).or_insert_with(read).clone()
    }

    fn rows(&self, path: &str, columns: &BTreeSet<String>) -> Result<Vec<Variables>, Unreadable> {
        // It may have been read to see whether it is a task file, and must not be quoted.
        self.texts.borrow_mut().remove(path);
        let read = || Ok(rows::read(&self.shown(path), columns)?.rows);
        let mut tables = self.tables.borrow_mut();
        let known = tables.entry((path.to_owned(), columns.clone()));
        known.or_insert_with(read).clone()
    }
}

fn is_root(folder: &Path) -> bool {
    let is_config = |name| {
        text_file::text(&folder.join(name)).is_ok_and(|text| tapfleet_maestro::is_config(&text))
    };
    folder.join(".git").exists() || ["config.yaml", "config.yml"].into_iter().any(is_config)
}

fn is_named_for_flows(folder: &Path) -> bool {
    folder
        .file_name()
        .is_some_and(|name| name == ".maestro" || name == "maestro")
}
