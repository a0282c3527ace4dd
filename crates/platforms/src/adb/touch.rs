//! Plays gestures, and lifts a finger that one left down.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use tapfleet_protocol::Gesture;

use super::{
    gestures::{Injector, Playing},
    settings::SavedSettings,
    shell::{SCRATCH, Shell},
};
use crate::Result;

pub struct Touchscreen {
    shell: Shell,
    injector: Injector,
    settings: Arc<SavedSettings>,
    /// Starts true, since a killed worker may have left it so.
    is_finger_down: AtomicBool,
}

impl Touchscreen {
    pub fn new(shell: &Shell, injector: Injector, settings: Arc<SavedSettings>) -> Self {
        Self {
            shell: shell.clone(),
            injector,
            settings,
            is_finger_down: AtomicBool::new(true),
        }
    }

    pub async fn play(&self, gesture: &Gesture) -> Result<()> {
        self.is_finger_down.store(true, Ordering::Relaxed);
        match self.injector.playing(gesture) {
            Playing::Commands(line) => self.shell.inject(&line).await?,
            Playing::Script(script) => self.play_script(&script).await?,
        }
        self.is_finger_down.store(false, Ordering::Relaxed);
        Ok(())
    }

    pub async fn lift(&self) -> Result<()> {
        if !self.is_finger_down.load(Ordering::Relaxed) {
            return Ok(());
        }

        match self.injector.lifting() {
            Playing::Commands(line) => {
                self.shell.run(&line).await?;
            }
            Playing::Script(script) => {
                // The script saves the rotation anew, and would overwrite what a broken gesture had saved.
                let restored = self.settings.restore_all().await;
                let played = self.play_script(&script).await;
                restored.and(played)?;
            }
        }
        self.is_finger_down.store(false, Ordering::Relaxed);
        Ok(())
    }

    /// `monkey` unlocks the rotation when it ends, so that is put back.
    async fn play_script(&self, script: &str) -> Result<()> {
        let upload = format!(
            "{}; cat > {SCRATCH}-monkey",
            self.settings.saving_rotation()
        );
        self.shell.feed(&upload, script.as_bytes()).await?;

        let played = self
            .shell
            .inject(&format!("monkey -f {SCRATCH}-monkey 1"))
            .await;
        self.settings.restore_rotation().await.and(played)
    }
}
