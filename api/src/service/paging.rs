//! Cuts lists into pages.

use tapfleet_protocol::Page;

/// The size of a page.
#[derive(Clone, Copy)]
pub struct Limit(usize);

impl Limit {
    pub fn new(asked: Option<u32>) -> Self {
        Self(asked.unwrap_or(100) as usize)
    }

    /// One more than a page, which tells whether another follows.
    pub fn rows(self) -> i64 {
        self.0 as i64 + 1
    }

    pub fn page<T>(self, mut items: Vec<T>, cursor: impl Fn(&T) -> String) -> Page<T> {
        let has_more = items.len() > self.0;
        items.truncate(self.0);
        Page {
            next_cursor: items.last().filter(|_| has_more).map(cursor),
            items,
        }
    }
}
