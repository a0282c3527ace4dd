//! Every statement that changes a task's status. Each is guarded by the status that it leaves, and
//! is committed together with its event.
//!
//! | From | To | By |
//! |---|---|---|
//! | | queued | [`create`], [`create_in_batch`] |
//! | queued | running | [`start`] |
//! | running | paused | [`pause`] |
//! | paused | running | [`resume`], [`expire_pause`] |
//! | running | waiting | [`ask`] |
//! | waiting | running | [`answer`], [`expire_question`] |
//! | any that has not ended | queued, failed or cancelled | [`interrupt`] |
//! | any that has not ended | queued or failed | [`fail_or_retry`] |
//! | any that has not ended | succeeded, failed or cancelled | [`end`], [`end_all`], [`cancel`] |
//! | queued, of one batch | failed or cancelled | [`end_unplaced`] |
//! | all that have not ended | failed | [`fail_all`] |
//!
//! A queued task's place in the queue, its `queue_state`, is no status. `dispatch` moves that.

mod ending;
mod locked_task;
mod starting;
mod waiting;

pub use ending::{
    Ending, cancel, end, end_all, end_unplaced, fail_all, fail_or_retry, interrupt, shorten,
};
pub use locked_task::{LockedTask, Running, free_devices, lock_running};
pub use starting::{NewTask, Start, create, create_in_batch, restart_clocks, start, title};
pub use waiting::{answer, ask, expire_pause, expire_question, pause, resume};
