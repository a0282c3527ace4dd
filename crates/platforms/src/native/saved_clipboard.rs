//! Saves the clipboard while text is pasted, and restores it, even after the worker that saved it was killed.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tapfleet_driver::DriverError;

use super::{Clip, Clipboard};
use crate::Result;

pub struct SavedClipboard {
    pub clipboard: Box<dyn Clipboard>,
    pub file: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Backup {
    #[serde(rename = "lent")]
    offered: Clip,
    before: Clip,
}

impl SavedClipboard {
    pub fn offer(&mut self, text: String) -> Result<()> {
        self.restore()?;
        let backup = Backup {
            offered: Clip::Text(text),
            before: self.clipboard.read()?,
        };
        self.record(&backup)
            .map_err(|error| self.unusable(&error))?;
        self.clipboard.write(&backup.offered)
    }

    /// Puts back what the clipboard held, unless something else has been copied since.
    pub fn restore(&mut self) -> Result<()> {
        let recorded = match std::fs::read(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(|error| self.unusable(&error))?,
        };
        if let Ok(Backup { offered, before }) = serde_json::from_slice(&recorded)
            && self.clipboard.read()? == offered
        {
            self.clipboard.write(&before)?;
        }
        std::fs::remove_file(&self.file).map_err(|error| self.unusable(&error))
    }

    /// A temporary file is its user's alone, and gets its name only once it is whole.
    fn record(&self, backup: &Backup) -> io::Result<()> {
        let mut file =
            tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(Path::new(".")))?;
        file.write_all(&serde_json::to_vec(backup)?)?;
        file.persist(&self.file)?;
        Ok(())
    }

    fn unusable(&self, error: &io::Error) -> DriverError {
        DriverError::Failed(format!(
            "the clipboard's backup {} cannot be used: {error}",
            self.file.display()
        ))
    }
}
