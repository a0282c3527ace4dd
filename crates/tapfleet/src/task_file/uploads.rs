//! An `upload` step names a file beside its task file.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, ensure};
use tapfleet_client::Client;
use tapfleet_protocol::{TaskRequest, Variables};

/// Where one task's files are, by the names that its steps give.
#[derive(Default)]
pub struct Uploads(BTreeMap<String, PathBuf>);

impl Uploads {
    /// Rows may come from anyone, so no name leads out of the task file's folder.
    pub fn of(task: &TaskRequest, task_file: &Path, rows: &[Variables]) -> anyhow::Result<Self> {
        let folder = task_file.parent().unwrap_or(task_file);
        let of_row = |row: &Variables| task.uploads(&task.variables_with(row));
        let names = match rows {
            [] => task.uploads(&task.variables),
            rows => rows.iter().flat_map(of_row).collect(),
        };

        let find = |name: String| {
            let outside = || {
                format!(
                    "the upload {name:?} is outside the task file's folder: put it there, and name it from there"
                )
            };
            let own = PathBuf::from(name.replace('\\', "/"));
            ensure!(
                own.components()
                    .all(|part| matches!(part, Component::Normal(_) | Component::CurDir)),
                outside()
            );
            let path = folder.join(own);
            ensure!(
                path.is_file(),
                "the upload {name:?} is missing: there is no file {}",
                path.display()
            );
            // It may be a link.
            ensure!(
                path.canonicalize()?
                    .starts_with(folder.join(".").canonicalize()?),
                outside()
            );
            Ok((name, path))
        };
        names
            .into_iter()
            .filter(|name| !task.files.contains_key(name))
            .map(find)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub async fn send(&self, client: &Client, task: &mut TaskRequest) -> anyhow::Result<()> {
        for (name, path) in &self.0 {
            let file = tokio::fs::File::open(path)
                .await
                .with_context(|| format!("{} cannot be read", path.display()))?;
            let uploaded = client
                .upload_file(file)
                .await
                .with_context(|| format!("{} cannot be uploaded", path.display()))?;
            task.files.insert(name.clone(), uploaded.digest);
        }
        Ok(())
    }
}
