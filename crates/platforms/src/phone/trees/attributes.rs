//! A tag's attributes, read leniently: phones write characters that XML forbids, and emoji as two halves.

use std::collections::HashMap;

use quick_xml::events::BytesStart;

pub struct Attributes {
    pub tag: String,
    values: HashMap<String, String>,
}

impl Attributes {
    pub fn of(tag: &BytesStart<'_>) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut attributes = tag.attributes();
        let values = attributes.with_checks(false).flatten();
        let values = values.map(|attribute| {
            (
                text(attribute.key.as_ref()),
                unescaped(&text(attribute.value.as_ref())),
            )
        });
        Self {
            tag: text(tag.name().as_ref()),
            values: values.collect(),
        }
    }

    pub fn text(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn is(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    /// For flags that older phones leave out.
    pub fn is_not(&self, name: &str) -> bool {
        self.text(name) == "false"
    }
}

fn unescaped(text: &str) -> String {
    let mut parts = text.split('&');
    let mut units: Vec<u16> = parts.next().unwrap_or_default().encode_utf16().collect();
    for part in parts {
        let (code, rest) = part
            .split_once(';')
            .and_then(|(name, rest)| Some((entity(name)?, rest)))
            .unwrap_or((b'&'.into(), part));
        match char::from_u32(code) {
            Some(whole) => units.extend(whole.encode_utf16(&mut [0; 2]).iter()),
            None => units.push(code.try_into().unwrap_or(0xfffd)),
        }
        units.extend(rest.encode_utf16());
    }
    String::from_utf16_lossy(&units).replace('\0', "")
}

fn entity(name: &str) -> Option<u32> {
    match (name.strip_prefix("#x"), name.strip_prefix('#')) {
        (Some(hexadecimal), _) => u32::from_str_radix(hexadecimal, 16).ok(),
        (_, Some(decimal)) => decimal.parse().ok(),
        _ => quick_xml::escape::resolve_xml_entity(name)?
            .chars()
            .next()
            .map(u32::from),
    }
}
