//! The variables that the tasks use, and the headings that name them.

use std::collections::{BTreeSet, HashMap};

use tapfleet_protocol::{loose_name, template};

pub struct Wanted<'a> {
    names: &'a BTreeSet<String>,
    by_loose_name: HashMap<String, &'a String>,
}

impl<'a> Wanted<'a> {
    pub fn new(names: &'a BTreeSet<String>) -> Self {
        // Reversed, so that of two names that differ only in spelling, the first is kept.
        let by_loose_name = names
            .iter()
            .rev()
            .map(|name| (loose_name(name), name))
            .collect();
        Self {
            names,
            by_loose_name,
        }
    }

    pub fn variable(&self, heading: &str) -> Option<&String> {
        self.names.get(heading).or_else(|| {
            self.by_loose_name
                .get(&loose_name(&template::name_for(heading)))
                .copied()
        })
    }

    pub fn lacking(&self) -> String {
        match Vec::from_iter(self.names.iter().cloned()).join(", ") {
            names if names.is_empty() => {
                "the tasks use no variable: write one as {{name}}".to_owned()
            }
            names => format!("no column is named after a variable that the tasks use: {names}"),
        }
    }
}
