//! What the worker gives a task: a device, models, settings, and the ways to reach the API.

use std::{path::PathBuf, sync::Arc, time::Duration};

use async_trait::async_trait;
use tapfleet_driver::Device;
use tapfleet_model::Model;
use tapfleet_protocol::{
    EventBody, Humanize,
    privacy::HiddenUpdate,
    worker::{Awaited, Budget, DeviceFacts, Instruction, Lesson, LessonSearch, Models},
};
use tapfleet_screen::{Encoding, Frame};
use tokio::time::Instant;

/// The task must do no more: it was cancelled, or it ended elsewhere, or its lease is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

/// Why an event was not journalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Stopped,
    /// The task is paused, or the action that a caller sent has expired.
    NotNow,
}

#[async_trait]
pub trait Journal: Send + Sync {
    /// Returns once an intent or a question is committed, and with it every event before. Others may follow later.
    async fn record(&self, event: EventBody) -> Result<(), Refusal>;

    /// As of the task's start, or of its last model call.
    fn budget(&self) -> Budget;

    /// Starts to store a screenshot and gives its name at once, or nothing if storage has fallen behind.
    fn keep(&self, frame: Arc<Frame>) -> Option<String>;

    /// Adds a masked frame to the task's video, without waiting. It may be dropped.
    fn film(&self, at: Instant, frame: Arc<Frame>);

    /// Stores a file under this name, and says whether that worked.
    async fn store(&self, name: &str, bytes: Vec<u8>) -> bool;
}

/// What the control plane holds for a task, and hands out only to its lease.
#[async_trait]
pub trait TaskApi: Send + Sync {
    /// An uploaded app, as a file that lasts as long as the task.
    async fn app(&self, name: &str) -> Result<PathBuf, String>;

    /// One of the task's `files`, as a file that lasts as long as the task.
    async fn file(&self, name: &str) -> Result<PathBuf, String>;

    /// An empty folder that lasts as long as the task.
    async fn folder(&self) -> Result<PathBuf, String>;

    /// Returns once the control plane has it, for the device's next worker.
    async fn save_hidden(&self, update: &HiddenUpdate) -> Result<(), Stopped>;

    /// What worked before for goals like this one, the most alike first. Nothing, if it cannot be had at once.
    async fn lessons(&self, search: &LessonSearch) -> Vec<Lesson>;

    /// Waits for what a loop that stands still is to do next.
    async fn instruction(&self, awaited: Awaited) -> Result<Instruction, Stopped>;
}

#[async_trait]
pub trait Control: Send + Sync {
    /// Returns when input may be sent, which is not while the lease is in doubt.
    async fn may_send(&self) -> Result<(), Stopped>;

    /// Returns when the task must stop.
    async fn stopped(&self);

    /// Returns when the task is said to be paused. That is only a hint: it is the journal that refuses its steps.
    async fn paused(&self);
}

/// What a task runs on and reports to.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub device: &'a Device,
    pub facts: &'a DeviceFacts,
    pub journal: &'a dyn Journal,
    pub control: &'a dyn Control,
    pub api: &'a dyn TaskApi,
    pub models: &'a Models<Model>,
    pub settings: &'a Settings,
}

/// A worker's settings for all of its tasks.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Below those of the task and of the device.
    pub humanize: Humanize,
    pub encoding: Encoding,
    /// For a desktop whose task and settings name none.
    pub display: u32,
    /// The bound for a goal that gives no `max_steps`.
    pub max_goal_steps: u32,
    /// The least pause after input.
    pub step_delay: Duration,
    /// How long to wait for a screen that does not come to rest.
    pub settle_limit: Duration,
    /// A goal is stuck after this many steps in a row that each change less than `stuck_share` of the screen.
    pub stuck_steps: u32,
    pub stuck_share: f64,
    /// Beside the built-in ones.
    pub irreversible_words: Vec<String>,
    /// Those that a Maestro flow's `http` may reach.
    pub script_hosts: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            humanize: Humanize::default(),
            encoding: Encoding::default(),
            display: 0,
            max_goal_steps: 40,
            step_delay: Duration::ZERO,
            settle_limit: Duration::from_secs(3),
            stuck_steps: 3,
            stuck_share: 0.05,
            irreversible_words: Vec::new(),
            script_hosts: Vec::new(),
        }
    }
}
