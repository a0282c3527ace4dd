//! Flows that run as one task, with all that they need.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use tapfleet_protocol::{Capability, MaestroFlows, Platform, worker::DeviceFacts};

use crate::{
    command::{Command, Flow, FlowPlatform, Kind},
    files::{Files, TaskFiles},
    loader::{self, Loaded},
    problem::Problem,
    support,
};

const PHONES: &[Platform] = &[Platform::Android, Platform::Ios];
const DESKTOPS: &[Platform] = &[Platform::Linux, Platform::Macos, Platform::Windows];

#[derive(Clone, Debug)]
pub struct Suite {
    run: Vec<String>,
    loaded: Loaded,
}

/// A command that a run may come to.
struct Reached<'a> {
    file: &'a str,
    command: &'a Command,
    /// It is optional, or inside something that is.
    may_fail: bool,
}

impl Suite {
    /// Reads the flows at the paths `run` and all that they name. It refuses flows that no
    /// platform can run.
    pub fn load(run: &[String], files: &dyn Files) -> Result<Self, Vec<Problem>> {
        let (loaded, mut problems) = loader::load(run, files);
        let suite = Self {
            run: run.to_vec(),
            loaded,
        };

        let app_flow = suite
            .run_flows()
            .find(|(_, flow)| flow.app.is_some() && flow.url.is_none());
        if let Some((path, _)) = app_flow.filter(|_| suite.is_web()) {
            let message =
                "this flow is for an app, but is in order with a web flow: run them apart";
            problems.push(Problem::new(path, 1, message));
        }
        if suite.platforms().is_empty() {
            problems.extend(suite.refusals(suite.intended_platforms()[0]));
        }

        problems.sort();
        problems.dedup();
        if problems.is_empty() {
            Ok(suite)
        } else {
            Err(problems)
        }
    }

    /// From what a task carries. `files` are the names in its `files`.
    pub fn read(flows: &MaestroFlows, files: &[&str]) -> Result<Self, Vec<Problem>> {
        Self::load(
            &flows.run,
            &TaskFiles {
                flows,
                names: files,
            },
        )
    }

    pub fn run(&self) -> &[String] {
        &self.run
    }

    /// `path` must be one of `run`, or come from one of this suite's commands.
    pub fn flow(&self, path: &str) -> &Flow {
        &self.loaded.flows[path]
    }

    /// `path` must come from one of this suite's commands.
    pub fn script(&self, path: &str) -> &str {
        self.loaded.sources[path].trim_start_matches('\u{feff}')
    }

    /// The text of each flow and script.
    pub fn sources(&self) -> BTreeMap<String, String> {
        self.loaded.sources.clone()
    }

    /// The paths of the media, and of those reference pictures that exist.
    pub fn needed_files(&self) -> Vec<String> {
        self.loaded.needed_files.iter().cloned().collect()
    }

    /// The `MAESTRO_*` names that stand anywhere in the sources.
    pub fn names_used(&self) -> BTreeSet<String> {
        let is_gap = |it: char| !it.is_ascii_alphanumeric() && it != '_';
        let words = self
            .loaded
            .sources
            .values()
            .flat_map(|text| text.split(is_gap));
        words
            .filter(|it| it.starts_with("MAESTRO_"))
            .map(str::to_owned)
            .collect()
    }

    /// Whether this name stands anywhere in the sources, and not only as a part of a longer one.
    pub fn mentions(&self, name: &str) -> bool {
        let is_letter = |it: char| it.is_alphanumeric() || it == '_';
        self.loaded.sources.values().any(|text| {
            text.match_indices(name).any(|(at, _)| {
                !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter)
            })
        })
    }

    pub fn is_web(&self) -> bool {
        self.run_flows().any(|(_, flow)| flow.url.is_some())
    }

    /// Whether it cannot pass without a model.
    pub fn needs_model(&self) -> bool {
        let mut reached = self
            .intended_platforms()
            .iter()
            .flat_map(|it| self.reached((*it).into()));
        reached.any(|it| !it.may_fail && asks_model(it.command))
    }

    /// Whether any command asks a model, even an optional one.
    pub fn uses_model(&self) -> bool {
        self.loaded
            .flows
            .values()
            .flat_map(Flow::all)
            .any(asks_model)
    }

    /// Those for which it has no refusal.
    pub fn platforms(&self) -> Vec<Platform> {
        let intended = self.intended_platforms().iter().copied();
        intended
            .filter(|it| self.refusals(*it).is_empty())
            .collect()
    }

    /// What cannot be honoured on a device of this platform.
    pub fn refusals(&self, platform: Platform) -> Vec<Problem> {
        if !self.intended_platforms().contains(&platform) {
            let message = match self.is_web() {
                true => "a flow with `url` runs in a desktop's browser: choose a desktop",
                false => "a flow with `appId` runs on Android or iOS: choose a phone",
            };
            return Vec::from_iter(self.run.first().map(|path| Problem::new(path, 1, message)));
        }

        let refusal = |Reached {
                           file,
                           command,
                           may_fail,
                       }| {
            if let Kind::RunScript { path, .. } = &command.kind
                && let Some(Some(fault)) = self.loaded.scripts.get(path)
            {
                return Some(fault.clone());
            }
            let message = support::refusal(command, platform.into(), may_fail)?;
            Some(Problem::new(file, command.line, message))
        };
        let reached = self.reached(platform.into()).into_iter();
        Vec::from_iter(reached.filter_map(refusal).collect::<BTreeSet<_>>())
    }

    /// The same for one device, of which more is known than its platform.
    pub fn refusals_on(&self, device: &DeviceFacts) -> Vec<Problem> {
        let mut refusals = BTreeSet::from_iter(self.refusals(device.platform));
        let can_clear = device.simulated && device.can(Capability::ManageApps);
        if device.platform == Platform::Ios && !can_clear {
            let needed = self
                .reached(FlowPlatform::Ios)
                .into_iter()
                .filter(|it| !it.may_fail);
            refusals.extend(needed.filter_map(|Reached { file, command, .. }| {
                let message = support::refusal_without_simulator(command)?;
                Some(Problem::new(file, command.line, message))
            }));
        }
        Vec::from_iter(refusals)
    }

    /// While it loads, some may be missing.
    fn run_flows(&self) -> impl Iterator<Item = (&String, &Flow)> {
        self.run
            .iter()
            .filter_map(|path| self.loaded.flows.get_key_value(path))
    }

    fn intended_platforms(&self) -> &'static [Platform] {
        if self.is_web() { DESKTOPS } else { PHONES }
    }

    /// Leaves out what is meant for another platform. A file is walked twice at most.
    fn reached(&self, platform: FlowPlatform) -> Vec<Reached<'_>> {
        let mut seen = HashSet::new();
        let mut of_file = |file, may_fail| {
            let flow = self
                .loaded
                .flows
                .get(file)
                .filter(|_| seen.insert((file, may_fail)));
            let commands = flow.into_iter().flat_map(Flow::top_level);
            commands.map(move |command| (file, command, may_fail))
        };

        let mut waiting =
            Vec::from_iter(self.run.iter().flat_map(|it| of_file(it.as_str(), false)));
        let mut reached = Vec::new();
        while let Some((file, command, may_fail)) = waiting.pop() {
            if command
                .guard()
                .and_then(|it| it.platform)
                .is_some_and(|it| it != platform)
            {
                continue;
            }
            let may_fail = may_fail || command.optional;
            waiting.extend(
                command
                    .children()
                    .iter()
                    .map(|child| (file, child, may_fail)),
            );
            waiting.extend(
                command
                    .sub_flow()
                    .into_iter()
                    .flat_map(|it| of_file(it, may_fail)),
            );
            reached.push(Reached {
                file,
                command,
                may_fail,
            });
        }
        reached
    }
}

fn asks_model(command: &Command) -> bool {
    matches!(
        command.kind,
        Kind::AssertWithAi(_) | Kind::AssertNoDefects | Kind::ExtractText { .. }
    )
}
