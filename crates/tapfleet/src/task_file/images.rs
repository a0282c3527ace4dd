//! An `image` target may name a file beside the task file.

use std::path::Path;

use anyhow::Context;
use base64::{Engine, engine::general_purpose::STANDARD};
use tapfleet_protocol::Step;

/// Base64 has no dot, so whatever has one is a file's name.
pub fn read_in(steps: &mut [Step], folder: &Path) -> anyhow::Result<()> {
    for Step { action, .. } in steps {
        let images = action
            .targets_mut()
            .flat_map(|(_, target)| &mut target.image);
        for image in images.filter(|image| image.contains('.')) {
            let path = folder.join(&image);
            let bytes = std::fs::read(&path)
                .with_context(|| format!("the image {} cannot be read", path.display()))?;
            *image = STANDARD.encode(bytes);
        }
        for (_, steps) in action.children_mut() {
            read_in(steps, folder)?;
        }
    }
    Ok(())
}
