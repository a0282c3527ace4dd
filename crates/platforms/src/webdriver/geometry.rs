//! Spares a phone the request for its size while its screen stays the same.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Mutex,
};

use tapfleet_protocol::Size;

use crate::{Result, lock};

#[derive(Default)]
pub struct Geometry(Mutex<Option<(u64, Size)>>);

impl Geometry {
    /// The size that goes with a picture. `ask` runs unless the picture is the last one again.
    pub async fn of(
        &self,
        picture: Option<&[u8]>,
        ask: impl Future<Output = Result<Size>>,
    ) -> Result<Size> {
        let mut hasher = DefaultHasher::new();
        picture.hash(&mut hasher);
        let digest = hasher.finish();
        if let Some((_, size)) =
            lock(&self.0).filter(|(last, _)| picture.is_some() && *last == digest)
        {
            return Ok(size);
        }
        ask.await
            .inspect(|size| *lock(&self.0) = Some((digest, *size)))
    }
}
