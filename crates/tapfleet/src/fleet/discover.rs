//! Which of the phones that adb sees a workstation's fleet takes.

use tapfleet_worker::Discovery;

#[derive(Clone, Copy, clap::Args)]
pub struct Discover {
    /// Let tasks use every phone that adb sees, and not only emulators
    #[arg(long, conflicts_with = "no_discover")]
    discover: bool,
    /// Leave adb and its emulators alone
    #[arg(long)]
    no_discover: bool,
}

impl Default for Discover {
    /// For a fleet that binds only what it is given.
    fn default() -> Self {
        Self {
            discover: false,
            no_discover: true,
        }
    }
}

impl Discover {
    pub fn narrow(self, discovery: Discovery) -> Option<Discovery> {
        (!self.no_discover).then_some(Discovery {
            emulators_only: !self.discover,
            ..discovery
        })
    }

    pub fn in_words(self) -> Option<&'static str> {
        let emulators = "Android emulators (--discover adds the phones that are plugged in)";
        (!self.no_discover).then_some(if self.discover {
            "every phone that adb sees"
        } else {
            emulators
        })
    }
}
