//! Text that may hold `${...}`.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    written: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Literal(String),
    /// JavaScript, without its `${` and `}`. It is never blank.
    Script(String),
}

impl Text {
    /// By Maestro's rule, a script runs from `${` to the last `}` before the next `$`.
    pub fn new(written: &str) -> Self {
        let mut text = Self {
            written: written.to_owned(),
            pieces: Vec::new(),
        };
        let mut rest = written;
        while let Some((before, after)) = rest.split_once("${") {
            let before_dollar = after.split('$').next().unwrap_or(after);
            let Some(end) = before_dollar.rfind('}') else {
                text.push_literal(&[before, "${"].concat());
                rest = after;
                continue;
            };

            let script = &after[..end];
            match before.strip_suffix('\\') {
                Some(before) => text.push_literal(&[before, "${", script, "}"].concat()),
                None => {
                    text.push_literal(before);
                    text.push_script(script);
                }
            }
            rest = &after[end + 1..];
        }
        text.push_literal(rest);
        text
    }

    /// For a condition or `evalScript`, where one whole `${...}` is a script even with a `$` in it.
    /// Maestro takes that for plain text, which makes every such condition true.
    pub fn code(written: &str) -> Self {
        let inside = written
            .trim()
            .strip_prefix("${")
            .and_then(|it| it.strip_suffix('}'));
        match inside.filter(|it| it.contains('$') && closes_no_outer_brace(it)) {
            Some(script) => Self {
                written: written.to_owned(),
                pieces: vec![Piece::Script(script.to_owned())],
            },
            None => Self::new(written),
        }
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// Its value, if it holds no script.
    pub fn literal(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [] => Some(""),
            [Piece::Literal(text)] => Some(text),
            _ => None,
        }
    }

    pub fn written(&self) -> &str {
        &self.written
    }

    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Script(script) => Some(script.as_str()),
            Piece::Literal(_) => None,
        })
    }

    fn push_literal(&mut self, text: &str) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(Piece::Literal(last)) => last.push_str(text),
            _ => self.pieces.push(Piece::Literal(text.to_owned())),
        }
    }

    fn push_script(&mut self, script: &str) {
        if !script.trim().is_empty() {
            self.pieces.push(Piece::Script(script.to_owned()));
        }
    }
}

/// Tells `${a + "$"}` from `${a} and ${b}`.
fn closes_no_outer_brace(inside: &str) -> bool {
    let depth = inside
        .chars()
        .try_fold(0_usize, |depth, character| match character {
            '{' => Some(depth + 1),
            '}' => depth.checked_sub(1),
            _ => Some(depth),
        });
    depth.is_some()
}

/// As it is written.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &Text) -> String {
        let mark = |piece: &Piece| match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Script(script) => format!("<{script}>"),
        };
        text.pieces().iter().map(mark).collect()
    }

    #[test]
    fn scripts_end_where_maestro_ends_them() {
        for (written, pieces) in [
            ("Hi ${name}, ${n + 1}!", "Hi <name>, <n + 1>!"),
            ("${f({a: 1})}", "<f({a: 1})>"),
            (r"\${name} is ${name}", "${name} is <name>"),
            ("$${price}", "$<price>"),
            ("a${ }b", "ab"),
            ("${open", "${open"),
            ("${'$' + n}", "${'$' + n}"),
            (r"5\$ é", r"5\$ é"),
        ] {
            assert_eq!(marked(&Text::new(written)), pieces, "{written}");
        }
        assert_eq!(Text::new(r"\${a}").literal(), Some("${a}"));
        assert_eq!(Text::new("${a}").literal(), None);
    }

    #[test]
    fn code_may_hold_a_dollar() {
        for (written, pieces) in [
            ("${total == '$5'}", "<total == '$5'>"),
            ("${`${a}` == b}\n", "<`${a}` == b>"),
            ("${a} ${b}", "<a> <b>"),
        ] {
            assert_eq!(marked(&Text::code(written)), pieces, "{written}");
        }
    }
}
