//! Windows has no modes and no signals. A file is as private as the folder above it, which a user's profile is.

use std::{
    fs::{File, OpenOptions},
    io,
    os::windows::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use tokio::process::Command;

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// Named as on Unix. A program without a window can only be ended by force, so all but `CONT` do that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal {
    ends: bool,
}

impl Signal {
    pub const CONT: Self = Self { ends: false };
    pub const INT: Self = Self::KILL;
    pub const KILL: Self = Self { ends: true };
    pub const TERM: Self = Self::KILL;
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::create(path)
}

/// Sockets do not work without `SystemRoot`.
pub fn bare_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
    command
}

pub fn lead_own_group(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Says whether it ended a process.
pub fn signal_group(leader: u32, signal: Signal) -> bool {
    let mut taskkill = std::process::Command::new("taskkill");
    taskkill.args(["/F", "/T", "/PID", &leader.to_string()]);
    signal.ends
        && taskkill
            .output()
            .is_ok_and(|output| output.status.success())
}

/// To have a file open is to hold it. A lock would keep the child from writing.
pub fn hold(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn is_held(path: &Path) -> bool {
    let alone = OpenOptions::new().read(true).share_mode(0).open(path);
    alone.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}

/// There never is one, since there is no root.
pub enum Handover {}

impl Handover {
    pub fn if_root(_: &Path) -> io::Result<Option<Self>> {
        Ok(None)
    }

    pub fn path(&self) -> PathBuf {
        match *self {}
    }

    pub fn give(&self, _: &Path) -> io::Result<()> {
        match *self {}
    }

    pub fn change_user(&self, _: &mut Command) {
        match *self {}
    }
}

/// Windows has no such limit.
pub fn allow_many_files() {}
