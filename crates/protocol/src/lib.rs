//! The wire types of Tapfleet and their validation. Nothing here does I/O.
//!
//! Doc comments on these types are the text of the OpenAPI document, so they address API users.

mod action;
mod action_facts;
mod action_words;
mod app;
mod audit;
mod batch;
mod comparison;
mod control;
mod decode;
mod device;
mod effort;
mod element;
mod event;
mod experience;
mod file;
mod flow;
mod geometry;
mod gesture;
pub mod grouped;
mod invalid;
mod keys;
mod limits;
mod link;
mod login;
mod loopback;
mod loose;
mod maestro;
mod maps;
mod model;
mod offset;
mod output_schema;
mod pattern;
mod phone;
mod plan;
mod platform;
mod policy;
pub mod privacy;
mod question;
mod quote;
mod recording;
mod reply;
mod report;
mod request;
pub mod schema;
mod script;
mod secret;
#[doc(hidden)]
pub mod spreadsheet;
mod stats;
mod target;
mod task;
mod team;
pub mod template;
mod token;
mod trends;
mod validate;
mod video;
mod wall;
mod webhook;
pub mod worker;

pub use action::{Action, ActionType, Button, Direction, Step};
pub use action_facts::{ActionClass, ActionFacts, Harm};
pub use app::{AppFile, AppList, Crash, CrashKind};
pub use audit::{AuditEntry, AuditQuery};
pub use batch::{
    Batch, BatchQuery, BatchReportFormat, BatchReportQuery, BatchRequest, BatchStatus,
    BatchWaitQuery, Counts, DeviceCounts, Firing, Schedule, ScheduleRequest,
};
pub use comparison::{Comparison, Relation};
pub use control::{
    ActionOutcome, ActionResult, FrameQuery, HOLDER_HEADER, ImageMatch, ImageSearch, LiveFrame,
    PointerPosition,
};
pub use decode::{Reading, decode, decode_as};
pub use device::{
    Capability, Device, DevicePatch, DeviceQuery, DeviceSettings, DeviceStatus, Display,
    ImageFormat, NewReservation, Reservation, ScreenshotQuery,
};
pub use element::{Details, Element, ElementFilter, ElementList, ElementQuery, Range, Widget};
pub use event::{
    Event, EventBody, EventQuery, Healing, Missing, ModelJob, NearMatch, Phase, Screenshots,
    StepIntent, StepResult, Timings, Verdict,
};
pub use experience::{Experience, ExperienceQuery};
pub use file::{UploadedFile, file_name};
pub use flow::{Flow, FlowQuery, NewFlow};
pub use geometry::{Point, Rect, Size};
pub use gesture::{Gesture, Humanize, Stroke, Waypoint};
pub use invalid::{Invalid, nearest};
pub use keys::{Chord, Key};
pub use limits::Limits;
pub use link::check_link;
pub use login::{Login, LoginMethods, LoginProof, PendingLogin};
pub use loopback::{is_loopback, is_plain_over_network};
pub use loose::{loose_name, parse_bool};
pub use maestro::{ElementTrait, MaestroFlows, Selector};
pub use maps::{Labels, LaunchArguments, Output, Variables};
pub use model::{
    AxisOrder, Coordinates, ModelSpec, ModelTest, ModelTestQuery, Profile, PromptSize, Provider,
    StoredModel, Syntax,
};
pub use offset::Offset;
pub use phone::{Location, Orientation};
pub use plan::{CheckedPart, PartOutcome, Plan, Subgoal};
pub use platform::Platform;
pub use policy::{
    AskPolicy, ConfirmPlan, IrreversiblePolicy, PermissionPolicy, Policy, QuestionKind, Stance,
    TermsPolicy,
};
pub use question::{Answer, Question};
pub use quote::quoted;
pub use recording::{Check, Course, NewRecording, RecordedStep, Recording, RecordingQuery, Replay};
pub use reply::{Artifact, NumberedPageQuery, Page, PageQuery, Problem};
pub use report::{Report, ReportFormat, ReportQuery, ReportStep};
pub use request::{TaskFile, TaskRequest};
pub use secret::{NewSecret, Secret, SecretInfo, SecretScope};
pub use stats::{Stats, StatsBucket, StatsQuery};
pub use target::{Match, Target};
pub use task::{
    ErrorCode, Task, TaskError, TaskQuery, TaskStatus, TaskSummary, Until, Usage, WaitQuery,
};
pub use team::{DEFAULT_TEAM, NewTeam, Team, TeamLimits, TeamPageQuery, TeamPatch, TeamUsage};
pub use token::{CreatedToken, NewToken, Role, SignInLink, Token};
pub use trends::{Cause, Trend, TrendDay, TrendQuery, Trends};
pub use validate::{check_labels, check_name};
pub use video::{Chapter, KeepVideo, Video, VideoStatus};
pub use wall::{WallChange, WallDevice, WallQuery, WallScreen};
pub use webhook::{
    Delivery, DeliveryAttempt, DeliveryStatus, NewWebhook, Webhook, WebhookEvent, WebhookRotation,
    WebhookSecret,
};

/// The name that a unit variant has on the wire, such as `double_tap`.
pub fn wire_name(variant: &impl serde::Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}

/// The unit variant that has this name on the wire.
pub fn from_wire_name<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(name.into())
}
