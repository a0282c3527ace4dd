//! Where a step's text would go, as far as the screen says.

use std::{sync::Arc, time::Duration};

use tapfleet_protocol::{Action, Element, Target};
use tapfleet_screen::{Purpose, Tree};

use super::obstacle::is_behind_keyboard;
use crate::{
    context::Context,
    fault::{Fault, unless_step_fails},
    planned::Planned,
};

#[derive(Default)]
pub struct Typing {
    pub tree: Option<Arc<Tree>>,
    pub field: Option<Element>,
    pub is_password: Option<bool>,
    /// Its target is under the keyboard, and has yet to be scrolled out.
    pub is_out_of_sight: bool,
    /// Its target was waited for, and did not show.
    pub has_missed: bool,
}

impl Typing {
    pub async fn of(
        cx: &mut Context<'_>,
        planned: &Planned,
        patience: Duration,
    ) -> Result<Self, Fault> {
        let Some((_, target)) = planned.step.action.entry() else {
            return Ok(Self::default());
        };
        match target {
            Some(target) if !target.is_visual() && target.point().is_none() => {
                Self::of_named(cx, planned, target, patience).await
            }
            Some(target) => {
                let is_there = |field: &Element| {
                    target
                        .point()
                        .is_some_and(|point| field.bounds.contains(point))
                };
                Self::of_field_that(cx, is_there).await
            }
            None => Self::of_focus(cx).await,
        }
    }

    async fn of_named(
        cx: &mut Context<'_>,
        planned: &Planned,
        target: &Target,
        patience: Duration,
    ) -> Result<Self, Fault> {
        let conventions = cx.conventions;
        let find = |tree: &Tree| {
            if is_behind_keyboard(&conventions, tree, target) {
                return Ok(None);
            }
            let target = planned.renumbered(target, tree)?;
            Ok(Some(match planned.step.action {
                Action::Set { .. } => tree.field(&target)?.element.clone(),
                _ => tree.find(&target, Purpose::Typing)?.clone(),
            }))
        };
        let found = unless_step_fails(cx.screen.watch_for(target, patience, find).await)?;

        Ok(Self {
            has_missed: found.is_none(),
            is_out_of_sight: matches!(found, Some(None)),
            ..Self::new(
                cx.screen.last_tree(),
                found.flatten().filter(|element| element.editable),
            )
        })
    }

    async fn of_focus(cx: &mut Context<'_>) -> Result<Self, Fault> {
        let typing = Self::of_field_that(cx, |field| field.focused).await?;
        if typing.field.is_some() || cx.conventions.marks_focus {
            return Ok(typing);
        }

        let is_password =
            unless_step_fails(cx.env.device.is_in_password().await.map_err(Fault::from))?.flatten();
        let alike: Vec<&Element> = fields(typing.tree.as_deref())
            .filter(|it| Some(it.password) == is_password)
            .collect();
        let field = if let [only] = alike[..] {
            Some(only.clone())
        } else {
            None
        };
        Ok(Self {
            field,
            is_password,
            ..typing
        })
    }

    async fn of_field_that(
        cx: &mut Context<'_>,
        is_it: impl Fn(&Element) -> bool,
    ) -> Result<Self, Fault> {
        let tree = unless_step_fails(cx.screen.observe().await)?.and_then(|seen| seen.tree.ok());
        let field = fields(tree.as_deref())
            .filter(|field| is_it(field))
            .last()
            .cloned();
        Ok(Self::new(tree, field))
    }

    fn new(tree: Option<Arc<Tree>>, field: Option<Element>) -> Self {
        Self {
            is_password: field.as_ref().map(|field| field.password),
            tree,
            field,
            ..Self::default()
        }
    }
}

fn fields(tree: Option<&Tree>) -> impl Iterator<Item = &Element> {
    tree.into_iter()
        .flat_map(Tree::visible)
        .filter(|element| element.editable)
}
