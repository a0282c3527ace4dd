//! Tasks differ only in their planner, which answers "what next?".

mod freshness;
mod goal_step;
mod healing;
mod interface;
mod manual;
mod model;
mod recorded_screen;
mod replay;
mod script;
mod walker;

pub use healing::Healer;
pub use interface::{Next, Planner};
pub use manual::{ManualPlanner, from_caller};
pub use model::ModelPlanner;
pub use replay::ReplayPlanner;
pub use script::ScriptPlanner;
