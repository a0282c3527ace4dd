//! The maps that many types hold.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

pub type Labels = BTreeMap<String, String>;
pub type Variables = BTreeMap<String, String>;
pub type LaunchArguments = BTreeMap<String, Value>;
pub type Output = Map<String, Value>;
