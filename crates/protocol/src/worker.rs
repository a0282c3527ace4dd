//! What workers and the API say to each other under `/worker/v1`. It is not part of the public contract.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Answer, Capability, Course, DeviceSettings, Display, ElementQuery, EventBody, ImageSearch,
    Labels, ModelSpec, Output, Platform, Policy, ScreenshotQuery, Secret, Size, Step, TaskError,
    TaskRequest,
};

/// The header in which each request names its worker process.
pub const PROCESS_HEADER: &str = "tapfleet-worker";

/// The problem code that says that a fence no longer holds its device.
pub const STALE_FENCE: &str = "stale_fence";
/// The problem code that says that a task takes no more steps, because it has ended or is being cancelled.
pub const TASK_STOPPING: &str = "task_stopping";
/// The problem code that says that an event is refused because its task is paused, or its action has expired.
pub const NOT_NOW: &str = "not_now";
/// The problem code that says that a live process holds the device.
pub const DEVICE_IN_USE: &str = "device_in_use";

/// The problem code that says that a claim must wait until the device has been wiped of another team's data.
pub const NEEDS_WIPE: &str = "needs_wipe";

/// The number of one lease. Fences only grow, across the whole fleet.
pub type Fence = i64;

/// What a driver knows about its device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceFacts {
    /// The same for every route to one device, and different for any other device anywhere. Empty if unknown.
    pub hardware_id: String,
    /// What a route that cannot learn `hardware_id` would give in its place. It is locked on the worker's host too.
    #[serde(skip)]
    pub other_id: Option<String>,
    pub platform: Platform,
    pub simulated: bool,
    pub displays: Vec<Display>,
    pub capabilities: Vec<Capability>,
    pub apps: Vec<String>,
    /// Whether `apps` may lack some that are installed.
    #[serde(default)]
    pub has_unlisted_apps: bool,
    #[serde(default)]
    pub labels: Labels,
    /// What the system has to grant, such as `screen_recording`, and whether it has.
    #[serde(default)]
    pub permissions: BTreeMap<String, bool>,
    /// Which way of reaching it is in use and why, where a route has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<String>,
    /// Whether its worker has a model of its own. The worker sets this, and not the driver.
    #[doc(hidden)]
    #[serde(default)]
    pub has_model: bool,
    /// Whether it can be rid of one team's apps and data, and so be shared.
    #[doc(hidden)]
    #[serde(default)]
    pub can_be_wiped: bool,
}

impl DeviceFacts {
    /// With nothing known yet, as of a device that has not answered.
    pub fn new(platform: Platform) -> Self {
        Self {
            hardware_id: String::new(),
            other_id: None,
            platform,
            simulated: false,
            displays: Vec::new(),
            capabilities: Vec::new(),
            apps: Vec::new(),
            has_unlisted_apps: false,
            labels: Labels::new(),
            permissions: BTreeMap::new(),
            connection: None,
            has_model: false,
            can_be_wiped: false,
        }
    }

    pub fn can(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }
}

/// Takes a device that runs nothing, and that is clean unless it has a fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attach {
    pub facts: DeviceFacts,
    pub labels: Labels,
    /// The process that last held the device's lock file, and is therefore known to be gone.
    pub replaces: Option<Uuid>,
    /// Why it gets no work until it is attached anew.
    pub fault: Option<String>,
}

/// A hint that a device has been given a task. Only a claim confirms it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub task: Uuid,
    pub fence: Fence,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    /// The leases of the loops that are alive.
    pub fences: Vec<Fence>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeartbeatReply {
    pub lease_ms: u64,
    /// Every lease that the process holds or has yet to claim. A fence that is missing here is lost.
    pub leases: Vec<LeaseState>,
    /// Any other device of the process has been taken from it, and must be attached anew.
    pub attached: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeaseState {
    pub device: String,
    pub job: Job,
    pub claimed: bool,
    /// The task has ended or is being cancelled.
    pub stop: bool,
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The seed to use if neither the task nor the device sets one.
    pub seed: i64,
}

/// How a wipe went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wipe {
    /// With the apps that are left.
    Done(Vec<String>),
    Failed,
}

/// Where a task's team stands against its limit on model spend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    #[default]
    Unlimited,
    Left,
    Spent,
}

/// Everything that a loop needs to run its task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub task: Uuid,
    pub device: String,
    pub request: TaskRequest,
    pub settings: DeviceSettings,
    pub seed: i64,
    pub lease_ms: u64,
    /// Steps that earlier runs of the task journalled.
    pub steps_taken: u32,
    /// The last things that an earlier attempt did, oldest first.
    pub earlier_steps: Vec<String>,
    pub output: Output,
    /// The digest of each upload that the task installs, by what its steps call it.
    pub apps: BTreeMap<String, String>,
    /// By earlier runs of the task, input and output together.
    pub tokens_used: u64,
    /// That of the request, as answers have amended it.
    pub policy: Policy,
    /// Its token may not answer questions, so its steps are no approval.
    pub is_agents: bool,
    /// Those that the task names and their scopes allow.
    pub secrets: BTreeMap<String, Secret>,
    pub secret_uses: BTreeMap<String, crate::privacy::SecretUse>,
    /// Absent if the worker's own are to be used.
    pub models: Option<Models<ModelSpec>>,
    /// The newest of its goal, if it wants one.
    pub recording: Option<Replayable>,
    pub budget: Budget,
    /// The store takes uploads by signed URL.
    pub signs_uploads: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replayable {
    pub id: Uuid,
    pub version: i32,
    pub course: Course,
}

/// The steps in one app that led to a goal. The API keeps it as experience.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lesson {
    pub app: String,
    pub goal: String,
    pub steps: Vec<String>,
}

impl Lesson {
    /// The most that one task leaves.
    pub const MOST: usize = 10;
    pub const APP_CHARS: usize = 200;
    pub const GOAL_CHARS: usize = 300;
    /// Of all of its steps together.
    pub const STEPS_CHARS: usize = 1_500;

    pub fn fits(&self) -> bool {
        let chars = |text: &String| text.chars().count();
        (1..=Self::APP_CHARS).contains(&chars(&self.app))
            && chars(&self.goal) <= Self::GOAL_CHARS
            && self.steps.iter().all(|step| !step.is_empty())
            && (1..=Self::STEPS_CHARS).contains(&self.steps.iter().map(chars).sum())
    }
}

/// Asks for the lessons of an app whose goals are most like this one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LessonSearch {
    pub app: String,
    pub goal: String,
}

/// A model and its helpers. The planner stands in for a helper that is not set, where it can.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Models<T> {
    pub planner: Option<T>,
    pub locator: Option<T>,
    pub summarizer: Option<T>,
    pub checker: Option<T>,
}

impl<T> Default for Models<T> {
    fn default() -> Self {
        Self {
            planner: None,
            locator: None,
            summarizer: None,
            checker: None,
        }
    }
}

impl<T> Models<T> {
    pub fn try_map<U, E>(self, convert: impl Fn(T) -> Result<U, E>) -> Result<Models<U>, E> {
        let each = |model: Option<T>| model.map(&convert).transpose();
        Ok(Models {
            planner: each(self.planner)?,
            locator: each(self.locator)?,
            summarizer: each(self.summarizer)?,
            checker: each(self.checker)?,
        })
    }
}

/// One journal entry. `seq` grows within a fence, so a resent entry is recognised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub seq: i64,
    pub body: EventBody,
}

/// An entry that its loop waits for, behind those that it did not wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Entry>,
    #[serde(flatten)]
    pub last: Entry,
}

impl Entries {
    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.earlier.iter().chain([&self.last])
    }
}

/// How a loop ended. Sending it says that the loop has stopped and, unless the device was lost, that it is clean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    Succeeded {
        summary: Option<String>,
        /// What it has learned.
        course: Option<Box<Course>>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        lessons: Vec<Lesson>,
    },
    Failed {
        error: TaskError,
    },
    /// The loop was told to stop.
    Stopped,
    /// A manual task was left idle.
    Abandoned,
    /// The device or the worker went away, so the task may deserve another run.
    Interrupted {
        cause: TaskError,
    },
}

/// The body of a release.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub outcome: Outcome,
    /// Why the device could not be left clean, which keeps it from further work.
    pub fault: Option<String>,
    /// The last of its journal.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
}

/// Why a loop stands still.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaited {
    Action,
    Resumption,
    Answer(Uuid),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Instruction {
    Act(Box<SentAction>),
    /// After a pause the answer is empty.
    GoOn(Box<Answer>),
    /// What was awaited did not come in time.
    GiveUp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentAction {
    pub id: Uuid,
    pub sender: String,
    /// The sender may not answer questions, so the action is no approval.
    pub is_agents: bool,
    pub step: Step,
}

/// What cannot wait for the next heartbeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    Stop {
        fence: Fence,
    },
    Pause {
        fence: Fence,
    },
    #[serde(rename = "look")]
    Inspection(Inspection),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// The replica that waits for the answer.
    pub replica: Uuid,
    pub id: Uuid,
    pub device: String,
    pub display: Option<u32>,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Screenshot(ScreenshotQuery),
    Elements(ElementQuery),
    Apps,
    /// The sizes that this screenshot would have, without the picture.
    Sizes(ScreenshotQuery),
    /// One of a run of screenshots. While the screen stays the same, its tree is not read again.
    Frame(ScreenshotQuery),
    Image(ImageSearch),
    Pointer,
    /// No look, but a person's word that no secret shows.
    Reveal,
}

impl Subject {
    /// The display that it names.
    pub fn display(&self) -> Option<u32> {
        match self {
            Self::Screenshot(query) | Self::Sizes(query) | Self::Frame(query) => query.display,
            Self::Elements(query) => query.display,
            Self::Image(search) => search.display,
            Self::Apps | Self::Pointer | Self::Reveal => None,
        }
    }
}

/// The first line of the answer to a look. The picture, or JSON, follows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InspectionReply {
    Screenshot(PictureSizes),
    Json,
    /// What was asked for cannot be had from this screen.
    Refused(String),
    /// The screen may show a secret, and its tree does not say where.
    Withheld,
    Failed(String),
}

/// How a picture relates to the screen that it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PictureSizes {
    pub image: Size,
    pub logical: Size,
    pub physical: Size,
}

impl PictureSizes {
    /// Device pixels for each pixel of the picture.
    pub fn scale(self) -> f64 {
        f64::from(self.physical.width) / f64::from(self.image.width.max(1))
    }
}
