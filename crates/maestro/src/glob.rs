//! Patterns for paths by Java's rules, which Maestro uses. Other globs would run other flows:
//! here `**` crosses folders wherever it stands, and `**/` needs at least one.

use regex::Regex;
use tapfleet_protocol::quoted;

#[derive(Clone, Debug)]
pub struct Glob(Regex);

impl Glob {
    pub fn new(glob: &str) -> Result<Self, String> {
        let literal = |character: char| regex::escape(character.encode_utf8(&mut [0; 4]));
        let mut pattern = String::new();
        let (mut is_in_group, mut is_in_class) = (false, false);
        let mut characters = glob.trim_start_matches("./").chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                ']' | '-' if is_in_class => pattern.push(character),
                _ if is_in_class => pattern += &literal(character),
                '[' if characters.next_if_eq(&'!').is_some() => pattern += "[^/",
                '[' => pattern.push('['),
                '*' if characters.next_if_eq(&'*').is_some() => pattern += ".*",
                '*' => pattern += "[^/]*",
                '?' => pattern += "[^/]",
                '{' => pattern += "(?:",
                ',' if is_in_group => pattern.push('|'),
                '}' if is_in_group => pattern.push(')'),
                '\\' => pattern.extend(characters.next().map(literal)),
                _ => pattern += &literal(character),
            }
            is_in_class = character == '[' || (is_in_class && character != ']');
            is_in_group = character == '{' || (is_in_group && character != '}');
        }

        let regex = Regex::new(&format!("(?s)^(?:{pattern})$"));
        regex
            .map(Self)
            .map_err(|_| format!("{} is no pattern: close each [ and {{", quoted(glob)))
    }

    pub fn fits(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_follow_java() {
        for (glob, inside, outside) in [
            ("*", "a.yaml", "cart/a.yaml"),
            ("./cart/*", "cart/a.yaml", "cart/old/a.yaml"),
            ("**.yaml", "cart/old/a.yaml", "a.yml"),
            ("**/*.yaml", "cart/a.yaml", "a.yaml"),
            ("{cart,pay}/?.y*", "pay/é.yml", "help/a.yml"),
            ("[!a-c]+.yaml", "d+.yaml", "b+.yaml"),
        ] {
            let glob = Glob::new(glob).unwrap();
            assert!(glob.fits(inside) && !glob.fits(outside), "{glob:?}");
        }
        assert!(Glob::new("{a,b").is_err());
    }
}
