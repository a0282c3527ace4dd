//! Follows which phones an adb server sees, under names that are stable and unique across hosts.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use futures::{Stream, StreamExt, stream::FuturesUnordered};
use tapfleet_driver::DriverError;
use tokio::time::sleep;

use crate::{
    DeviceUrl, Result,
    adb::{AdbServer, block, own_serial},
    android::is_unique_serial,
    device_url::Route,
};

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

    /// Connects the server to a phone on the network, and gives its URL. Only the answer's words tell of a failure.
    pub async fn connect(&self, address: &str) -> Result<DeviceUrl> {
        let answer = block(&mut self.request(&format!("host:connect:{address}")).await?).await?;
        if !answer.contains("connected to") {
            return Err(DriverError::Lost(format!("adb says: {answer}")));
        }
        Ok(self.url_of(address))
    }

    fn url_of(&self, serial: &str) -> DeviceUrl {
        DeviceUrl(Route::Adb {
            server: self.clone(),
            serial: serial.to_owned(),
        })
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
                true => own_serial(&server, &serial).await,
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
