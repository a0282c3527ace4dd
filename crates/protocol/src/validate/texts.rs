//! The rules for names and for texts with placeholders.

use crate::{
    Invalid,
    template::{self, Placeholder},
};

pub const NAME_RULE: &str = "must consist of letters, digits, _ and -";

/// Gives the text with a sample value in each placeholder.
pub fn check_template(field: &str, text: &str, takes_secrets: bool) -> Result<String, Invalid> {
    let sample = |placeholder: Placeholder<'_>| match placeholder {
        Placeholder::Secret(_) if !takes_secrets => {
            Err("a secret can only be typed, by input_text or set".to_owned())
        }
        _ => Ok("1".to_owned()),
    };
    template::expand(text, sample).map_err(|why| Invalid::new(field, why))
}
