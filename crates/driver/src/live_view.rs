//! What is kept from one look to the next for those who watch a device from outside.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tapfleet_screen::{Observation, Tree};
use tokio::time::{Instant, sleep_until};
use uuid::Uuid;

use crate::DriverError;

const MOST_LISTS: usize = 8;
/// An application that is asked for its tree without a pause has no time to draw.
const TREE_REST: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct LiveView {
    kept: Mutex<Kept>,
    /// It is held while a tree is read.
    last_read: tokio::sync::Mutex<Option<Read>>,
}

struct Read {
    display: u32,
    began: Instant,
    ended: Instant,
    tree: Result<Arc<Tree>, DriverError>,
}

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

    /// A tree whose reading begins after this call. The looks that wait at the same time share it.
    pub async fn next_tree(
        &self,
        display: u32,
        read: impl Future<Output = Result<Arc<Tree>, DriverError>>,
    ) -> Result<Arc<Tree>, DriverError> {
        let asked = Instant::now();
        let mut last_read = self.last_read.lock().await;
        match &*last_read {
            Some(last) if last.display == display && last.began > asked => {
                return last.tree.clone();
            }
            Some(last) => sleep_until(last.ended + TREE_REST).await,
            None => {}
        }

        let (began, tree) = (Instant::now(), read.await);
        *last_read = Some(Read {
            display,
            began,
            ended: Instant::now(),
            tree: tree.clone(),
        });
        tree
    }

    pub fn forget_screen(&self) {
        self.kept().screen = None;
    }

    pub fn forget_lists(&self) {
        self.kept().lists.clear();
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
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn looks_share_a_tree_but_never_one_that_was_begun_before_them() {
        let (view, reads) = (LiveView::default(), Cell::new(0));
        let look = async || {
            let read = async {
                reads.set(reads.get() + 1);
                yield_now().await;
                Ok(Arc::default())
            };
            view.next_tree(0, read).await.unwrap()
        };
        let (first, second, third) = tokio::join!(biased; look(), look(), look());
        assert!(!Arc::ptr_eq(&first, &second) && Arc::ptr_eq(&second, &third));
        assert_eq!(reads.get(), 2);
    }
}
