//! Whose model a name is, and what that vendor's models of that version can do.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Anthropic,
    Openai,
    Google,
}

/// A model of one of the three vendors, wherever it is served.
#[derive(Clone, Debug)]
pub struct Family {
    pub maker: Maker,
    /// In lower case, and without a gateway's prefix such as `openai/`.
    name: String,
    /// Zero if the name shows none.
    version: (u32, u32),
}

impl Family {
    pub fn of(name: &str) -> Option<Self> {
        let name = name.rsplit('/').next()?.to_lowercase();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let maker = match () {
            () if starts(&["claude"]) => Maker::Anthropic,
            () if starts(&["gemini"]) => Maker::Google,
            () if starts(&["gpt-", "o1", "o3", "o4"]) && !starts(&["gpt-oss"]) => Maker::Openai,
            () => return None,
        };

        // A longer number is a date.
        let mut numbers = name
            .split(['-', '.'])
            .map(|word| word.parse().ok().filter(|_| word.len() <= 2))
            .skip_while(Option::is_none);
        let mut next = || numbers.next().flatten().unwrap_or(0);
        let version = if starts(&["o"]) {
            (0, 0)
        } else {
            (next(), next())
        };
        Some(Self {
            maker,
            name,
            version,
        })
    }

    fn has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.name.contains(word))
    }

    fn is_since(&self, maker: Maker, version: (u32, u32)) -> bool {
        self.maker == maker && self.version >= version
    }

    /// Older models have none, or an earlier version of the tool with other actions.
    pub fn has_computer_tool(&self) -> bool {
        match self.maker {
            Maker::Anthropic => self.version >= (4, 8),
            Maker::Openai => self.version >= (5, 4) && !self.has_any(&["nano", "codex", "chat"]),
            Maker::Google => self.version >= (3, 8) || self.has_any(&["3.5-flash-lite"]),
        }
    }

    /// Whether its thoughts count against the token limit.
    pub fn thinks(&self) -> bool {
        self.maker != Maker::Openai || self.version >= (5, 0) || self.name.starts_with('o')
    }

    pub fn thinks_adaptively(&self) -> bool {
        self.is_since(Maker::Anthropic, (4, 6))
    }

    /// These GPT models reason only when they are asked to.
    pub fn reasons_on_request(&self) -> bool {
        self.is_since(Maker::Openai, (5, 1))
            && self.version < (5, 6)
            && !self.has_any(&["pro", "chat"])
    }

    /// These reason by default, and Chat Completions refuses tools until that is switched off.
    pub fn can_stop_reasoning(&self) -> bool {
        self.has_any(&["gpt-5.6", "gpt-6-sol", "gpt-6-luna", "gpt-6.1-terra"])
    }

    /// A new model is taken to be one of those that cannot stop reasoning.
    pub fn needs_responses(&self) -> bool {
        self.is_since(Maker::Openai, (5, 6)) && !self.can_stop_reasoning()
    }

    pub fn takes_cache_breakpoints(&self) -> bool {
        self.is_since(Maker::Openai, (5, 6))
    }

    pub fn takes_original_detail(&self) -> bool {
        self.is_since(Maker::Openai, (5, 4)) && !self.has_any(&["mini", "nano"])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_shows_its_version_and_whether_it_has_a_computer_tool() {
        for (name, version, has_tool) in [
            ("claude-sonnet-5-6", (5, 6), true),
            ("anthropic/claude-opus-4.8", (4, 8), true),
            ("claude-sonnet-4-20250514", (4, 0), false),
            ("claude-haiku-4-5-20251001", (4, 5), false),
            ("gpt-5.4-mini", (5, 4), true),
            ("gpt-5.4-nano", (5, 4), false),
            ("gpt-5-2025-08-07", (5, 0), false),
            ("gpt-7-nova", (7, 0), true),
            ("o3-2025-04-16", (0, 0), false),
            ("gemini-4-hydrogen", (4, 0), true),
            ("gemini-flash-latest", (0, 0), false),
        ] {
            let family = Family::of(name).unwrap();
            assert_eq!(
                (family.version, family.has_computer_tool()),
                (version, has_tool),
                "{name}"
            );
        }
        assert!(Family::of("openai/gpt-oss-20b").is_none());
    }
}
