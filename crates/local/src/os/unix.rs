//! Modes, process groups and signals.

use std::{
    fs::{DirBuilder, File, OpenOptions},
    io,
    os::{
        fd::AsRawFd,
        unix::fs::{DirBuilderExt, OpenOptionsExt, chown},
    },
    path::{Path, PathBuf},
};

pub use rustix::process::Signal;
use rustix::{
    io::{FdFlags, fcntl_setfd},
    process::{Pid, Resource, Rlimit, geteuid, getrlimit, kill_process_group, setrlimit},
};
use tokio::process::Command;

const NOBODY: u32 = 65_534;

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)
}

pub fn bare_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear();
    command
}

pub fn lead_own_group(command: &mut Command) {
    command.process_group(0);
}

/// Says whether there was such a group.
pub fn signal_group(leader: u32, signal: Signal) -> bool {
    // Group 1 would be every process.
    let group = i32::try_from(leader)
        .ok()
        .filter(|id| *id > 1)
        .and_then(Pid::from_raw);
    group.is_some_and(|group| kill_process_group(group, signal).is_ok())
}

/// Makes [`is_held`] true for as long as any process has this opening of the file.
pub fn hold(file: &File) -> io::Result<()> {
    Ok(file.try_lock()?)
}

pub fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_err())
}

/// A folder given to `nobody`, for a program that refuses to run as root. It is handed over open, since `nobody` may
/// not pass through the folders above it.
pub struct Handover(File);

impl Handover {
    pub fn if_root(folder: &Path) -> io::Result<Option<Self>> {
        if !(geteuid().is_root() && cfg!(target_os = "linux")) {
            return Ok(None);
        }
        let handover = Self(File::open(folder)?);
        handover.give(folder)?;
        fcntl_setfd(&handover.0, FdFlags::empty())?;
        Ok(Some(handover))
    }

    /// The folder, as the program reaches it.
    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    pub fn give(&self, path: &Path) -> io::Result<()> {
        chown(path, Some(NOBODY), Some(NOBODY))
    }

    pub fn change_user(&self, command: &mut Command) {
        command.uid(NOBODY).gid(NOBODY);
    }
}

/// Each device and each listener holds a file open, and the usual soft limit is 1,024. macOS refuses "unlimited".
pub fn allow_many_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    for wanted in
        [65_536, 10_240].map(|wanted: u64| maximum.map_or(wanted, |most| most.min(wanted)))
    {
        if current.is_none_or(|now| now >= wanted)
            || setrlimit(
                Resource::Nofile,
                Rlimit {
                    current: Some(wanted),
                    maximum,
                },
            )
            .is_ok()
        {
            return;
        }
    }
}
