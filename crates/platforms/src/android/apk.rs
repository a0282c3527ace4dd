//! Reads an APK's package name from its binary manifest.

use std::{fs::File, io::Read, path::Path};

use tapfleet_driver::DriverError;

use crate::Result;

const STRING_POOL: usize = 0x0001;
const START_ELEMENT: usize = 0x0102;
const POOL_IS_UTF8: usize = 0x100;

pub fn package_name(apk: &Path) -> Result<String> {
    let read = || {
        let (mut archive, mut manifest) = (
            zip::ZipArchive::new(File::open(apk).ok()?).ok()?,
            Vec::new(),
        );
        archive
            .by_name("AndroidManifest.xml")
            .ok()?
            .take(16 << 20)
            .read_to_end(&mut manifest)
            .ok()?;
        root_attribute(&manifest, "package")
    };
    let unreadable = "the installed version is in the way, and the APK's package name cannot be read: use uninstall_app first";
    read().ok_or_else(|| DriverError::Failed(unreadable.to_owned()))
}

/// The file is chunks, each with its type, the size of its header and its own size.
fn root_attribute(manifest: &[u8], wanted: &str) -> Option<String> {
    let (mut chunk, mut pool) = (manifest.get(8..)?, None);
    while number::<2>(chunk, 0)? != START_ELEMENT {
        pool = pool.or(Some(chunk).filter(|_| number::<2>(chunk, 0) == Some(STRING_POOL)));
        chunk = chunk.get(number::<4>(chunk, 4)?.max(8)..)?;
    }
    let element = chunk.get(number::<2>(chunk, 2)?..)?;
    let (first, size, count) = (
        number::<2>(element, 8)?,
        number::<2>(element, 10)?,
        number::<2>(element, 12)?,
    );
    let text = |at: usize| string(pool?, number::<4>(element, at)?);
    (0..count)
        .map(|index| first + index * size)
        .find(|at| text(at + 4).as_deref() == Some(wanted))
        .and_then(|at| text(at + 8))
}

/// Package names are short, so the long forms of a string's length are not needed.
fn string(pool: &[u8], index: usize) -> Option<String> {
    let offset = number::<4>(pool, number::<2>(pool, 2)? + index * 4)?;
    let string = pool.get(number::<4>(pool, 20)? + offset..)?;
    if number::<4>(pool, 16)? & POOL_IS_UTF8 != 0 {
        return String::from_utf8(string.get(2..2 + number::<1>(string, 1)?)?.to_vec()).ok();
    }
    let units = string
        .get(2..2 + number::<2>(string, 0)? * 2)?
        .as_chunks()
        .0;
    String::from_utf16(
        &units
            .iter()
            .map(|unit| u16::from_le_bytes(*unit))
            .collect::<Vec<_>>(),
    )
    .ok()
}

fn number<const BYTES: usize>(bytes: &[u8], at: usize) -> Option<usize> {
    Some(
        bytes
            .get(at..at + BYTES)?
            .iter()
            .rfold(0, |number, byte| number << 8 | usize::from(*byte)),
    )
}
