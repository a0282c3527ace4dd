//! Selectors, and the conditions that are made of them.

use tapfleet_protocol::{self as protocol, ElementTrait};

use super::reader::{Fields, Value};
use crate::{
    command::{Condition, FlowPlatform},
    selector::{Relation, Selector},
    values,
};

/// Maestro takes these in any selector, though most mean something only to a tap.
const OPTIONS: [&str; 10] = [
    "optional",
    "label",
    "point",
    "start",
    "end",
    "repeat",
    "delay",
    "retryTapIfNoChange",
    "waitUntilVisible",
    "waitToSettleTimeoutMs",
];

const RELATIONS: [(&str, Relation); 6] = [
    ("below", Relation::Below),
    ("above", Relation::Above),
    ("leftOf", Relation::LeftOf),
    ("rightOf", Relation::RightOf),
    ("childOf", Relation::ChildOf),
    ("containsChild", Relation::ContainsChild),
];

/// One that stands under a key of its own.
pub fn selector(value: Value) -> Option<Box<Selector>> {
    let fields = value.fields_or("text")?;
    let selector = any_among(&fields);
    fields.refuse_unknown();
    Some(selector)
}

/// As in Maestro, one that says nothing fits every element.
pub fn any_among(fields: &Fields) -> Box<Selector> {
    Box::new(among(fields).unwrap_or_default())
}

/// For input, which must land on something that was named.
pub fn required(fields: &Fields) -> Option<Selector> {
    let problems = fields.owner.reader.count();
    let selector = among(fields);
    if selector.is_none() && fields.owner.reader.count() == problems && !fields.has_unknown() {
        let remedy = "give `text`, `id` or `point`, in quotes if it begins with #";
        return fields
            .owner
            .refuse(format!("this would fit any element: {remedy}"));
    }
    selector
}

/// Nothing if the fields say nothing about an element.
pub fn among(fields: &Fields) -> Option<Selector> {
    fields.allow(&OPTIONS);
    let single = |(name, relation)| Some((relation, *fields.read(name, selector)?));
    let descendants = fields.read("containsDescendants", |it| it.list(selector));
    let descendants = descendants.into_iter().flatten();
    let descendants = descendants.map(|it| (Relation::ContainsDescendant, *it));

    let selector = Selector {
        text: fields.read("text", Value::text),
        id: fields.read("id", Value::text),
        index: fields.read("index", |it| it.text_for(values::index)),
        has_css: fields.read("css", Value::string).is_some(),
        fixed: protocol::Selector {
            enabled: fields.read("enabled", Value::flag),
            selected: fields.read("selected", Value::flag),
            checked: fields.read("checked", Value::flag),
            focused: fields.read("focused", Value::flag),
            width: fields.read("width", Value::whole),
            height: fields.read("height", Value::whole),
            tolerance: fields.read("tolerance", Value::whole),
            traits: fields.read("traits", traits).unwrap_or_default(),
            ..protocol::Selector::default()
        },
        related: RELATIONS
            .into_iter()
            .filter_map(single)
            .chain(descendants)
            .collect(),
    };
    (selector != Selector::default()).then_some(selector)
}

fn traits(value: Value) -> Option<Vec<ElementTrait>> {
    let known = [
        ("text", ElementTrait::Text),
        ("long-text", ElementTrait::LongText),
        ("square", ElementTrait::Square),
    ];
    let names = value.string()?.split_whitespace();
    value.accept(
        names
            .map(|name| values::one_of(name, "trait", &known))
            .collect(),
    )
}

/// That of `when` or `while`.
pub fn condition(value: Value) -> Option<Condition> {
    let platforms = [
        ("Android", FlowPlatform::Android),
        ("iOS", FlowPlatform::Ios),
        ("Web", FlowPlatform::Web),
    ];
    let fields = value.fields()?;
    let condition = Condition {
        platform: fields.read("platform", |it| it.one_of("platform", &platforms)),
        script: fields.read("true", Value::code),
        ..visibility(&fields)
    };
    fields.allow(&["label", "optional"]);
    fields.refuse_unknown();
    Some(condition)
}

pub fn visibility(fields: &Fields) -> Condition {
    Condition {
        visible: fields.read("visible", selector),
        not_visible: fields.read("notVisible", selector),
        ..Condition::default()
    }
}
