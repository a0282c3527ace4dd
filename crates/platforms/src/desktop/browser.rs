//! A Chromium that the worker has started with a profile of its own: its tabs, its downloads and its requests for files.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::{Value, json};
use tapfleet_driver::DriverError;
use tokio::time::{Instant, sleep};

use super::devtools::DevTools;
use crate::{App, Result};

pub const BLANK: &str = "about:blank";
const PROGRAMS: [&str; 5] = ["chromium", "chrome", "edge", "brave", "vivaldi"];
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
const CLOSE_POLL: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Browser {
    devtools: Option<DevTools>,
    /// The tabs that this task found. It has none while no task runs.
    found_tabs: Option<Vec<String>>,
    /// The tab of this task's last URL.
    own_tab: Option<String>,
    /// The one that an earlier task left, so that its window stayed.
    left_tab: Option<String>,
    downloads: Option<PathBuf>,
    /// The pages whose requests for a file come to us.
    sessions: Vec<String>,
}

impl Browser {
    /// A person's own profile is left alone: the browser ends with the worker, and Chrome refuses to debug it.
    pub fn can_control(app: &App) -> bool {
        let program = app
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        PROGRAMS.iter().any(|known| program.contains(known))
            && app
                .args
                .iter()
                .any(|arg| arg.starts_with("--user-data-dir"))
    }

    /// Call it once the browser shows its first window.
    pub async fn adopt(&mut self, devtools: DevTools) -> Result<()> {
        (self.devtools, self.left_tab) = (Some(devtools), None);
        let tabs = self.tabs().await;
        // Several tabs are a session that it has restored.
        self.own_tab = tabs.first().cloned().filter(|_| tabs.len() == 1);
        self.found_tabs = Some(if tabs.len() == 1 { Vec::new() } else { tabs });
        self.direct_downloads().await
    }

    pub async fn begin(&mut self) {
        // A browser that did not answer may have any number of a person's tabs.
        self.found_tabs = Some(self.tabs().await).filter(|tabs| !tabs.is_empty());
    }

    /// False if there is no browser to control. The new tab replaces the one that an earlier task left.
    pub async fn open(&mut self, url: &str) -> Result<bool> {
        if self.tabs().await.is_empty() {
            return Ok(false);
        }
        let created = self
            .call("Target.createTarget", json!({"url": url}))
            .await?;
        self.own_tab = created["targetId"].as_str().map(str::to_owned);
        self.call("Target.activateTarget", created).await?;
        if let Some(left) = self.left_tab.take() {
            self.close(&[left]).await;
        }
        Ok(true)
    }

    /// Deletes a site's cookies and storage. False if there is no browser to control.
    pub async fn clear_site(&mut self, origin: &str) -> Result<bool> {
        // A page that an earlier task left open might write its state back.
        if self.left_tab.is_some() {
            self.open(BLANK).await?;
        }
        // A tab that is closing is still listed.
        let tabs = self.tabs().await;
        let own = self.own_tab.as_ref().filter(|own| tabs.contains(own));
        let Some(tab) = own.or(tabs.first()).cloned() else {
            return Ok(false);
        };

        // The browser's own session has no profile to clear.
        let attach = json!({"targetId": tab, "flatten": true});
        let session = self.call("Target.attachToTarget", attach).await?;
        let all = json!({"origin": origin, "storageTypes": "all"});
        let clearing = self.devtools()?.call(
            session["sessionId"].as_str(),
            "Storage.clearDataForOrigin",
            all,
        );
        let cleared = clearing.await;
        self.call("Target.detachFromTarget", session).await?;
        cleared.map(|_| true)
    }

    /// Closes the tabs that the task has opened, but for that of its last URL.
    pub async fn clean(&mut self) -> Result<()> {
        self.ignore_file_requests().await;
        let tabs = self.tabs().await;
        self.left_tab = self.own_tab.take().or(self.left_tab.take());
        let found = self.found_tabs.take().unwrap_or_else(|| tabs.clone());
        let (kept, opened): (Vec<String>, Vec<String>) = tabs
            .into_iter()
            .partition(|tab| found.contains(tab) || self.left_tab.as_ref() == Some(tab));
        // Closing the last tab would end the browser.
        self.close(&opened[usize::from(kept.is_empty()).min(opened.len())..])
            .await;
        if kept.is_empty() {
            self.left_tab = opened.first().cloned();
        }

        match self.downloads.take() {
            Some(_) => self.direct_downloads().await,
            None => Ok(()),
        }
    }

    pub async fn download_to(&mut self, folder: &Path) -> Result<()> {
        self.downloads = Some(folder.to_owned());
        self.direct_downloads().await
    }

    /// From now on a page that asks for a file opens no dialog.
    pub async fn intercept_file_requests(&mut self) -> Result<()> {
        self.ignore_file_requests().await;
        for target in self.targets(&["page", "iframe"]).await {
            let attached = self
                .call(
                    "Target.attachToTarget",
                    json!({"targetId": target, "flatten": true}),
                )
                .await?;
            let session = attached["sessionId"].as_str().unwrap_or_default();
            self.sessions.push(session.to_owned());
            let devtools = self.devtools()?;
            devtools
                .call(Some(session), "Page.enable", json!({}))
                .await?;
            devtools
                .call(
                    Some(session),
                    "Page.setInterceptFileChooserDialog",
                    json!({"enabled": true}),
                )
                .await?;
        }
        Ok(())
    }

    /// False if no page asks for a file in this time.
    pub async fn give_file(&mut self, file: &Path, patience: Duration) -> Result<bool> {
        let Some(devtools) = self.devtools.as_mut().filter(|_| !self.sessions.is_empty()) else {
            sleep(patience).await;
            return Ok(false);
        };
        let Some(request) = devtools.file_request(patience).await else {
            return Ok(false);
        };
        let node = &request["params"]["backendNodeId"];
        if node.is_null() {
            let why = "the page asks for the file by a script, and not by a file field, which cannot be answered";
            return Err(DriverError::Failed(why.to_owned()));
        }
        let params = json!({"files": [file], "backendNodeId": node});
        devtools
            .call(
                request["sessionId"].as_str(),
                "DOM.setFileInputFiles",
                params,
            )
            .await?;
        Ok(true)
    }

    pub async fn ignore_file_requests(&mut self) {
        for session in std::mem::take(&mut self.sessions) {
            // Its page may have gone.
            drop(
                self.call("Target.detachFromTarget", json!({"sessionId": session}))
                    .await,
            );
        }
        if let Some(devtools) = &mut self.devtools {
            devtools.file_request(Duration::ZERO).await;
        }
    }

    async fn direct_downloads(&mut self) -> Result<()> {
        let behavior = match &self.downloads {
            Some(folder) => json!({"behavior": "allow", "downloadPath": folder}),
            None => json!({"behavior": "default"}),
        };
        if !self.tabs().await.is_empty() {
            self.call("Browser.setDownloadBehavior", behavior).await?;
        }
        Ok(())
    }

    /// The browser answers before a tab has gone, and the next task would take that one for a person's.
    async fn close(&mut self, tabs: &[String]) {
        for tab in tabs {
            // It may have closed by itself.
            drop(
                self.call("Target.closeTarget", json!({"targetId": tab}))
                    .await,
            );
        }
        let deadline = Instant::now() + CLOSE_TIMEOUT;
        while !tabs.is_empty()
            && Instant::now() < deadline
            && self.tabs().await.iter().any(|it| tabs.contains(it))
        {
            sleep(CLOSE_POLL).await;
        }
    }

    async fn tabs(&mut self) -> Vec<String> {
        self.targets(&["page"]).await
    }

    /// A browser that has ended has none.
    async fn targets(&mut self, kinds: &[&str]) -> Vec<String> {
        let listed = self
            .call("Target.getTargets", json!({}))
            .await
            .unwrap_or_default();
        let targets = listed["targetInfos"].as_array().into_iter().flatten();
        targets
            .filter(|target| kinds.iter().any(|kind| target["type"] == *kind))
            .filter_map(|target| Some(target["targetId"].as_str()?.to_owned()))
            .collect()
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.devtools()?.call(None, method, params).await
    }

    fn devtools(&mut self) -> Result<&mut DevTools> {
        self.devtools
            .as_mut()
            .ok_or_else(|| DriverError::Failed("no browser is running".to_owned()))
    }
}
