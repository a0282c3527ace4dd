//! Scrolls until a target can be touched.

use tapfleet_protocol::{Direction, StepResult, Target};
use tapfleet_screen::{Cover, Purpose, Tree};

use super::{Resolved, obstacle::toward_middle};
use crate::{
    fault::Fault,
    planner::{Author, Planned},
    stage::Stage,
};

/// A bound for content that never ends, such as a feed.
const MOST_SCROLLS: u32 = 100;
const MOST_NUDGES: u32 = 4;

/// A `scroll_to`.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub target: &'a Target,
    pub direction: Direction,
    pub amount: Option<u32>,
    pub within: Option<&'a Target>,
}

enum View {
    Full,
    /// At an edge, with only a sliver showing or under a cover. A scroll this way brings more of it out.
    Partial(Direction, Option<Cover>),
    Missing(String),
}

impl Stage<'_> {
    /// The first scroll, if any is needed.
    pub(super) async fn begin_search(
        &mut self,
        planned: &Planned,
        search: Search<'_>,
    ) -> Result<Resolved, Fault> {
        let view = self.view(planned, search).await?;
        match (&view, self.keyboard_before_scrolling(planned)) {
            (View::Full, _) => Ok(Resolved::default()),
            (_, Some(obstacle)) => Ok(Resolved {
                obstacle: Some(obstacle),
                ..Resolved::default()
            }),
            (View::Partial(way, _), None) => {
                self.scrolling(planned, *way, Some(1), search.within).await
            }
            (View::Missing(_), None) => {
                self.scrolling(planned, search.direction, search.amount, search.within)
                    .await
            }
        }
    }

    pub(super) async fn scroll_to(
        &mut self,
        planned: &Planned,
        search: Search<'_>,
        first: Resolved,
        result: &mut StepResult,
    ) -> Result<(), Fault> {
        let (mut inputs, mut nudges) = (first.inputs, 0);
        for _ in 0..MOST_SCROLLS {
            let moved = self.scroll(&inputs, result).await?;
            match self.view(planned, search).await? {
                View::Partial(way, _) if moved && nudges < MOST_NUDGES => {
                    nudges += 1;
                    // The container may have moved, and the scrolls so far do as well for the way that they went.
                    match self.scrolling(planned, way, Some(1), search.within).await {
                        Ok(nudge) if !nudge.inputs.is_empty() => inputs = nudge.inputs,
                        Ok(_) | Err(Fault::Step(_)) => {}
                        Err(fault) => return Err(fault),
                    }
                }
                View::Full | View::Partial(_, None) => return Ok(()),
                View::Partial(_, Some(cover)) => {
                    return Err(Fault::step(format!(
                        "{} does not scroll out from under {cover}",
                        search.target
                    )));
                }
                View::Missing(miss) if !moved => {
                    return Err(Fault::step(format!("the content ended, and {miss}")));
                }
                View::Missing(_) => {}
            }
        }
        Err(Fault::step(format!(
            "{} did not show in {MOST_SCROLLS} scrolls",
            search.target
        )))
    }

    async fn view(
        &mut self,
        planned: &Planned,
        Search {
            target, direction, ..
        }: Search<'_>,
    ) -> Result<View, Fault> {
        // A model has not seen the label yet, so some of its words will do. It looks before it presses anything.
        let purpose = if matches!(planned.author, Author::Model | Author::Replay) {
            Purpose::Absence
        } else {
            Purpose::Look
        };
        if let Err(miss) = self.look_for(target, purpose).await? {
            return Ok(View::Missing(miss));
        }
        let tree = self
            .observer
            .last_seen()
            .and_then(|seen| seen.tree.ok())
            .filter(|_| !target.is_visual());
        let at_edge = |tree: &Tree| {
            let element = tree.find(target, purpose).ok()?;
            Some((element.clone(), toward_middle(tree, element, direction)?))
        };
        let Some(((element, way), tree)) = tree.as_deref().and_then(at_edge).zip(tree.as_deref())
        else {
            return Ok(View::Full);
        };
        let cover = match tree.free_part(&element) {
            Ok(part) if tree.is_in_page(&element) => {
                self.cover_at(&element, tree, part.center()).await?
            }
            free => free.err(),
        };
        Ok(if cover.is_none() && tree.is_in_full_view(&element) {
            View::Full
        } else {
            View::Partial(way, cover)
        })
    }
}
