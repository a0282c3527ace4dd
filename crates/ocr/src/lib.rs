//! Reads the text on a screen that has no element tree.
//!
//! Tesseract's own search for text is made for paper: on a screen it is slow, and misses keys and small labels. So the
//! lines are found here, by their edges, and Tesseract gets each one enlarged and black on white.

mod borders;
mod edges;
mod ink;
mod labels;
mod layout;
mod lines;
mod reading;
mod tesseract;

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use tapfleet_protocol::Point;
use tapfleet_screen::{Drawn, Frame};
pub use tesseract::{OcrError, Tesseract};
use tokio::{sync::Mutex, task::spawn_blocking};

use crate::{
    ink::{Ink, Page},
    reading::{Reading, SIZES},
    tesseract::Word,
};

const MOST_REMEMBERED: usize = 2_000;
/// Lines for one run of Tesseract. A look that is cut short keeps the runs that it has finished.
const BATCH: usize = 50;
/// For so few lines, starting Tesseract takes longer than reading them, so both sizes share a run.
const FEW: usize = 3;

/// Reads one device's screens. It remembers each line by its pixels, so only what has changed is read again.
pub struct Reader {
    engine: Tesseract,
    hasher: RandomState,
    known: Mutex<HashMap<u64, Reading>>,
}

impl Reader {
    pub fn new(engine: Tesseract) -> Self {
        Self {
            engine,
            hasher: RandomState::new(),
            known: Mutex::default(),
        }
    }

    /// Reads what has its middle where it `is_wanted`.
    pub async fn read(
        &self,
        frame: Arc<Frame>,
        is_wanted: impl Fn(Point) -> bool + Send + 'static,
    ) -> Result<Drawn, OcrError> {
        if frame.is_refused() {
            return Err(OcrError::Failed(
                "the screen refuses screenshots".to_owned(),
            ));
        }
        let hasher = self.hasher.clone();
        let (layout, keys, inks) = blocking(move || {
            let (layout, inks) = layout::of(&frame, is_wanted);
            let key = |ink: &Ink| hasher.hash_one((ink.picture.width(), ink.picture.as_raw()));
            (layout, inks.iter().map(key).collect::<Vec<u64>>(), inks)
        })
        .await?;

        let mut known = self.known.lock().await;
        if known.len() > MOST_REMEMBERED {
            known.retain(|key, _| keys.contains(key));
        }
        let mut asked = HashSet::new();
        let mut new = Vec::new();
        for (&key, ink) in keys.iter().zip(inks) {
            match ink.sign() {
                Some(sign) => drop(known.insert(key, Reading::of_sign(sign, &ink))),
                None if !known.contains_key(&key) && asked.insert(key) => new.push((key, ink)),
                None => {}
            }
        }
        while !new.is_empty() {
            let (keys, inks): (Vec<u64>, _) = new.drain(..new.len().min(BATCH)).unzip();
            known.extend(keys.into_iter().zip(self.recognize(inks).await?));
        }

        let readings = keys.iter().map(|key| known[key].clone()).collect();
        blocking(move || labels::elements(layout, readings)).await
    }

    async fn recognize(&self, inks: Vec<Ink>) -> Result<Vec<Reading>, OcrError> {
        let pages = move || SIZES.map(|size| inks.iter().map(|ink| ink.page(size)).collect());
        let [small, large]: [Vec<Page>; 2] = blocking(pages).await?;
        let count = small.len();
        let (small, large) = if count <= FEW {
            let pages: Vec<Page> = small.into_iter().chain(large).collect();
            let mut small = self.words(&pages).await?;
            let large = small.split_off(count);
            (small, large)
        } else {
            tokio::try_join!(self.words(&small), self.words(&large))?
        };
        Ok(small
            .into_iter()
            .zip(large)
            .map(|both| Reading::of(both.into()))
            .collect())
    }

    async fn words(&self, pages: &[Page]) -> Result<Vec<Vec<Word>>, OcrError> {
        let pictures: Vec<_> = pages.iter().map(|page| &page.picture).collect();
        let read = pages.iter().zip(self.engine.read(&pictures).await?);
        Ok(read
            .map(|(page, words)| reading::in_line(page, words))
            .collect())
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, OcrError> {
    let done = spawn_blocking(work).await;
    done.map_err(|error| OcrError::Failed(error.to_string()))
}
