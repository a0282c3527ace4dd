//! A log that gets a new file each day. `tracing-appender` is not used, since it also deletes files with similar names.

use std::{
    fs::{File, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
};

use chrono::{NaiveDate, TimeDelta, Utc};

const KEPT: TimeDelta = TimeDelta::days(7);

/// For `fleet.log` it writes `fleet.2030-01-31.log`, by the date in UTC.
pub struct DailyFile {
    path: PathBuf,
    day: NaiveDate,
    file: File,
}

impl DailyFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (path, day) = (std::path::absolute(path)?, Utc::now().date_naive());
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        std::fs::create_dir_all(folder)?;
        for other in folder.read_dir()?.flatten().map(|entry| entry.path()) {
            let its_day = other
                .file_stem()
                .and_then(|stem| stem.to_str()?.rsplit('.').next()?.parse().ok());
            if its_day.is_some_and(|its_day| day - its_day > KEPT && other == dated(&path, its_day))
            {
                drop(std::fs::remove_file(other));
            }
        }
        Ok(Self {
            file: OpenOptions::new()
                .create(true)
                .append(true)
                .open(dated(&path, day))?,
            path,
            day,
        })
    }
}

impl Write for DailyFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.day != Utc::now().date_naive() {
            *self = Self::open(&self.path)?;
        }
        self.file.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn dated(path: &Path, day: NaiveDate) -> PathBuf {
    path.with_extension(format!(
        "{day}.{}",
        path.extension().unwrap_or("log".as_ref()).display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_day_gets_a_new_file_and_only_its_own_old_ones_go() {
        let (folder, today) = (tempfile::tempdir().unwrap(), Utc::now().date_naive());
        let mut log = DailyFile::open(&folder.path().join("fleet.log")).unwrap();
        let file = |stem: &str, age: i64| {
            folder
                .path()
                .join(format!("{stem}.{}.log", today - TimeDelta::days(age)))
        };
        let others = [
            file("fleet", 9),
            file("fleet", 6),
            file("fleet-2", 9),
            folder.path().join("fleet-notes.log"),
        ];
        others
            .iter()
            .for_each(|other| std::fs::write(other, "").unwrap());
        (log.day, log.file) = (
            today - TimeDelta::days(6),
            File::create(&others[1]).unwrap(),
        );
        log.write_all(b"news").unwrap();
        assert_eq!(
            others.map(|other| other.exists()),
            [false, true, true, true]
        );
        assert_eq!(std::fs::read(dated(&log.path, log.day)).unwrap(), b"news");
    }
}
