//! Follows which phones an adb server sees, under names that are stable and unique across hosts.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use futures::{Stream, StreamExt, stream::FuturesUnordered};
use tokio::time::{sleep, timeout};

use super::{AdbServer, server::block, shell::Shell};
use crate::{DeviceUrl, Result, android::is_unique_serial};

/// Every phone is offline for a moment when it comes, and must not be listed by its address for that.
const SETTLING: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_secs(2);
/// Whoever ended the server may be starting another, so that gets a few tries before one is started here.
const TRIES_A_START: u64 = 5;

/// The routes to each phone, by its name: those that work if any does, USB first.
pub type Found = BTreeMap<String, Vec<DeviceUrl>>;

/// Whether each serial's phone is usable.
type Listing = BTreeMap<String, bool>;

impl AdbServer {
    /// The phones now, and again after each change. Without a server there are none.
    pub fn phones(&self) -> impl Stream<Item = Found> + Send + use<> {
        let server = self.clone();
        async_stream::stream! {
            let mut listings = Box::pin(server.listings());
            let (mut listing, mut lookups) = (Listing::new(), FuturesUnordered::new());
            let mut names: HashMap<String, String> = HashMap::new();
            loop {
                tokio::select! {
                    Some(next) = listings.next() => {
                        names.retain(|serial, _| next.contains_key(serial));
                        let changed = next.iter().filter(|(serial, usable)| listing.get(*serial) != Some(usable));
                        lookups.extend(changed.map(|(serial, usable)| server.look_up(serial.clone(), *usable)));
                        listing = next;
                    }
                    Some((serial, name, is_own)) = lookups.next() => {
                        if listing.contains_key(&serial) && (is_own || !names.contains_key(&serial)) {
                            names.insert(serial, name);
                        }
                    }
                }
                yield server.group(&listing, |serial| names.get(serial).cloned());
            }
        }
    }

    /// The phones now.
    pub async fn list(&self) -> Result<Found> {
        self.start().await;
        let listing = parse(&block(&mut self.request("host:devices").await?).await?);
        let lookups = listing
            .iter()
            .map(|(serial, usable)| self.look_up(serial.clone(), *usable));
        let names = futures::future::join_all(lookups).await;
        Ok(self.group(&listing, |serial| {
            Some(names.iter().find(|(own, ..)| own == serial)?.1.clone())
        }))
    }

    fn listings(&self) -> impl Stream<Item = Listing> + Send + use<> {
        let server = self.clone();
        async_stream::stream! {
            let (mut was_up, mut tries) = (true, 0);
            loop {
                if tries % TRIES_A_START == 0 {
                    server.start().await;
                }
                tries += 1;
                match server.request("host:track-devices").await {
                    Ok(mut stream) => {
                        (was_up, tries) = (true, 1);
                        while let Ok(text) = block(&mut stream).await {
                            yield parse(&text);
                        }
                    }
                    Err(error) if std::mem::take(&mut was_up) => tracing::info!("no phones can be found: {error}"),
                    Err(_) => {}
                }
                yield Listing::new();
                sleep(RECONNECT_PAUSE).await;
            }
        }
    }

    /// The serial, its name, and whether the phone itself gave that.
    fn look_up(
        &self,
        serial: String,
        is_usable: bool,
    ) -> impl Future<Output = (String, String, bool)> + use<> {
        let server = self.clone();
        async move {
            let own = match is_usable {
                _ if is_unique_serial(&serial) => Some(serial.clone()),
                true => server.own_serial(&serial).await,
                false => {
                    sleep(SETTLING).await;
                    None
                }
            };
            (
                serial.clone(),
                name(&server.identity(&serial, own.as_deref().unwrap_or_default())),
                own.is_some(),
            )
        }
    }

    /// What the phone that adb lists under `serial` calls itself.
    pub(crate) async fn own_serial(&self, serial: &str) -> Option<String> {
        let shell = Shell {
            server: self.clone(),
            serial: serial.to_owned(),
        };
        let [own] = timeout(Duration::from_secs(30), shell.each(["getprop ro.serialno"]))
            .await
            .ok()?
            .ok()?;
        Some(own)
    }

    /// The phone's own serial where that is unique, which is the same over USB and Wi-Fi. Otherwise, where it is.
    pub(crate) fn identity(&self, serial: &str, own_serial: &str) -> String {
        let unique = [own_serial, serial]
            .into_iter()
            .find(|serial| is_unique_serial(serial));
        unique.map_or_else(|| format!("{}-{serial}", self.place()), str::to_owned)
    }

    fn group(&self, listing: &Listing, name_of: impl Fn(&str) -> Option<String>) -> Found {
        let mut routes: Vec<(&String, bool)> = listing
            .iter()
            .map(|(serial, usable)| (serial, *usable))
            .collect();
        routes.sort_by_key(|(serial, usable)| (!usable, !is_unique_serial(serial)));
        let mut found = Found::new();
        for (serial, usable) in routes {
            if let Some(name) = name_of(serial).filter(|name| usable || !found.contains_key(name)) {
                found.entry(name).or_default().push(self.url_of(serial));
            }
        }
        found
    }
}

fn name(identity: &str) -> String {
    let plain = identity.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"._-:".contains(c),
        "-",
    );
    // The end tells phones apart.
    format!("android-{}", &plain[plain.len().saturating_sub(90)..])
}

fn parse(text: &str) -> Listing {
    let entries = text.lines().filter_map(|line| line.split_once('\t'));
    entries
        .map(|(serial, state)| (serial.to_owned(), state == "device"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_emulator_is_named_by_its_host_and_a_phone_by_itself() {
        let named = |host: &str, serial: &str, own: &str| {
            name(&host.parse::<AdbServer>().unwrap().identity(serial, own))
        };
        assert_eq!(
            named("lab-1", "emulator-5556", "EMULATOR34X1"),
            "android-lab-1-emulator-5556"
        );
        assert_eq!(
            named("lab-2", "emulator-5556", "EMULATOR34X1"),
            "android-lab-2-emulator-5556"
        );
        assert_eq!(
            named("lab-1", "R58M12ABCDE", ""),
            named("lab-2", "10.0.0.7:5555", "R58M12ABCDE")
        );
    }
}
