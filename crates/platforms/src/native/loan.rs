//! Borrows the clipboard to paste text, and gives it back, even after the borrower was killed.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tapfleet_driver::DriverError;

use super::{Clip, Clipboard};
use crate::Result;

pub struct Lender {
    pub clipboard: Box<dyn Clipboard>,
    pub backup: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Loan {
    lent: Clip,
    before: Clip,
}

impl Lender {
    pub fn lend(&mut self, text: String) -> Result<()> {
        self.restore()?;
        let loan = Loan {
            lent: Clip::Text(text),
            before: self.clipboard.read()?,
        };
        self.record(&loan).map_err(|error| self.unusable(&error))?;
        self.clipboard.write(&loan.lent)
    }

    /// Puts back what the clipboard held, unless something else has been copied since.
    pub fn restore(&mut self) -> Result<()> {
        let recorded = match std::fs::read(&self.backup) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(|error| self.unusable(&error))?,
        };
        if let Ok(Loan { lent, before }) = serde_json::from_slice(&recorded)
            && self.clipboard.read()? == lent
        {
            self.clipboard.write(&before)?;
        }
        std::fs::remove_file(&self.backup).map_err(|error| self.unusable(&error))
    }

    /// A temporary file is its user's alone, and gets its name only once it is whole.
    fn record(&self, loan: &Loan) -> io::Result<()> {
        let mut file =
            tempfile::NamedTempFile::new_in(self.backup.parent().unwrap_or(Path::new(".")))?;
        file.write_all(&serde_json::to_vec(loan)?)?;
        file.persist(&self.backup)?;
        Ok(())
    }

    fn unusable(&self, error: &io::Error) -> DriverError {
        DriverError::Failed(format!(
            "the clipboard's backup {} cannot be used: {error}",
            self.backup.display()
        ))
    }
}
