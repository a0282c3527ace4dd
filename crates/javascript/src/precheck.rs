//! Finds, without running a script, what would make it fail.

use rquickjs::context::intrinsic::{Eval, RegExpCompiler};
use rquickjs::{Context, Exception, Runtime};

use crate::faker;
use crate::interpreter::{WRAPPER, load};
use crate::limits::{Limits, MAX_TEXT, MB};
use crate::tokens::Token::{self, Mark, Text, Word};
use crate::tokens::tokens;

/// Compiling runs on the caller's thread, whose stack may be as small as 1 MB.
const STACK_BYTES: usize = MB / 2;
/// How far the end of a call's arguments is looked for, in tokens.
const MAX_ARGUMENT_TOKENS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    /// The line in the script's text, from 1.
    pub line: usize,
    pub message: String,
}

/// The first use of something that Maestro's engine has and ours lacks.
pub fn unsupported(text: &str) -> Option<Unsupported> {
    if text.len() > MAX_TEXT {
        return Some(too_long());
    }
    let (offsets, tokens): (Vec<_>, Vec<_>) = tokens(text).into_iter().unzip();
    // A script that declares a name, or asks whether it exists, does not depend on ours.
    let handled: Vec<_> = ["faker", "Java", "Packages", "Polyglot", "java", "javax", "Intl"]
        .into_iter()
        .filter(|name| {
            tokens.windows(2).any(|pair| {
                matches!(pair, [Word("var" | "let" | "const" | "function" | "typeof"), Word(word)] if word == name)
            })
        })
        .map(Word)
        .collect();

    (0..tokens.len()).find_map(|index| {
        let is_property = index > 0 && tokens[index - 1] == Mark('.');
        if is_property || handled.contains(&tokens[index]) {
            return None;
        }
        let message = check(&tokens[index..]).err()?;
        let line = 1 + text[..offsets[index]].matches('\n').count();
        Some(Unsupported { line, message })
    })
}

fn check(tokens: &[Token<'_>]) -> Result<(), String> {
    match tokens {
        [Word("faker"), Mark('.'), Word(name), Mark('('), rest @ ..] => check_faker(name, rest),
        [Word("multipartForm") | Text("multipartForm"), Mark(':'), ..]
        | [Word("multipartForm"), Mark(',' | '}'), ..] => {
            Err("multipartForm is not supported, as scripts have no files: send a body".into())
        }
        [
            Word(root @ ("Java" | "Packages" | "Polyglot")),
            Mark('.'),
            Word(name),
            ..,
        ]
        | [
            Word(root @ ("java" | "javax")),
            Mark('.'),
            Word(name),
            Mark('.'),
            ..,
        ] => Err(format!(
            "{root}.{name} is not supported, as scripts cannot call Java: use JavaScript"
        )),
        [Word("Intl"), Mark('.'), Word(name), ..] => Err(format!(
            "Intl.{name} is not supported: use toLocaleDateString or toLocaleString, with en-US or en-GB"
        )),
        _ => Ok(()),
    }
}

/// `rest` follows the opening bracket of `faker.NAME(`.
fn check_faker(name: &str, rest: &[Token<'_>]) -> Result<(), String> {
    if let ("expression", [Text(template), Mark(')'), ..]) = (name, rest) {
        return faker::check_expression(&template.replace("\\'", "'"));
    }
    if !faker::is_provider(name) {
        return faker::check(name);
    }
    let end = rest
        .iter()
        .take(MAX_ARGUMENT_TOKENS)
        .position(|token| *token == Mark(')'));
    match end.map(|end| &rest[end + 1..]) {
        Some([Mark('.'), Word(method), ..]) => faker::check(&format!("{name}.{method}")),
        _ => Ok(()),
    }
}

/// Compiles the script as it would be compiled to run.
pub fn syntax_error(text: &str) -> Option<Unsupported> {
    if text.len() > MAX_TEXT {
        return Some(too_long());
    }
    compile(text).unwrap_or_else(|error| {
        Some(Unsupported {
            line: 1,
            message: format!("the script could not be compiled: {error}"),
        })
    })
}

fn compile(text: &str) -> rquickjs::Result<Option<Unsupported>> {
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(Limits::default().memory_bytes);
    runtime.set_max_stack_size(STACK_BYTES);

    Context::custom::<(Eval, RegExpCompiler)>(&runtime)?.with(|ctx| {
        // All of the text is compiled before its first statement runs, and that one leaves.
        let comment = if text.starts_with("#!") { "//" } else { "" };
        let left = load(&ctx, WRAPPER)?.call::<_, ()>((format!("throw 0;{comment}{text}"),));
        let thrown = ctx.catch();
        if thrown.is_number() {
            return Ok(None);
        }
        let Some(error) = thrown.into_object().and_then(Exception::from_object) else {
            return left.map(|()| None);
        };

        let line = error.stack().and_then(|stack| {
            let (_, place) = stack.split_once("<input>:")?;
            place
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        });
        let message = format!(
            "this is not valid JavaScript: {}",
            error.message().unwrap_or_default()
        );
        Ok(Some(Unsupported {
            line: line.unwrap_or(1).max(1),
            message,
        }))
    })
}

fn too_long() -> Unsupported {
    Unsupported {
        line: 1,
        message: format!("the script is longer than {} MB: split it", MAX_TEXT / MB),
    }
}
