//! What is kept from one look to the next for those who watch a device from outside.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tapfleet_screen::{Observation, Tree};
use uuid::Uuid;

const MOST_LISTS: usize = 8;

#[derive(Default)]
pub struct LiveView(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    screen: Option<(u32, Observation)>,
    lists: VecDeque<(Uuid, Arc<Tree>)>,
}

impl LiveView {
    pub fn last_seen(&self, display: u32) -> Option<Observation> {
        self.kept()
            .screen
            .clone()
            .filter(|(seen_on, _)| *seen_on == display)
            .map(|(_, seen)| seen)
    }

    /// A screen whose tree failed is looked at afresh.
    pub fn see(&self, display: u32, seen: &Observation) {
        self.kept().screen = seen.tree.is_ok().then(|| (display, seen.clone()));
    }

    pub fn forget_screen(&self) {
        self.kept().screen = None;
    }

    pub fn list(&self, tree: Arc<Tree>) -> Uuid {
        let lists = &mut self.kept().lists;
        let same = lists
            .iter()
            .position(|(_, listed)| *listed == tree)
            .and_then(|place| lists.remove(place));
        let id = same.map_or_else(Uuid::now_v7, |(id, _)| id);
        lists.push_front((id, tree));
        lists.truncate(MOST_LISTS);
        id
    }

    pub fn listed(&self, id: Uuid) -> Option<Arc<Tree>> {
        self.kept()
            .lists
            .iter()
            .find(|(listed, _)| *listed == id)
            .map(|(_, tree)| tree.clone())
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
