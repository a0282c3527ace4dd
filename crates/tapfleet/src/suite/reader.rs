//! Reads the files and folders of a command line into drafts of tasks.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    rc::Rc,
};

use tapfleet_maestro::{Config, Plan, is_flow};
use tapfleet_protocol::TaskRequest;
use tapfleet_task_file::{GivenFile, Linked, Need};

use super::{
    flows::{self, Flows},
    kinds::Kinds,
    listing,
    options::{Options, Purpose},
    problem::Problem,
    task_files,
    workspace::Workspace,
};

/// A task that has not met its variables and rows.
pub struct Draft {
    pub task: TaskRequest,
    /// What a batch calls it, unless it has a name.
    pub file_name: Option<String>,
    pub needs: Vec<Need>,
    pub given: Vec<GivenFile>,
    pub flows: Option<Rc<Flows>>,
    pub workspace: Rc<Workspace>,
}

/// What the readers of all paths have found.
#[derive(Default)]
pub struct Found {
    pub drafts: Vec<Draft>,
    pub problems: Vec<Problem>,
    /// The files that were judged.
    pub files: BTreeSet<PathBuf>,
    /// What a person may expect to run, and why it does not.
    pub passed_over: Vec<Problem>,
}

pub fn read(paths: &[PathBuf], options: &Options, purpose: Purpose) -> Found {
    let mut found = Found::default();
    for given in paths.iter().filter(|path| !options.is_rows(path)) {
        let (workspace, path) = match Workspace::around(given, options.workspace.as_deref()) {
            Ok(around) => around,
            Err(problem) => {
                found.problems.push(problem);
                continue;
            }
        };

        let mut reader = Reader {
            workspace: Rc::new(workspace),
            found: &mut found,
            options,
            purpose,
        };
        let read = match given.is_dir() {
            true => reader.folder(&path),
            false => reader.file(&path, given, paths.len() == 1),
        };
        found.problems.extend(read.err());
    }
    found
}

/// For one path of the command line.
struct Reader<'a> {
    workspace: Rc<Workspace>,
    found: &'a mut Found,
    options: &'a Options,
    purpose: Purpose,
}

impl Reader<'_> {
    /// As in Maestro, tags do not apply to a file that is given alone.
    fn file(&mut self, path: &str, given: &Path, is_alone: bool) -> Result<(), Problem> {
        self.count(path);
        if self.workspace.read(path).is_ok_and(|text| is_flow(&text)) {
            let flows = self.load(&[path.to_owned()]);
            if let Some(flows) = flows.filter(|it| is_alone || self.options.takes(&it.tags())) {
                self.add_flows(flows, false);
            }
            return Ok(());
        }

        let linked = task_files::read(&self.workspace, path, self.options, self.purpose)?;
        if is_alone || self.options.takes(&[]) {
            self.add_task(linked, given.display().to_string());
        }
        Ok(())
    }

    fn folder(&mut self, folder: &str) -> Result<(), Problem> {
        let is_check = self.purpose == Purpose::Check;
        let is_wanted = |name: &str| listing::is_own(name) || (is_check && name == ".maestro");
        let mut paths = listing::files(&self.workspace, folder, &is_wanted)?;
        paths.retain(|path| !self.options.is_rows(&self.workspace.on_disk(path)));
        let kinds = Kinds::of(&self.workspace, paths);
        if kinds.tasks.is_empty() && kinds.flows.is_empty() {
            let message = "it has no task file and no flow: they end in .yaml, .yml or .json";
            return Err(Problem::of_file(&self.workspace.shown(folder), message));
        }

        // A task file has no tags.
        if is_check || self.options.takes(&[]) {
            self.task_files(folder, &kinds.tasks);
        }
        let is_at_top = |path: &String| !listing::within(folder, path).contains('/');
        let is_workspace = kinds.flows.iter().chain(&kinds.configs).any(is_at_top);
        if !kinds.flows.is_empty() && (is_workspace || (kinds.tasks.is_empty() && !is_check)) {
            self.planned_flows(folder, &kinds.flows);
        } else if !kinds.flows.is_empty() {
            let why = "only a config.yaml with `flows` runs the flows of its subfolders";
            self.pass_over(folder, why);
        }
        if is_check {
            self.other_flows(&kinds);
        }

        // Beside flows, JSON is their data.
        let is_doubtful = |path: &&String| {
            kinds.flows.is_empty() || (is_at_top(path) && !listing::has_extension(path, &["json"]))
        };
        for path in kinds.others.iter().filter(is_doubtful) {
            if !self.found.files.contains(&self.workspace.on_disk(path)) {
                self.pass_over(
                    path,
                    "this is neither a task file nor a flow, and does not run",
                );
            }
        }
        Ok(())
    }

    fn task_files(&mut self, folder: &str, paths: &[String]) {
        let mut files = Vec::new();
        for path in paths {
            self.count(path);
            match task_files::read(&self.workspace, path, self.options, self.purpose) {
                Ok(linked) => files.push((path.clone(), linked)),
                Err(problem) => self.found.problems.push(problem),
            }
        }

        task_files::keep_outermost(&mut files);
        for (path, linked) in files {
            self.add_task(linked, listing::within(folder, &path).to_owned());
        }
    }

    /// The sequence comes first, since it is likely to take longest.
    fn planned_flows(&mut self, folder: &str, paths: &[String]) {
        let Some(plan) = self.plan(folder, paths) else {
            return;
        };
        let sequence: Vec<String> = plan.sequence.into_iter().map(|it| it.path).collect();
        if !sequence.is_empty()
            && let Some(flows) = self.load(&sequence)
        {
            self.add_flows(flows, !plan.continue_on_failure);
        }
        for flow in plan.flows {
            if let Some(flows) = self.load(&[flow.path]) {
                self.add_flows(flows, false);
            }
        }
    }

    /// The flows that a run of the folder does not reach, and the workspaces inside it.
    fn other_flows(&mut self, kinds: &Kinds) {
        for config in &kinds.configs {
            self.count(config);
            let (folder, _) = config.rsplit_once('/').unwrap_or_default();
            if let Err(problems) = Config::find(folder, &*self.workspace) {
                self.refuse(problems);
            }
        }

        let is_new = |path: &&String| !self.found.files.contains(&self.workspace.on_disk(path));
        let load = |path: &String| {
            (
                path.clone(),
                Flows::load(&self.workspace, std::slice::from_ref(path)),
            )
        };
        let loaded: Vec<_> = kinds.flows.iter().filter(is_new).map(load).collect();

        // What a flow cannot do by itself, its caller may have made optional or left to one platform.
        let mut included = BTreeSet::new();
        for (path, flows) in &loaded {
            included.extend(flows.iter().flat_map(Flows::paths).filter(|it| it != path));
        }
        for (path, flows) in loaded {
            self.count(&path);
            match flows {
                Ok(flows) => flows.paths().for_each(|path| self.count(&path)),
                Err(_) if included.contains(&path) => {}
                Err(problems) => self.found.problems.extend(problems),
            }
        }
    }

    fn plan(&mut self, folder: &str, paths: &[String]) -> Option<Plan> {
        let tags = self.options;
        let (files, include, exclude) = (&*self.workspace, &tags.include_tags, &tags.exclude_tags);
        let plan = Config::find(folder, files).and_then(|config| {
            tapfleet_maestro::plan(paths, folder, &config, include, exclude, files)
        });
        plan.map_err(|problems| self.refuse(problems)).ok()
    }

    fn load(&mut self, run: &[String]) -> Option<Flows> {
        run.iter().for_each(|path| self.count(path));
        let loaded = Flows::load(&self.workspace, run);
        let flows = loaded.map_err(|it| self.found.problems.extend(it)).ok()?;
        flows.paths().for_each(|path| self.count(&path));
        Some(flows)
    }

    fn add_flows(&mut self, flows: Flows, stop_on_failure: bool) {
        self.found.drafts.push(Draft {
            task: TaskRequest {
                secrets: self.options.secrets.clone(),
                ..flows.task(stop_on_failure)
            },
            file_name: None,
            needs: Vec::new(),
            given: Vec::new(),
            flows: Some(Rc::new(flows)),
            workspace: self.workspace.clone(),
        });
    }

    fn add_task(&mut self, linked: Linked, file_name: String) {
        for problem in linked.problems {
            let shown = self
                .workspace
                .problem(&problem.file, problem.line, problem.message);
            self.found.problems.push(shown);
        }
        linked.included.iter().for_each(|path| self.count(path));
        self.found.drafts.push(Draft {
            task: linked.task,
            file_name: Some(file_name),
            needs: linked.needs,
            given: linked.given,
            flows: None,
            workspace: self.workspace.clone(),
        });
    }

    fn count(&mut self, path: &str) {
        self.found.files.insert(self.workspace.on_disk(path));
    }

    fn refuse(&mut self, problems: Vec<tapfleet_maestro::Problem>) {
        self.found
            .problems
            .extend(flows::shown(&self.workspace, problems));
    }

    fn pass_over(&mut self, path: &str, why: &str) {
        self.found
            .passed_over
            .push(self.workspace.problem(path, 0, why.to_owned()));
    }
}
