//! Walks an application's accessible objects. Calls are pipelined, and what is hidden is not entered.

use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering},
};

use futures::{FutureExt, future::BoxFuture, future::try_join_all};
use tapfleet_screen::Node;

use super::{
    bus::{Bus, Hung, Object},
    describe::describe,
    grid,
    mapping::Mapping,
    mend,
    states::{State, States},
};
use crate::{
    desktop::{MOST_DEPTH, MOST_ELEMENTS},
    lock,
};

const MOST_CHILDREN: usize = 2_000;

#[derive(Clone)]
pub struct Found {
    pub object: Object,
    pub states: States,
    pub mapping: Mapping,
}

pub struct Walk<'a> {
    bus: &'a Bus,
    visited: AtomicUsize,
    /// Until a tree numbers them, the elements have their places in this list as their numbers.
    found: Mutex<Vec<Found>>,
}

impl<'a> Walk<'a> {
    pub fn new(bus: &'a Bus) -> Self {
        Self {
            bus,
            visited: AtomicUsize::new(0),
            found: Mutex::default(),
        }
    }

    pub fn found(&self) -> Vec<Found> {
        std::mem::take(&mut lock(&self.found))
    }

    pub async fn windows_of(&self, application: &Object) -> Result<Vec<Node>, Hung> {
        let (name, mut windows) = futures::try_join!(
            self.bus.name(application),
            self.children(application, States::default(), 0)
        )?;
        if mend::is_browser(&name) {
            windows.iter_mut().for_each(mend::mark_browsers_own);
        }
        Ok(windows)
    }

    fn children<'b>(
        &'b self,
        parent: &'b Object,
        states: States,
        depth: usize,
    ) -> BoxFuture<'b, Result<Vec<Node>, Hung>> {
        async move {
            let children = match states.has(State::ManagesDescendants) {
                true => grid::children_in_view(self.bus, parent).await?,
                false => self.bus.children(parent).await?,
            };
            let nodes = children
                .iter()
                .take(MOST_CHILDREN)
                .map(|child| self.node(child, depth));
            Ok(try_join_all(nodes).await?.into_iter().flatten().collect())
        }
        .boxed()
    }

    async fn node(&self, object: &Object, depth: usize) -> Result<Option<Node>, Hung> {
        if depth > MOST_DEPTH || self.visited.fetch_add(1, Ordering::Relaxed) > MOST_ELEMENTS {
            return Ok(None);
        }
        let states = self.bus.states(object).await?;
        if !states.has(State::Showing) {
            return Ok(None);
        }

        let (accessible, children) = futures::try_join!(
            describe(self.bus, object, states),
            self.children(object, states, depth + 1)
        )?;
        let is_web = accessible.is_web;
        let mut node = Node {
            element: accessible.into_element(),
            children,
        };
        if is_web && mend::overflows(&node) && self.scrolls(object).await? {
            mend::clip_content(&mut node);
        }
        match node.element.role.as_str() {
            "combobox" => mend::drop_closed_list(&mut node, states),
            "dateeditor" => mend::mark_date_parts(&mut node),
            "table" => mend::name_columns(&mut node, &grid::columns(self.bus, object).await?),
            _ => {}
        }

        let mut found = lock(&self.found);
        node.element.number = found.len() as u32;
        found.push(Found {
            object: object.clone(),
            states,
            mapping: Mapping::NONE,
        });
        Ok(Some(node))
    }

    /// Chromium has no role for a box that scrolls, and gives it actions to scroll with.
    async fn scrolls(&self, object: &Object) -> Result<bool, Hung> {
        let actions = self.bus.action_names(object).await?;
        Ok(actions.iter().any(|name| name == "scrollDown"))
    }
}
