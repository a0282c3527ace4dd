//! Reads the files and folders of a command line into drafts of tasks.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    rc::Rc,
};

use tapfleet_maestro::{Config, Plan, is_flow};
use tapfleet_protocol::TaskRequest;
use tapfleet_task_file::{GivenFile, Linked, Need, outermost, parse_value};

use super::{
    flows::{self, Flows},
    kinds::Kinds,
    listing::{self, FLOWS_FOLDER, Listing},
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
    /// That of its task file.
    pub path: Option<String>,
    /// The variables for which a sub-flow's default was taken.
    pub defaulted: BTreeSet<String>,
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
    pub notes: Vec<Problem>,
    /// The folders in which a check found flows, and a run would find nothing.
    pub idle_folders: Vec<Problem>,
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

        let linked = task_files::read(&self.workspace, path, self.options, self.purpose, &[])?;
        if is_alone || self.options.takes(&[]) {
            self.add_task(path, linked, given.display().to_string());
        }
        Ok(())
    }

    fn folder(&mut self, folder: &str) -> Result<(), Problem> {
        let is_check = self.purpose == Purpose::Check;
        let is_wanted = |name: &str| listing::is_own(name) || (is_check && name == FLOWS_FOLDER);
        let mut listed = listing::list(&self.workspace, folder, &is_wanted)?;
        let is_rows = |path: &String| self.options.is_rows(&self.workspace.on_disk(path));
        listed.files.retain(|path| !is_rows(path));
        self.note_folders(&listed);
        let kinds = Kinds::of(&self.workspace, folder, &listed.files);
        if kinds.tasks.is_empty() && kinds.flows.is_empty() {
            self.note_others(folder, &kinds);
            let message = "it has no task file and no flow: they end in .yaml, .yml or .json";
            return Err(Problem::of_file(&self.workspace.shown(folder), message));
        }

        // A task file has no tags.
        if is_check || self.options.takes(&[]) {
            self.task_files(folder, &kinds.tasks);
        }
        self.flows(folder, &kinds);
        if is_check {
            self.other_flows(&kinds);
        }
        self.note_others(folder, &kinds);
        Ok(())
    }

    fn note_folders(&mut self, listed: &Listing) {
        for path in &listed.linked_folders {
            let why = "a link to a folder is not followed: to run what is in it, give it as a path of its own";
            self.note(path, why);
        }
        for path in &listed.flows_folders {
            let why =
                "a hidden folder does not run: to run its flows, give it as a path of its own";
            self.note(path, why);
        }
    }

    fn note_others(&mut self, folder: &str, kinds: &Kinds) {
        // Where only flows are, a subfolder's YAML runs only if the config chooses it.
        let has_only_flows = kinds.tasks.is_empty() && !kinds.flows.is_empty();
        let yaml = kinds.other_yaml.iter();
        let yaml = yaml.filter(|path| !has_only_flows || listing::is_at_top(folder, path));
        let json = kinds.other_json.iter().filter(|_| !has_only_flows);

        let neither = "this is neither a task file nor a flow, and does not run";
        let data =
            "beside flows, JSON is data: to run this as a task, give it as a path of its own";
        let others = yaml.chain(json).map(|path| (path, neither));
        for (path, why) in others.chain(kinds.task_like_data.iter().map(|path| (path, data))) {
            let shown = self.workspace.shown(path).display().to_string();
            let is_refused = self.found.problems.iter().any(|it| it.file == shown);
            if !is_refused && !self.is_counted(path) {
                self.note(path, why);
            }
        }
    }

    fn task_files(&mut self, folder: &str, paths: &[String]) {
        let mut inside = Vec::new();
        for path in paths {
            self.count(path);
            match self.workspace.resolve(path, listing::within(folder, path)) {
                Ok(_) => inside.push(path.clone()),
                Err(why) => self
                    .found
                    .problems
                    .push(self.workspace.problem(path, 0, why)),
            }
        }

        let sorted = outermost(&inside, &*self.workspace);
        let problems_before = self.found.problems.len();
        for path in &sorted.tasks {
            match task_files::read(&self.workspace, path, self.options, self.purpose, &[]) {
                Ok(linked) => self.add_task(path, linked, listing::within(folder, path).to_owned()),
                Err(problem) => self.found.problems.push(problem),
            }
        }
        // Nothing runs then, and these notes would bury the problems.
        if self.found.problems.len() > problems_before {
            return;
        }

        for (part, task) in &sorted.parts {
            let task = listing::within(folder, task);
            self.note(
                part,
                &format!("this runs as a part of {task}, and not by itself"),
            );
        }
        for path in sorted.tasks.iter().filter(|_| sorted.has_sub_flows) {
            if !listing::is_at_top(folder, path) && self.is_bare_list(path) {
                let why = "no file includes these steps, so they run as a task of their own: if they are an unused sub-flow, move them out";
                self.note(path, why);
            }
        }
    }

    fn is_bare_list(&self, path: &str) -> bool {
        let text = self.workspace.read(path);
        text.is_ok_and(|text| parse_value(&text).is_ok_and(|(value, _)| value.is_array()))
    }

    /// Those that a run of the folder reaches.
    fn flows(&mut self, folder: &str, kinds: &Kinds) {
        let is_seen = |path: &&String| !listing::is_hidden(folder, path);
        let has_flows = kinds.flows.iter().any(|it| is_seen(&it));
        let has_tasks = kinds.tasks.iter().any(|it| is_seen(&it));
        let mut maestros = kinds.flows.iter().chain(&kinds.configs);
        let is_workspace = maestros.any(|path| listing::is_at_top(folder, path));

        if has_flows && (is_workspace || (!has_tasks && self.purpose != Purpose::Check)) {
            // As in Maestro, whatever the patterns choose must be a flow, unless a task file has it.
            let others = kinds.other_yaml.iter().filter(|it| !self.is_counted(it));
            let paths = kinds.flows.iter().chain(others).filter(is_seen);
            self.planned_flows(folder, &paths.cloned().collect::<Vec<_>>());
        } else if !has_tasks && !kinds.flows.is_empty() {
            let why = "`tapfleet run` would run nothing here: give it the folder that has the flows, or for subfolders add a config.yaml with `flows: [\"**\"]`";
            let warning = self.workspace.problem(folder, 0, why.to_owned());
            self.found.idle_folders.push(warning);
        } else if has_flows {
            let why = "only a config.yaml with `flows` runs the flows of its subfolders";
            self.note(folder, why);
        }
    }

    /// The sequence comes first, since it is likely to take longest.
    fn planned_flows(&mut self, folder: &str, paths: &[String]) {
        let Some(plan) = self.plan(folder, paths) else {
            return;
        };
        self.found
            .notes
            .extend(flows::shown(&self.workspace, plan.notes));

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

        let is_new = |path: &&String| !self.is_counted(path);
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
            path: None,
            defaulted: BTreeSet::new(),
            needs: Vec::new(),
            given: Vec::new(),
            flows: Some(Rc::new(flows)),
            workspace: self.workspace.clone(),
        });
    }

    fn add_task(&mut self, path: &str, linked: Linked, file_name: String) {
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
            path: Some(path.to_owned()),
            defaulted: linked.defaulted,
            needs: linked.needs,
            given: linked.given,
            flows: None,
            workspace: self.workspace.clone(),
        });
    }

    fn count(&mut self, path: &str) {
        self.found.files.insert(self.workspace.on_disk(path));
    }

    fn is_counted(&self, path: &str) -> bool {
        self.found.files.contains(&self.workspace.on_disk(path))
    }

    fn refuse(&mut self, problems: Vec<tapfleet_maestro::Problem>) {
        self.found
            .problems
            .extend(flows::shown(&self.workspace, problems));
    }

    fn note(&mut self, path: &str, why: &str) {
        self.found
            .notes
            .push(self.workspace.problem(path, 0, why.to_owned()));
    }
}
