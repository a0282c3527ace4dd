//! Names for the artifacts that a script asks for.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct ArtifactNames {
    used: BTreeSet<String>,
}

impl ArtifactNames {
    /// A new one each time, since a file may be saved again, and two may have the same name in ASCII.
    pub fn unused(&mut self, kind: &str, file: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
        let plain = file.replace(|c| !is_plain(c), "_");
        let plain = &plain[plain.len().saturating_sub(80)..];

        let numbered = (2..).map(|count| format!("{kind}{count}-{plain}"));
        let mut names = std::iter::once(format!("{kind}-{plain}")).chain(numbered);
        let name = names
            .find(|name| !self.used.contains(name))
            .unwrap_or_default();
        self.used.insert(name.clone());
        name
    }
}
