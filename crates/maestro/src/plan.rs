//! Chooses the flows of a folder, and those of them that run in order.

use std::collections::{BTreeMap, BTreeSet};

use tapfleet_protocol::{nearest, quoted};

use crate::{
    command::Kind,
    config::Config,
    files::{self, Files},
    parse,
    problem::Problem,
    recognize::is_config,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Each is a task of its own. They are sorted by path.
    pub flows: Vec<PlannedFlow>,
    /// Together they are one task. It may be empty.
    pub sequence: Vec<PlannedFlow>,
    /// Whether the sequence goes on after a flow has failed.
    pub continue_on_failure: bool,
    /// What the config asks for in vain, though the rest can run.
    pub notes: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedFlow {
    pub path: String,
    pub name: String,
    pub tags: Vec<String>,
    pub properties: BTreeMap<String, String>,
}

/// `paths` are those of the YAML files under `folder`, and both are from the workspace's root,
/// which is `""`. It leaves most checks of the chosen flows to `Suite::load`.
pub fn plan(
    paths: &[String],
    folder: &str,
    config: &Config,
    include_tags: &[String],
    exclude_tags: &[String],
    files: &dyn Files,
) -> Result<Plan, Vec<Problem>> {
    let of_folder = |message| {
        vec![Problem::new(
            if folder.is_empty() { "." } else { folder },
            0,
            message,
        )]
    };
    let of_config = |line, message| {
        vec![Problem::new(
            config.path.as_deref().unwrap_or(folder),
            line,
            message,
        )]
    };

    let mut flows = described(
        paths.iter().filter(|it| is_chosen(it, folder, config)),
        files,
    )?;
    if flows.is_empty() {
        return Err(match &config.flows {
            Some(patterns) => of_config(patterns.line, NO_MATCH.to_owned()),
            None => of_folder(NO_FLOWS.to_owned()),
        });
    }

    let included = [include_tags, &config.include_tags].concat();
    let excluded = [exclude_tags, &config.exclude_tags].concat();
    let has = |flow: &PlannedFlow, tags: &[String]| flow.tags.iter().any(|it| tags.contains(it));
    flows.retain(|it| (included.is_empty() || has(it, &included)) && !has(it, &excluded));
    if flows.is_empty() {
        return Err(of_folder(format!(
            "the tags leave no flow (included: [{}], excluded: [{}]): change them, here or in config.yaml",
            included.join(", "),
            excluded.join(", ")
        )));
    }

    let outside = flows
        .iter()
        .flat_map(|it| media_outside(&it.path, folder, files));
    let outside = Vec::from_iter(outside);
    if !outside.is_empty() {
        return Err(outside);
    }

    let sequence = take_sequence(&mut flows, config);
    let unknown = unknown_names(&sequence, paths, config, files);
    if !unknown.is_empty() {
        return Err(unknown);
    }
    Ok(Plan {
        flows,
        sequence,
        continue_on_failure: !config.order.stop_on_failure,
        notes: idle_patterns(paths, folder, config),
    })
}

const NO_FLOWS: &str = "this folder has no flow: add one, or for those in its subfolders add a config.yaml with `flows: [\"**\"]`";
const NO_MATCH: &str = "flows: these patterns fit no flow: they start from the folder that is run, and only ** crosses folders";

/// The path from the folder, if it may be a flow's.
fn candidate<'a>(path: &'a str, folder: &str, config: &Config) -> Option<&'a str> {
    let is_flow = matches!(&*files::extension(path).to_lowercase(), "yaml" | "yml")
        && files::stem(path) != "config"
        && config.path.as_deref() != Some(path);
    files::within(folder, path).filter(|_| is_flow)
}

fn is_chosen(path: &str, folder: &str, config: &Config) -> bool {
    candidate(path, folder, config).is_some_and(|inner| match &config.flows {
        Some(patterns) => {
            patterns.included.iter().any(|it| it.glob.fits(inner))
                && !patterns.excluded.iter().any(|it| it.glob.fits(inner))
        }
        None => !inner.contains('/'),
    })
}

fn idle_patterns(paths: &[String], folder: &str, config: &Config) -> Vec<Problem> {
    let candidates = || paths.iter().filter_map(|it| candidate(it, folder, config));
    let patterns = config.flows.iter().flat_map(|it| &it.included);
    let idle = patterns.filter(|pattern| !candidates().any(|it| pattern.glob.fits(it)));
    idle.map(|pattern| {
        let message = format!(
            "flows: {} fits no flow: it starts from the folder that is run, and only ** crosses folders",
            quoted(&pattern.written)
        );
        Problem::new(config.path.as_deref().unwrap_or(folder), pattern.line, message)
    })
    .collect()
}

fn described<'a>(
    paths: impl Iterator<Item = &'a String>,
    files: &dyn Files,
) -> Result<Vec<PlannedFlow>, Vec<Problem>> {
    let (mut flows, mut problems) = (Vec::new(), Vec::new());
    for path in paths {
        let flow = match files.text(path) {
            Ok(text) if is_config(&text) => continue,
            Ok(text) => parse::flow::description(path, &text),
            Err(why) => Err(vec![Problem::new(path, 0, why)]),
        };
        match flow {
            Ok(flow) => flows.push(PlannedFlow {
                path: path.clone(),
                name: flow.name,
                tags: flow.tags,
                properties: flow.properties.into_iter().collect(),
            }),
            Err(more) => problems.extend(more),
        }
    }
    flows.sort_by(|a, b| a.path.cmp(&b.path));
    if problems.is_empty() {
        Ok(flows)
    } else {
        Err(problems)
    }
}

/// Maestro wants a file of each name in the folder that is run, for a flow's outermost commands.
fn media_outside(path: &str, folder: &str, files: &dyn Files) -> Vec<Problem> {
    let Some(text) = files.text(path).ok().filter(|it| it.contains("addMedia")) else {
        return Vec::new();
    };
    let is_outside = |file: &&String| {
        let is_namesake = |other: &String| other.rsplit('/').next() == file.rsplit('/').next();
        files::within(folder, file).is_none() && !files.under(folder).iter().any(is_namesake)
    };

    let mut problems = Vec::new();
    for command in parse::flow::flow(path, &text).0.commands {
        if let Kind::AddMedia(media) = &command.kind {
            problems.extend(media.iter().filter(is_outside).map(|file| {
                let message =
                    format!("addMedia: {file} is outside the folder that is run: move it in");
                Problem::new(path, command.line, message)
            }));
        }
    }
    problems
}

/// A flow that tags or patterns have left out does not end the order, as it would in Maestro.
fn take_sequence(flows: &mut Vec<PlannedFlow>, config: &Config) -> Vec<PlannedFlow> {
    let take = |(name, _): &(String, usize)| {
        let place = flows.iter().rposition(|it| it.name == *name)?;
        Some(flows.remove(place))
    };
    config.order.names.iter().filter_map(take).collect()
}

/// The names in the order that no flow has, chosen or not.
fn unknown_names(
    sequence: &[PlannedFlow],
    paths: &[String],
    config: &Config,
    files: &dyn Files,
) -> Vec<Problem> {
    let mut lacking = config.order.names.clone();
    lacking.retain(|(name, _)| sequence.iter().all(|it| it.name != *name));
    if lacking.is_empty() {
        return Vec::new();
    }

    let name_of = |path: &String| {
        let flow = parse::flow::description(path, &files.text(path).unwrap_or_default());
        flow.map_or_else(|_| files::stem(path).to_owned(), |it| it.name)
    };
    let known: BTreeSet<String> = paths.iter().map(name_of).collect();
    let refusal = |(name, line): &(String, usize)| {
        let remedy = match nearest(name, known.iter().map(String::as_str)) {
            Some(meant) => format!("did you mean {}?", quoted(meant)),
            None => "give its `name`, or else its file's name without .yaml".to_owned(),
        };
        let message = format!(
            "executionOrder: no flow is called {}: {remedy}",
            quoted(name)
        );
        Problem::new(config.path.as_deref().unwrap_or_default(), *line, message)
    };
    let unknown = lacking.iter().filter(|(name, _)| !known.contains(name));
    unknown.map(refusal).collect()
}
