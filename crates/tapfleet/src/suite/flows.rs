//! Maestro flows that run as one task.

use std::{collections::BTreeSet, rc::Rc};

use tapfleet_maestro::{Files, Piece, Suite};
use tapfleet_protocol::{MaestroFlows, Platform, TaskRequest, Variables};
use tapfleet_task_file::Unreadable;

use super::{
    listing, private::is_private, problem::Problem, uploads::Uploads, workspace::Workspace,
};

/// Flows wait far more than scripts do, and a sequence of them is one task.
const TIMEOUT_S: u32 = 3_600;
const MOST_NAME_CHARS: usize = 200;

pub struct Flows {
    suite: Suite,
    workspace: Rc<Workspace>,
    pub uploads: Uploads,
}

impl Flows {
    /// `run` are the paths of the flows, in their order.
    pub fn load(workspace: &Rc<Workspace>, run: &[String]) -> Result<Self, Vec<Problem>> {
        let suite = Suite::load(run, &**workspace).map_err(|found| shown(workspace, found))?;

        let mut uploads = Uploads::new();
        for path in suite.needed_files() {
            let real = workspace.resolve(&path, &path).map_err(|why| {
                let flow = run.first().unwrap_or(&path);
                vec![workspace.problem(flow, 0, why)]
            })?;
            uploads.insert(path, workspace.on_disk(&real));
        }
        Ok(Self {
            suite,
            workspace: workspace.clone(),
            uploads,
        })
    }

    /// Of the shell's variables, it gets only those of Maestro's that the flows name.
    pub fn task(&self, stop_on_failure: bool) -> TaskRequest {
        let flows = || self.suite.run().iter().map(|path| self.suite.flow(path));
        let names: Vec<&str> = flows().map(|flow| flow.name.as_str()).collect();
        let tags = self.tags().join(", ");
        let tags = (!tags.is_empty()).then(|| ("tags".to_owned(), tags));
        let properties = flows().flat_map(|flow| flow.properties.clone());
        let from_shell = |name: String| std::env::var(&name).ok().map(|value| (name, value));

        TaskRequest {
            name: Some(names.join(", ").chars().take(MOST_NAME_CHARS).collect()),
            maestro: Some(Box::new(MaestroFlows {
                run: self.suite.run().to_vec(),
                sources: self.suite.sources(),
                stop_on_failure,
                properties: tags.into_iter().chain(properties).collect(),
            })),
            variables: self
                .suite
                .names_used()
                .into_iter()
                .filter_map(from_shell)
                .collect(),
            timeout_s: Some(TIMEOUT_S),
            ..TaskRequest::default()
        }
    }

    pub fn tags(&self) -> Vec<String> {
        let flows = self.suite.run().iter().map(|path| self.suite.flow(path));
        let tags: BTreeSet<&String> = flows.flat_map(|flow| &flow.tags).collect();
        tags.into_iter().cloned().collect()
    }

    /// Those of its flows, sub-flows and scripts.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.suite.sources().into_keys()
    }

    /// The words of its JavaScript. Any of them may be a variable that a column gives.
    pub fn words(&self) -> BTreeSet<String> {
        let mut words = BTreeSet::new();
        for (path, text) in self.suite.sources() {
            let scripts: Vec<&str> = if listing::has_extension(&path, &["yaml", "yml"]) {
                let opened = text.split("${").skip(1);
                opened.filter_map(|rest| rest.split('}').next()).collect()
            } else {
                vec![&text]
            };
            let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
            let found = scripts.iter().flat_map(|script| script.split(is_gap));
            let is_name = |word: &&str| word.starts_with(|c: char| !c.is_numeric());
            words.extend(found.filter(is_name).map(str::to_owned));
        }
        words
    }

    /// A task is stored with its variables, so a password goes only to the flows that name it.
    pub fn takes(&self, variable: &str) -> bool {
        !is_private(variable) || self.suite.mentions(variable)
    }

    /// The first flow's `appId`, unless it takes more than these variables to know it.
    pub fn app(&self, variables: &Variables) -> Option<String> {
        let flow = self.suite.flow(self.suite.run().first()?);
        let known = |piece: &Piece| match piece {
            Piece::Literal(text) => Some(text.clone()),
            Piece::Script(name) => variables.get(name.trim()).cloned(),
        };
        let app = flow.app.as_ref().filter(|_| !self.suite.is_web())?;
        app.pieces().iter().map(known).collect()
    }

    /// Those that can honour every command.
    pub fn platforms(&self) -> Vec<Platform> {
        self.suite.platforms()
    }

    pub fn refusals(&self, platform: Platform) -> Vec<Problem> {
        shown(&self.workspace, self.suite.refusals(platform))
    }
}

pub fn shown(workspace: &Workspace, problems: Vec<tapfleet_maestro::Problem>) -> Vec<Problem> {
    let shown = |it: tapfleet_maestro::Problem| match it.file.as_str() {
        "." => workspace.problem("", it.line, it.message),
        file => workspace.problem(file, it.line, it.message),
    };
    problems.into_iter().map(shown).collect()
}

impl Files for Workspace {
    fn text(&self, path: &str) -> Result<String, String> {
        if !self.is_named(path) {
            self.resolve(path, path)?;
        }
        let told = |Unreadable { line, message }| match line {
            Some(line) => format!("line {line}: {message}"),
            None => message,
        };
        self.read(path).map(|text| text.to_string()).map_err(told)
    }

    fn exists(&self, path: &str) -> bool {
        self.is_named(path) || self.on_disk(path).is_file()
    }

    fn under(&self, folder: &str) -> Vec<String> {
        let listed = listing::list(self, folder, &listing::is_own);
        listed.map(|it| it.files).unwrap_or_default()
    }
}
