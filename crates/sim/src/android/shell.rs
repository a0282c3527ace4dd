//! Splits a line into commands and words as a phone's shell does, and runs them.

use std::pin::Pin;

use super::{process::Process, programs};
use crate::Record;

/// Stands in a word for `$?`, the only variable that has a value here.
const LAST_CODE: char = '\0';

#[derive(Debug, Default, PartialEq)]
struct Command {
    words: Vec<String>,
    /// Where `>` sends its output.
    output: Option<String>,
    /// `&&` and `||` run it only if the command before succeeded, or failed.
    needs_success: Option<bool>,
}

#[derive(Debug, Default, PartialEq)]
struct Line {
    commands: Vec<Command>,
    /// The characters that a real shell would have acted on, outside of quotes that protect them.
    special: String,
}

pub async fn run(process: &mut Process, line: &str) -> u8 {
    // With no arguments, a shell takes its commands from its standard input.
    let script = if line == "sh" {
        process.read(usize::MAX).await.unwrap_or_default()
    } else {
        line.into()
    };
    let line = &String::from_utf8_lossy(&script);
    let Some(parsed) = parse(line) else {
        return process.fail(2, "/system/bin/sh: syntax error: unmatched quote");
    };
    if !parsed.special.is_empty() {
        process
            .phone
            .lock()
            .receive(Record::Executed(format!("{} in {line}", parsed.special)));
    }
    let (mut code, mut is_skipping) = (0, false);
    for Command {
        mut words,
        output,
        needs_success,
    } in parsed.commands
    {
        // An `if` cannot hold another.
        let keyword = ["if", "then", "else", "fi"]
            .into_iter()
            .find(|keyword| words[0] == *keyword);
        is_skipping = match keyword {
            Some("then") => code != 0,
            Some("else") => !is_skipping,
            Some(_) => false,
            None => is_skipping,
        };
        words.drain(..usize::from(keyword.is_some()));
        if is_skipping
            || words.is_empty()
            || needs_success.is_some_and(|needed| needed != (code == 0))
        {
            continue;
        }
        let words = Vec::from_iter(
            words
                .iter()
                .map(|word| word.replace(LAST_CODE, &code.to_string())),
        );
        let (words, start): (Vec<&str>, _) = (
            words.iter().map(String::as_str).collect(),
            process.stdout.len(),
        );
        process.phone.lock().system.note_command(words.join(" "));
        code = match words[..] {
            ["sh", path] => run_file(process, path).await,
            _ => programs::run(process, &words).await,
        };
        if let Some(path) = output {
            let written = process.stdout.split_off(start.min(process.stdout.len()));
            process.phone.lock().system.files.insert(path, written);
        }
    }
    code
}

/// Boxed, since it runs a shell in a shell.
fn run_file<'a>(
    process: &'a mut Process,
    path: &'a str,
) -> Pin<Box<dyn Future<Output = u8> + Send + 'a>> {
    Box::pin(async move {
        let script = process.phone.lock().system.files.get(path).cloned();
        match script {
            Some(script) => run(process, &String::from_utf8_lossy(&script)).await,
            None => process.fail(127, format!("sh: {path}: No such file or directory")),
        }
    })
}

/// A pipe and a single `&` are taken for `;`.
fn parse(text: &str) -> Option<Line> {
    let (mut line, mut command, mut word) = (Line::default(), Command::default(), None::<String>);
    let (mut characters, mut quote, mut redirects) =
        (text.chars().chain(['\n']).peekable(), None, false);
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (None, '$') if characters.next_if_eq(&'?').is_some() => {
                word.get_or_insert_default().push(LAST_CODE)
            }
            (None | Some('"'), '$' | '`') | (None, '(' | ')' | '<' | '*') => {
                line.special.push(character)
            }
            (None, '\\') => word.get_or_insert_default().push(characters.next()?),
            (Some('"'), '\\') => match characters.next()? {
                escaped @ ('$' | '`' | '"' | '\\') => word.get_or_insert_default().push(escaped),
                other => word.get_or_insert_default().extend(['\\', other]),
            },
            (None, '\'' | '"') => (quote, word) = (Some(character), word.or(Some(String::new()))),
            (None, ' ' | '\t' | '>' | ';' | '&' | '|' | '\n') => {
                match word.take() {
                    Some(path) if std::mem::take(&mut redirects) => command.output = Some(path),
                    word => command.words.extend(word),
                }
                redirects |= character == '>';
                if ";&|\n".contains(character) && !command.words.is_empty() {
                    line.commands.push(std::mem::take(&mut command));
                }
                if "&|".contains(character) && characters.next_if_eq(&character).is_some() {
                    command.needs_success = Some(character == '&');
                }
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    quote.is_none().then_some(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<Vec<String>> {
        parse(text)
            .unwrap()
            .commands
            .into_iter()
            .map(|command| command.words)
            .collect()
    }

    #[test]
    fn only_quotes_keep_text_from_being_code() {
        assert_eq!(
            words(r#"a 'it'\''s "b" & $c;' "\"\d" ''"#),
            [["a", r#"it's "b" & $c;"#, r#""\d"#, ""]]
        );
        assert_eq!(
            words("input text a b&reboot; id"),
            [&["input", "text", "a", "b"][..], &["reboot"], &["id"]]
        );
        assert_eq!(parse(r#"a '$b' "$c" `d`"#).unwrap().special, "$``");
        assert_eq!(
            parse("cat >'a b'").unwrap().commands[0].output.as_deref(),
            Some("a b")
        );
        assert_eq!(parse("input text it's"), None);
    }
}
