//! Changes a phone's settings for a task. Each is noted first, and read back where the phone tells it.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tapfleet_driver::{Change, DriverError, Mode};
use tapfleet_protocol::{Location, Orientation};

use super::{
    helper::clipboard::Clipboard, screen::size_in, shell::Shell, touch::ROTATION, undo::Undo,
};
use crate::{
    Result,
    android::{permissions, quoted},
    excerpt,
};

const MEDIA: [&str; 9] = [
    "jpg", "jpeg", "png", "gif", "webp", "heic", "mp4", "mov", "webm",
];
const MOCK_LOCATION: &str = "com.android.shell android:mock_location";
const NIGHT_MODE: &str = "cmd uimode night";
const AIRPLANE_MODE: &str = "settings get global airplane_mode_on";
const PROVIDERS: [&str; 3] = ["gps", "network", "fused"];

pub async fn is_on(shell: &Shell, mode: Mode) -> Result<bool> {
    let (command, [off, on]) = match mode {
        Mode::Dark => (NIGHT_MODE, ["Night mode: no", "Night mode: yes"]),
        Mode::Airplane => (AIRPLANE_MODE, ["0", "1"]),
    };
    match shell.each([command]).await? {
        [said] if said == on || said == off => Ok(said == on),
        [said] => Err(DriverError::Failed(format!(
            "the setting is neither on nor off: the phone says {:?}",
            excerpt(&said)
        ))),
    }
}

pub struct Changes<'a> {
    pub shell: &'a Shell,
    pub undo: &'a Undo,
    pub clipboard: &'a Clipboard,
    pub api_level: u32,
}

impl Changes<'_> {
    pub async fn make(&self, change: &Change) -> Result<()> {
        match change {
            Change::OpenNotifications => {
                self.undo.note("the shade", async { Ok("cmd statusbar collapse".to_owned()) }).await?;
                self.shell.inject("cmd statusbar expand-notifications").await
            }
            Change::Orientation(orientation) => self.turn(*orientation).await,
            Change::Clipboard(text) => self.clipboard.replace(text).await?.then_some(()).ok_or_else(|| {
                DriverError::Unsupported("only the helper can set the clipboard: `tapfleet doctor` says why it is not in use".into())
            }),
            Change::Location(location) => self.locate(*location).await,
            Change::DarkMode(is_on) => self.darken(*is_on).await,
            Change::AirplaneMode(is_on) => self.set_airplane_mode(*is_on).await,
            Change::Permission { app, permission, granted } => self.grant(app, permission, *granted).await,
            Change::File(file) => self.push(file).await,
            _ => Err(DriverError::unknown_input()),
        }
    }

    /// A screen that the sensor turns would not stay.
    async fn turn(&self, orientation: Orientation) -> Result<()> {
        let [sizes] = self.shell.each(["wm size"]).await?;
        let natural = size_in(&sizes)?;
        let [portrait, landscape] = if natural.width > natural.height {
            [1, 0]
        } else {
            [0, 1]
        };
        let turns = match orientation {
            Orientation::Portrait => portrait,
            Orientation::Landscape => landscape,
            Orientation::UpsideDown => portrait + 2,
            Orientation::LandscapeRight => landscape + 2,
        };
        let [automatic, chosen] = ROTATION;

        self.undo.note_settings("system", ROTATION).await?;
        let set =
            format!("settings put system {automatic} 0; settings put system {chosen} {turns}");
        self.set(
            &set,
            &format!("settings get system {chosen}"),
            &turns.to_string(),
        )
        .await
    }

    async fn darken(&self, is_on: bool) -> Result<()> {
        self.needs(29, "dark mode needs Android 10")?;
        let restoring = async {
            let [mode] = self.shell.each([NIGHT_MODE]).await?;
            Ok(format!(
                "cmd uimode night {}",
                quoted(mode.rsplit(' ').next().unwrap_or_default())
            ))
        };
        self.undo.note("dark mode", restoring).await?;

        let mode = if is_on { "yes" } else { "no" };
        self.set(&format!("cmd uimode night {mode}"), NIGHT_MODE, mode)
            .await
    }

    async fn set_airplane_mode(&self, is_on: bool) -> Result<()> {
        self.needs(30, "airplane mode needs Android 11")?;
        let command = |is_on: bool| {
            format!(
                "cmd connectivity airplane-mode {}",
                if is_on { "enable" } else { "disable" }
            )
        };
        self.undo
            .note("airplane mode", async {
                Ok(command(self.shell.each([AIRPLANE_MODE]).await? == ["1"]))
            })
            .await?;
        self.set(&command(is_on), AIRPLANE_MODE, &u8::from(is_on).to_string())
            .await
    }

    async fn locate(
        &self,
        Location {
            latitude,
            longitude,
        }: Location,
    ) -> Result<()> {
        self.needs(31, "a location needs Android 12")?;
        let for_each = |verb: &str, rest: &str| {
            PROVIDERS
                .map(|it| format!("cmd location providers {verb} {it}{rest}; "))
                .concat()
        };
        let restoring = async {
            let [state] = self
                .shell
                .each([&format!("appops get {MOCK_LOCATION}")])
                .await?;
            let mode = if state.contains("MOCK_LOCATION: allow") {
                "allow"
            } else {
                "default"
            };
            Ok(format!(
                "{}appops set {MOCK_LOCATION} {mode}",
                for_each("remove-test-provider", "")
            ))
        };
        self.undo.note("the location", restoring).await?;

        let commands = [
            format!("appops set {MOCK_LOCATION} allow; "),
            for_each("add-test-provider", ""),
            for_each("set-test-provider-enabled", " true"),
            for_each(
                "set-test-provider-location",
                &format!(" --location {latitude},{longitude} --accuracy 5"),
            ),
        ];
        self.shell.inject(&commands.concat()).await
    }

    async fn grant(&self, app: &str, name: &str, is_granted: bool) -> Result<()> {
        let held = async || {
            let [dump] = self
                .shell
                .each([&format!("dumpsys package {}", quoted(app))])
                .await?;
            permissions::named(name, app, permissions::in_dump(&dump))
        };
        let command = |permission: &str, is_granted: bool| {
            format!(
                "pm {} {} {}",
                if is_granted { "grant" } else { "revoke" },
                quoted(app),
                quoted(permission)
            )
        };
        for (permission, old) in held()
            .await?
            .into_iter()
            .filter(|(_, old)| *old != is_granted)
        {
            self.undo
                .note(&format!("{app} {permission}"), async {
                    Ok(command(&permission, old))
                })
                .await?;
            match self.shell.inject(&command(&permission, is_granted)).await {
                // Some are fixed by the system, or follow from others.
                Err(DriverError::Failed(_)) if name == "all" => {}
                sent => sent?,
            }
        }
        if name == "all" {
            return Ok(());
        }

        match held().await?.iter().find(|(_, now)| *now != is_granted) {
            Some((permission, _)) => Err(DriverError::Failed(format!(
                "the phone keeps {permission} as it was: a policy may fix it"
            ))),
            None => Ok(()),
        }
    }

    /// It goes into a folder of Tapfleet's own, so no file of the user's is replaced or removed.
    async fn push(&self, file: &Path) -> Result<()> {
        let is_media = file
            .extension()
            .is_some_and(|kind| MEDIA.iter().any(|media| kind.eq_ignore_ascii_case(media)));
        let folder = format!(
            "/sdcard/{}/Tapfleet",
            if is_media { "Pictures" } else { "Download" }
        );
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let path = format!("{folder}/{name}");
        // Pickers list only what the media store knows.
        let address = format!(
            "file://{folder}/{}",
            utf8_percent_encode(&name, NON_ALPHANUMERIC)
        );
        let scan =
            format!("am broadcast -a android.intent.action.MEDIA_SCANNER_SCAN_FILE -d {address}");

        let removing = format!(
            "rm -f {} {}; rmdir {folder}; {scan}",
            quoted(&path),
            quoted(&format!("{path}.partial"))
        );
        self.undo.note(&path, async { Ok(removing) }).await?;
        let unreadable = |error| DriverError::Failed(format!("{name} cannot be read: {error}"));
        let content = tokio::fs::File::open(file).await.map_err(unreadable)?;
        self.shell.run(&format!("mkdir -p {folder}")).await?;
        self.shell.write(&path, content).await?;
        self.shell.inject(&scan).await
    }

    async fn set(&self, command: &str, read: &str, wanted: &str) -> Result<()> {
        self.shell.inject(command).await?;
        match self.shell.each([read]).await? {
            [now] if now.ends_with(wanted) => Ok(()),
            [now] => Err(DriverError::Failed(format!(
                "the phone did not take the setting, and says {:?}",
                excerpt(&now)
            ))),
        }
    }

    fn needs(&self, api_level: u32, why: &str) -> Result<()> {
        if self.api_level >= api_level {
            Ok(())
        } else {
            Err(DriverError::Unsupported(why.to_owned()))
        }
    }
}
