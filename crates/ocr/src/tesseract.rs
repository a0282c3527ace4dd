//! Runs the Tesseract program. Pictures go through its standard input, so that no screen is written to a disk.

use std::{
    io::ErrorKind,
    ops::Range,
    path::PathBuf,
    process::{Output, Stdio},
    sync::LazyLock,
};

use image::GrayImage;
use tokio::{io::AsyncWriteExt, process::Command, sync::Semaphore};

const INSTALL: &str = "install it, as with `sudo apt install tesseract-ocr` or `brew install tesseract`, \
    or give its path in TAPFLEET_OCR_PROGRAM";
/// A worker may have more devices than cores.
static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OcrError {
    #[error("OCR is off: unset TAPFLEET_OCR")]
    Off,
    #[error("OCR needs Tesseract, and there is no program {0}: {INSTALL}")]
    Missing(String),
    #[error("OCR failed: {0}")]
    Failed(String),
}

#[derive(Clone, Debug)]
pub struct Tesseract {
    pub program: PathBuf,
    /// As Tesseract names them, such as `eng+deu`.
    pub languages: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub columns: Range<i32>,
    /// Out of 100.
    pub confidence: f32,
}

impl Default for Tesseract {
    fn default() -> Self {
        Self {
            program: "tesseract".into(),
            languages: "eng".to_owned(),
        }
    }
}

impl Tesseract {
    /// Its version, if it runs and has each of the languages.
    pub async fn check(&self) -> Result<String, OcrError> {
        let installed = self.run(&["--list-langs"], &[]).await?;
        let is_installed = |language: &&str| installed.lines().any(|it| it.trim() == *language);
        if let Some(language) = self.languages.split('+').find(|it| !is_installed(it)) {
            return Err(OcrError::Failed(format!(
                "Tesseract lacks the language {language}: install it, as with `sudo apt install tesseract-ocr-{}`, \
                 or set TESSDATA_PREFIX to a folder that has it",
                language.replace('_', "-")
            )));
        }
        let version = self.run(&["--version"], &[]).await?;
        let version = version.lines().next().unwrap_or_default();
        Ok(format!("{version}, for {}", self.languages))
    }

    /// The words of each page, which holds one line of black text.
    pub(crate) async fn read(&self, pages: &[&GrayImage]) -> Result<Vec<Vec<Word>>, OcrError> {
        let options = "stdin stdout --psm 7 --oem 1 --dpi 300 -c tessedit_do_invert=0 -c tessedit_create_tsv=1 -l";
        let arguments: Vec<&str> = options.split(' ').chain([&*self.languages]).collect();
        let table = self.run(&arguments, &tiff(pages)).await?;
        words(&table, pages.len()).ok_or_else(|| {
            OcrError::Failed(
                "Tesseract did not answer for every line: run `tapfleet doctor`".to_owned(),
            )
        })
    }

    async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<String, OcrError> {
        let _core = CORES.acquire().await;
        let name = self.program.display();
        let failed = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound => OcrError::Missing(name.to_string()),
            _ => OcrError::Failed(format!("{name} does not run: {error}")),
        };
        let mut child = Command::new(&self.program)
            .args(arguments)
            // Its threads cost more than they save.
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(failed)?;

        let stdin = child.stdin.take();
        // If it has stopped reading, its own message says why.
        let write = async { stdin?.write_all(input).await.ok() };
        let Output {
            status,
            stdout,
            stderr,
        } = tokio::join!(write, child.wait_with_output())
            .1
            .map_err(failed)?;
        if !status.success() {
            let said = String::from_utf8_lossy(&stderr);
            let first = said.lines().find(|line| !line.starts_with("Page "));
            return Err(OcrError::Failed(format!(
                "{name} ended with {status} ({}): run `tapfleet doctor`",
                first.unwrap_or_default()
            )));
        }
        Ok(String::from_utf8_lossy(&stdout).into_owned())
    }
}

/// Reads Tesseract's table, which has a row for each page, and one of level 5 for each word.
fn words(table: &str, count: usize) -> Option<Vec<Vec<Word>>> {
    let mut pages: Vec<Vec<Word>> = Vec::new();
    for row in table.lines() {
        match row.split('\t').collect::<Vec<_>>()[..] {
            ["1", ..] => pages.push(Vec::new()),
            ["5", _, _, _, _, _, left, _, width, _, confidence, text]
                if !text.trim().is_empty() =>
            {
                let left: i32 = left.parse().ok()?;
                pages.last_mut()?.push(Word {
                    text: text.trim().to_owned(),
                    columns: left..left.checked_add(width.parse().ok()?)?,
                    confidence: confidence.parse().ok()?,
                });
            }
            _ => {}
        }
    }
    (pages.len() == count).then_some(pages)
}

/// TIFF is the one format in which Tesseract takes several pages.
fn tiff(pages: &[&GrayImage]) -> Vec<u8> {
    const LONG: u16 = 4;
    let mut file = b"II*\0".to_vec();
    for page in pages {
        // The offset of this page's directory comes first, then its pixels, and then the directory.
        let start = file.len() as u32 + 4;
        let length = page.len() as u32;
        file.extend((start + length + length % 2).to_le_bytes());
        file.extend(page.as_raw());
        file.extend((length % 2 == 1).then_some(0));

        // Width, height, bits, no compression, 0 is black, and the offset, rows and bytes of its one strip.
        let (width, height) = page.dimensions();
        let tags: [u16; 8] = [256, 257, 258, 259, 262, 273, 278, 279];
        let values = [width, height, 8, 1, 1, start, height, length];
        file.extend((tags.len() as u16).to_le_bytes());
        for (tag, value) in tags.into_iter().zip(values) {
            file.extend([tag, LONG].map(u16::to_le_bytes).concat());
            file.extend([1, value].map(u32::to_le_bytes).concat());
        }
    }
    file.extend([0; 4]);
    file
}
