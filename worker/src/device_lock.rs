//! An OS file lock on a device's identity, which stops a second process on this host from driving it.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, Read, Seek, Write},
    path::Path,
};

use anyhow::{Context, bail};
use sha2::{Digest, Sha256};
use uuid::Uuid;

pub struct DeviceLock {
    _file: File,
    /// The process that held the lock last. It cannot be driving the device any more.
    pub predecessor: Option<Uuid>,
}

impl DeviceLock {
    pub fn take(folder: &Path, hardware_id: &str, worker: Uuid) -> anyhow::Result<Self> {
        let path = folder.join(format!(
            "tapfleet-{}.lock",
            hex::encode(&Sha256::digest(hardware_id)[..12])
        ));
        let mut file = open(&path)
            .with_context(|| format!("the lock file {} cannot be opened", path.display()))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("it is bound already, by another worker or under another name: stop that one")
            }
            locked => locked.with_context(|| format!("{} cannot be locked", path.display()))?,
        }
        let mut last = [0; 16];
        let predecessor = file
            .read_exact(&mut last)
            .ok()
            .map(|()| Uuid::from_bytes(last));
        // Another user's file is read-only. It still locks; a successor then waits out one lease.
        drop(
            file.rewind()
                .and_then(|()| file.write_all(worker.as_bytes())),
        );
        Ok(Self {
            _file: file,
            predecessor,
        })
    }
}

/// The folder is shared with other users, so a link there is never written through.
fn open(path: &Path) -> io::Result<File> {
    let mut writing = OpenOptions::new();
    writing.read(true).write(true);
    match writing.clone().create_new(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !path.is_symlink() => {
            writing.open(path).or_else(|_| File::open(path))
        }
        created => created,
    }
}
