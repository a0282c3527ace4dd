//! The addresses that `open_url` takes.

/// These read the device's files, run code, or name any component at all.
const REFUSED_SCHEMES: [&str; 13] = [
    "file",
    "javascript",
    "vbscript",
    "data",
    "blob",
    "about",
    "view-source",
    "jar",
    "chrome",
    "filesystem",
    "content",
    "intent",
    "android-app",
];

/// Checks that the text is a URL which only opens a page or an app.
pub fn check_link(url: &str) -> Result<(), String> {
    let is_scheme = |scheme: &&str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    match url
        .split_once(':')
        .map(|(scheme, _)| scheme)
        .filter(is_scheme)
        .map(str::to_lowercase)
    {
        None => {
            Err("must begin with its scheme, as in https://example.com or myapp://cart".to_owned())
        }
        Some(scheme) if REFUSED_SCHEMES.contains(&scheme.as_str()) => Err(format!(
            "{scheme}: addresses are refused: give a web address or an app's own link"
        )),
        Some(_) if url.contains(char::is_control) => {
            Err("must not contain control characters".to_owned())
        }
        Some(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pages_and_apps_may_be_opened() {
        for url in ["https://example.com/?a=1&b='2'", "myapp://cart", "tel:+123"] {
            assert_eq!(check_link(url), Ok(()));
        }
        for url in [
            "FILE:///etc/passwd",
            " javascript:1",
            "java\tscript:1",
            "intent://a#Intent;end",
            "--flag",
            "a.com",
        ] {
            assert!(check_link(url).is_err(), "{url}");
        }
    }
}
