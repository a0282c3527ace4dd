//! Writes a step such as `- tap: Wi-Fi` out in full.

use serde_json::{Map, Value};
use tapfleet_protocol::{ActionClass, ActionFacts, Invalid, loose_name, nearest, schema};

use crate::lookalikes;

type Fields = Map<String, Value>;

/// Where the fields of a step were written.
#[derive(Default)]
pub struct Form {
    /// The key that names the action.
    key: String,
    /// The fields that stood under that key.
    inner: Vec<String>,
    /// Whether a list stood there, and no fields.
    is_list: bool,
}

impl Form {
    /// The path, within the step as it was written, of a field that holds steps.
    pub fn path_of(&self, field: &str) -> String {
        match self.inner.iter().any(|inner| inner == field) {
            true if self.is_list => self.key.clone(),
            true => format!("{}.{field}", self.key),
            false => field.to_owned(),
        }
    }
}

/// The steps inside a block stay as they are.
pub fn expand(step: &mut Value) -> Result<Form, Invalid> {
    let mut fields = match step.take() {
        Value::Object(fields) => fields,
        Value::String(name) => Map::from_iter([(name, Value::Null)]),
        _ => {
            return Err(Invalid::new(
                "",
                "a step names its action, as in `- tap: OK`",
            ));
        }
    };
    if key_for(&fields, "action").is_some() {
        lookalikes::check_comparison(&fields)?;
        *step = fields.into();
        return Ok(Form::default());
    }

    let (key, name, action) = sole_action(&fields)?;
    let value = fields.remove(&key).unwrap_or_default();
    if name == "if" {
        lookalikes::check_condition(&value)?;
    }
    let is_list = value.is_array();
    let under = spread(name, action, value)?;
    let inner = under.keys().cloned().collect();
    for (field, value) in under {
        insert_once(&mut fields, field, value)?;
    }

    gather(&mut fields, action, "comparison", "value")?;
    gather(&mut fields, action, "target", "text")?;
    lookalikes::check_comparison(&fields)?;
    if name == "for_each"
        && let Some(list) = key_for(&fields, "in").filter(|key| fields[key].is_array())
    {
        let items = fields.remove(&list).unwrap_or_default();
        insert_once(&mut fields, "items".to_owned(), items)?;
    }
    fields.insert("action".to_owned(), name.into());
    *step = fields.into();
    Ok(Form {
        key,
        inner,
        is_list,
    })
}

pub fn actions() -> impl Iterator<Item = (&'static str, &'static Value)> {
    schema::variants(schema::named("Action"))
}

/// The field that a list after the action's name fills, if that is not its main field.
pub fn list_field(name: &str, action: &Value) -> Option<&'static str> {
    let is_block = ActionFacts::named(name).is_some_and(|facts| facts.class == ActionClass::Block);
    ["items", "steps"]
        .into_iter()
        .find(|field| is_block && has(action, field))
}

pub fn main_field(name: &str) -> &'static str {
    ActionFacts::named(name).map_or("target", |facts| facts.main_field)
}

/// The key that names the step's action, that action's proper name, and its schema.
fn sole_action(fields: &Fields) -> Result<(String, &'static str, &'static Value), Invalid> {
    let named = |key: &String| {
        let loose = loose_name(key);
        actions()
            .find(|(name, _)| loose_name(name) == loose)
            .map(|(name, action)| (key.clone(), name, action))
    };
    let mut found = fields.keys().filter_map(named);
    let message = match (found.next(), found.next()) {
        (Some(only), None) => return Ok(only),
        (Some((_, first, _)), Some((_, second, _))) => {
            let remedy = match [first, second] {
                both if both.contains(&"if") => ", and put what depends on the if under `then:`",
                both if both.contains(&"retry") => ", and put what is retried under `steps:`",
                _ => "",
            };
            format!("{first} and {second} are in one step: begin each with a dash{remedy}")
        }
        (None, _) => lacking_action(fields),
    };
    Err(Invalid::new("", message))
}

fn lacking_action(fields: &Fields) -> String {
    if let Some(joined) = fields.keys().find(|key| key.contains(':')) {
        return format!("{joined:?} needs a space after its colon");
    }
    if let Some(branch) = key_for(fields, "then").or(key_for(fields, "else"))
        && fields.len() == 1
    {
        return format!("{branch} belongs to an if: write it under the `if`, without a dash");
    }

    let names = || actions().map(|(name, _)| name);
    let misspelt = fields
        .keys()
        .find_map(|key| Some((key, nearest(key, names())?)));
    match misspelt {
        Some((key, meant)) => format!("unknown action {key:?}; did you mean {meant:?}?"),
        None => format!(
            "this step has no action: use one of {}",
            names().collect::<Vec<_>>().join(", ")
        ),
    }
}

/// The fields that the value after an action's name stands for.
fn spread(name: &str, action: &Value, value: Value) -> Result<Fields, Invalid> {
    let main = list_field(name, action)
        .filter(|_| value.is_array())
        .unwrap_or(main_field(name));
    match value {
        Value::Null if name != "if" && (main == "target" || main == "text") => Err(Invalid::new(
            "",
            format!(
                "{name} has nothing after it: text that begins with # needs quotes, and so do null and ~"
            ),
        )),
        Value::Null => Ok(Map::new()),
        Value::Object(given) => Ok(given),
        // `hide_keyboard: false` must not hide it.
        _ if main == "purpose" => Err(Invalid::new(
            "",
            format!("{name} takes no value: write just `- {name}`"),
        )),
        value => Ok(Map::from_iter([(main.to_owned(), value)])),
    }
}

/// `tap: {id: ok, button: right}` mixes a target's fields with the action's own. This moves them
/// into `part`, where a plain value stands for the field `main`.
fn gather(fields: &mut Fields, action: &Value, part: &str, main: &str) -> Result<(), Invalid> {
    if !has(action, part) {
        return Ok(());
    }
    let whole = schema::resolve(&action["properties"][part]);
    let belongs = |(key, _): &(String, Value)| !has(action, key) && fits(whole, action, key);
    let (loose, own): (Fields, Fields) = std::mem::take(fields).into_iter().partition(belongs);
    *fields = own;

    let key = key_for(fields, part).unwrap_or(part.to_owned());
    let mut gathered = match fields.remove(&key) {
        None | Some(Value::Null) if loose.is_empty() => return Ok(()),
        None | Some(Value::Null) => Map::new(),
        Some(Value::Object(given)) => given,
        Some(list @ Value::Array(_)) => return insert_once(fields, key, list),
        Some(plain) => Map::from_iter([(main.to_owned(), plain)]),
    };
    for (field, value) in loose {
        insert_once(&mut gathered, field, value)?;
    }
    insert_once(fields, key, gathered.into())
}

/// A misspelt key goes where the decoder can suggest the field that it is most like.
fn fits(part: &Value, action: &Value, key: &str) -> bool {
    let holders = [
        action,
        schema::resolve(&action["properties"]["target"]),
        schema::resolve(&action["properties"]["comparison"]),
    ];
    let known = || holders.into_iter().flat_map(field_names);
    let meant = known()
        .find(|name| loose_name(name) == loose_name(key))
        .or_else(|| nearest(key, known()));
    meant.is_some_and(|name| has(part, name) && !has(action, name))
}

fn insert_once(fields: &mut Fields, field: String, value: Value) -> Result<(), Invalid> {
    match fields.insert(field.clone(), value) {
        Some(_) => Err(Invalid::new(field, "is given twice: keep one")),
        None => Ok(()),
    }
}

/// The key by which a file spells this field.
pub fn key_for(fields: &Fields, field: &str) -> Option<String> {
    let field = loose_name(field);
    fields.keys().find(|key| loose_name(key) == field).cloned()
}

pub fn field_names(schema: &Value) -> impl Iterator<Item = &str> {
    let fields = schema["properties"].as_object().into_iter().flatten();
    fields.map(|(name, _)| name.as_str())
}

pub fn has(schema: &Value, key: &str) -> bool {
    let key = loose_name(key);
    field_names(schema).any(|field| loose_name(field) == key)
}
