//! Decides when a screen has come to rest after input.

use std::{sync::Arc, time::Duration};

use tapfleet_screen::Frame;
use tokio::time::Instant;

/// How long an application is given to show any reaction to input.
const REACTION: Duration = Duration::from_millis(500);
/// How long a screen that has reacted must stay the same.
const QUIET: Duration = Duration::from_millis(120);

pub struct Settling {
    before: Arc<Frame>,
    newest: Arc<Frame>,
    moved_at: Option<Instant>,
    rests_at: Instant,
    deadline: Instant,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Settled {
    pub changed: bool,
    /// False if the screen was still moving when the time was up.
    pub at_rest: bool,
}

impl Settling {
    pub fn new(before: Arc<Frame>, now: Instant, limit: Duration) -> Self {
        Self {
            newest: before.clone(),
            before,
            moved_at: None,
            rests_at: now + REACTION,
            deadline: now + limit,
        }
    }

    /// Takes a frame that was asked for at `asked` and has come `now`. Gives the verdict once there is one.
    pub fn see(&mut self, frame: Arc<Frame>, asked: Instant, now: Instant) -> Option<Settled> {
        if !frame.same_as(&self.newest) {
            self.newest = frame;
            self.moved_at = Some(now);
            self.rests_at = now + QUIET;
        }

        let rests = asked >= self.rests_at;
        (rests || now >= self.deadline).then(|| Settled {
            // A ripple or a glow at the end of a list comes and goes, and is no change.
            changed: !self.newest.same_as(&self.before),
            at_rest: rests || self.moved_at.is_none(),
        })
    }

    pub fn moved_at(&self) -> Option<Instant> {
        self.moved_at
    }
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::Size;

    use super::*;

    /// The screen has one of these shades each 100 ms, and was black before.
    fn verdict(shades: &[u8]) -> Option<(usize, bool, bool)> {
        let size = Size {
            width: 1,
            height: 1,
        };
        let frame = |shade: u8| Arc::new(Frame::from_bgrx(size, size, vec![shade; 4]).unwrap());
        let began = Instant::now();
        let mut settling = Settling::new(frame(0), began, Duration::from_millis(800));
        shades.iter().enumerate().find_map(|(index, shade)| {
            let at = began + Duration::from_millis(100) * index as u32;
            let Settled { changed, at_rest } = settling.see(frame(*shade), at, at)?;
            Some((index * 100, changed, at_rest))
        })
    }

    #[test]
    fn a_screen_settles_when_it_has_stayed_the_same_or_the_time_is_up() {
        for (shades, expected) in [
            (&[1, 1, 1, 1][..], (200, true, true)),
            (&[0, 0, 0, 0, 1, 1, 1], (600, true, true)),
            (&[0, 0, 0, 0, 0, 0, 1], (500, false, true)),
            (&[1, 0, 0, 0], (300, false, true)),
            (&[1, 2, 3, 4, 5, 6, 7, 8, 9], (800, true, false)),
        ] {
            assert_eq!(verdict(shades), Some(expected), "{shades:?}");
        }
    }
}
