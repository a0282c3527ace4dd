//! A tool's arguments are a struct. The schema that clients are shown is made from its fields, and
//! a call is read through that schema by the decoder that REST uses.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tapfleet_protocol::{Reading, decode_as, loose_name};

use super::fields::FIELDS;
use crate::error::Result;

pub struct Field {
    pub name: &'static str,
    pub is_required: bool,
}

pub trait Arguments: DeserializeOwned {
    fn fields() -> Vec<Field>;

    fn schema() -> Map<String, Value> {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for Field { name, is_required } in Self::fields() {
            properties.insert(name.to_owned(), FIELDS[name].clone());
            if is_required {
                required.push(name);
            }
        }

        Map::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), properties.into()),
            ("required".to_owned(), required.into()),
            ("additionalProperties".to_owned(), json!(false)),
        ])
    }

    fn read(mut given: Map<String, Value>) -> Result<Self> {
        // Models write a target as its text alone, as task files do.
        for (name, value) in &mut given {
            if value.is_string() && matches!(loose_name(name).as_str(), "target" | "to") {
                *value = json!({"text": value.take()});
            }
        }
        Ok(decode_as(
            given.into(),
            &Self::schema().into(),
            Reading::Lenient,
        )?)
    }
}

/// Declares structs that are [`Arguments`]. A field is required unless it is an `Option`, and
/// `..name: Group` takes in the fields of another such struct.
macro_rules! arguments {
    ($(
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $($visibility:vis $field:ident: $type:ty,)*
            $(..$group_visibility:vis $group:ident: $group_type:ty,)*
        }
    )+) => {$(
        $(#[$attribute])*
        #[derive(serde::Deserialize)]
        pub struct $name {
            $($visibility $field: $type,)*
            $(#[serde(flatten)] $group_visibility $group: $group_type,)*
        }

        impl $crate::mcp::arguments::Arguments for $name {
            fn fields() -> Vec<$crate::mcp::arguments::Field> {
                let own = [$($crate::mcp::arguments::Field {
                    name: stringify!($field),
                    is_required: !stringify!($type).starts_with("Option"),
                }),*];
                own.into_iter()$(.chain(<$group_type>::fields()))*.collect()
            }
        }
    )+};
}

pub(super) use arguments;
