//! Whether what a replay's final check found is this run's doing, or was left by an earlier one.

use std::sync::Arc;

use tapfleet_protocol::{Check, Target};
use tapfleet_screen::Tree;

use super::recorded_screen;
use crate::{
    context::Context,
    fault::Fault,
    screen_change::{has_gained, has_lost},
};

#[derive(Default)]
pub struct Freshness {
    /// The trees that input has been sent on.
    earlier: Vec<Arc<Tree>>,
    /// Whether the pictures of the final check showed before the last input.
    had_final_pictures: bool,
    /// Whether the newest input step was skipped, since its switch was set already.
    was_set: bool,
}

impl Freshness {
    /// Keeps what shows before input, for the final check to compare with.
    pub async fn before_input(&mut self, cx: &mut Context<'_>, end: &Check) -> Result<(), Fault> {
        self.earlier.extend(cx.screen.last_tree());
        self.was_set = false;
        self.had_final_pictures = true;
        for picture in end.shows.iter().filter(|sign| sign.is_visual()) {
            self.had_final_pictures &= recorded_screen::shows(cx, picture).await?;
        }
        Ok(())
    }

    pub fn note_switch_was_set(&mut self) {
        self.was_set = true;
    }

    /// A switch that is set is as good whoever set it. Any other result must have come during this run.
    pub async fn is_result_new(&self, cx: &mut Context<'_>, end: &Check) -> Result<bool, Fault> {
        if self.was_set || end.shows.iter().any(Target::is_visual) {
            return Ok(self.was_set || !self.had_final_pictures);
        }

        let filled_in = end
            .shows
            .iter()
            .filter_map(|sign| cx.values.target(sign).ok());
        let read = cx
            .values
            .output()
            .values()
            .filter_map(|value| value.as_str())
            .map(Target::text);
        let signs: Vec<Target> = filled_in.chain(read).collect();
        let earlier: Vec<&Tree> = self.earlier.iter().map(Arc::as_ref).collect();
        // That no dialog shows is in every check, and is no result.
        let lacking: Vec<Target> = (end.lacks.iter())
            .filter(|sign| sign.text.is_some())
            .filter_map(|sign| cx.values.target(sign).ok())
            .collect();
        Ok(cx.screen.observe().await?.tree.is_ok_and(|now| {
            has_gained(&signs, &now, &earlier)
                || lacking.iter().any(|sign| has_lost(sign, &now, &earlier))
        }))
    }
}
