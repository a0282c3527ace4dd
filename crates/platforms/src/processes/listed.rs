//! Inspects a process where there is no `/proc`.

use std::path::PathBuf;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub fn program(process: u32) -> Option<PathBuf> {
    let wanted = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always);
    look(process, wanted, |process| {
        process.exe()?.canonicalize().ok()
    })
}

pub fn variable(process: u32, name: &str) -> Option<String> {
    let value = |entry: &std::ffi::OsString| {
        Some(
            entry
                .to_str()?
                .strip_prefix(name)?
                .strip_prefix('=')?
                .to_owned(),
        )
    };
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    look(process, wanted, |process| {
        process.environ().iter().find_map(value)
    })
}

fn look<T>(
    process: u32,
    wanted: ProcessRefreshKind,
    read: impl FnOnce(&Process) -> Option<T>,
) -> Option<T> {
    let (mut system, process) = (System::new().ok()?, Pid::from_u32(process));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, wanted);
    read(system.process(process)?)
}
