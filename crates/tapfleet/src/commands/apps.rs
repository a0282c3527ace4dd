//! The `--app` flag: an APK or an IPA that goes with the tasks.

use std::{convert::Infallible, path::PathBuf, str::FromStr};

use anyhow::Context;
use tapfleet_client::Client;
use tapfleet_protocol::{Action, Platform, Step, TaskRequest};

use crate::suite::pair;

#[derive(Clone)]
pub struct App {
    name: String,
    file: PathBuf,
    /// A task file installs an app that has a name where it says so.
    is_named: bool,
}

impl FromStr for App {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('=') {
            let (name, file) = pair(text)?;
            return Ok(Self {
                name,
                file: file.into(),
                is_named: true,
            });
        }

        let file = PathBuf::from(text);
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let words: Vec<&str> = stem.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let name: String = words
            .join("-")
            .trim_matches('-')
            .chars()
            .take(100)
            .collect();
        Ok(Self {
            name: if name.is_empty() {
                "app".to_owned()
            } else {
                name
            },
            file,
            is_named: false,
        })
    }
}

impl App {
    pub fn platform(&self) -> Option<Platform> {
        match self.file.extension()?.to_ascii_lowercase().to_str()? {
            "apk" => Some(Platform::Android),
            "ipa" => Some(Platform::Ios),
            _ => None,
        }
    }

    /// A flow has no command for it, so each installs it first.
    pub fn is_installed_first(&self, task: &TaskRequest) -> bool {
        let installs_it = |step: &Step| matches!(&step.action, Action::InstallApp { app, .. } if *app == self.name);
        (task.maestro.is_some() || !self.is_named) && !task.all_steps().any(installs_it)
    }

    pub fn install_step(&self) -> Step {
        Step::from(Action::InstallApp {
            app: self.name.clone(),
            wipe: false,
        })
    }

    /// Another job may upload under the same name at any moment, so the steps get its digest too.
    pub async fn send(&self, client: &Client, tasks: &mut [TaskRequest]) -> anyhow::Result<()> {
        let path = self.file.display();
        let file = tokio::fs::File::open(&self.file)
            .await
            .with_context(|| format!("{path} cannot be read"))?;
        let upload = client
            .upload_app(&self.name, file)
            .await
            .with_context(|| format!("{path} cannot be uploaded"))?;

        let mut pin = |step: &mut Step| {
            if let Action::InstallApp { app, .. } = &mut step.action
                && *app == upload.name
            {
                *app = format!("{app}@{}", upload.digest);
            }
            Ok::<_, Infallible>(())
        };
        for steps in tasks.iter_mut().flat_map(TaskRequest::scripts_mut) {
            Step::try_each_mut(steps, &mut pin)?;
        }
        Ok(())
    }
}
