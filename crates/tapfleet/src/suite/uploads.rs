//! The files that go with a task.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Component, Path, PathBuf},
};

use anyhow::Context;
use futures::{StreamExt, TryStreamExt, stream};
use tapfleet_client::Client;
use tapfleet_protocol::{TaskRequest, Variables, template};
use tapfleet_task_file::{Files, GivenFile};

use super::{problem::Problem, workspace::Workspace};

const UPLOADS_AT_ONCE: usize = 8;

/// Where one task's files are, by the names that its steps give.
pub type Uploads = BTreeMap<String, PathBuf>;

pub fn find(
    workspace: &Workspace,
    task: &TaskRequest,
    given: &[GivenFile],
    rows: &[Variables],
    problems: &mut Vec<Problem>,
) -> Uploads {
    let mut uploads = Uploads::new();
    for file in given {
        let name =
            |row: &Variables| template::with_variables(&file.name, &task.variables_with(row));
        let names: BTreeSet<String> = match rows {
            [] => name(&Variables::new()).into_iter().collect(),
            rows => rows.iter().filter_map(name).collect(),
        };

        // An empty cell names no file, and only its own row's step fails for that.
        for name in names.iter().filter(|name| !name.is_empty()) {
            let whole = format!("{}{name}", file.folder);
            if task.files.contains_key(&whole) {
                continue;
            }
            match locate(workspace, file, name) {
                Ok(path) => drop(uploads.insert(whole, path)),
                Err(why) => problems.push(workspace.problem(&file.file, file.line, why)),
            }
        }
    }
    uploads
}

/// Rows may come from anyone, so no upload's name leads out of the folder of the file that has its step.
fn locate(workspace: &Workspace, file: &GivenFile, name: &str) -> Result<PathBuf, String> {
    let find = || Ok::<_, String>(workspace.on_disk(&workspace.find(&file.file, name)?));
    if file.is_fixed_picture {
        return find();
    }

    let outside = format!(
        "the upload {name:?} is outside the task file's folder: put it there, and name it from there"
    );
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(&name.replace('\\', "/"))
        .components()
        .all(is_plain)
    {
        return Err(outside);
    }
    // It may be a link.
    let (path, own) = (find()?, workspace.on_disk(&file.file));
    let is_inside = own.parent().is_some_and(|folder| path.starts_with(folder));
    is_inside.then_some(path).ok_or(outside)
}

/// `uploads` are each task's. A file that several tasks name is sent once.
pub async fn send(
    client: &Client,
    tasks: &mut [TaskRequest],
    uploads: &[&Uploads],
) -> anyhow::Result<()> {
    let paths: BTreeSet<&PathBuf> = uploads.iter().flat_map(|it| it.values()).collect();
    let digests: BTreeMap<&PathBuf, String> = stream::iter(paths)
        .map(async |path| anyhow::Ok((path, digest(client, path).await?)))
        .buffer_unordered(UPLOADS_AT_ONCE)
        .try_collect()
        .await?;

    for (task, uploads) in tasks.iter_mut().zip(uploads) {
        let sent = |(name, path): (&String, _)| Some((name.clone(), digests.get(path)?.clone()));
        task.files.extend(uploads.iter().filter_map(sent));
    }
    Ok(())
}

async fn digest(client: &Client, path: &Path) -> anyhow::Result<String> {
    let file = tokio::fs::File::open(path)
        .await
        .with_context(|| format!("{} cannot be read", path.display()))?;
    let uploaded = client.upload_file(file).await;
    Ok(uploaded
        .with_context(|| format!("{} cannot be uploaded", path.display()))?
        .digest)
}
