//! How an action names a place on the screen.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Point, Selector, maestro::as_yaml, quoted};

/// A place on the screen. Give any of `text`, `id` and `role`, with the narrowing fields; or `row` and `column`;
/// or `x` and `y`; or `point`; or `describe`; or `image`; or `element`; or `maestro`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// A label or a field's content, in any letter case. Descriptions and ids are tried after labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1)]
    pub text: Option<String>,
    /// The id that the application gave the element.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1)]
    pub id: Option<String>,
    /// The kind of element, such as `button` or `textbox`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1)]
    pub role: Option<String>,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub matching: Option<Match>,
    /// Which of several matches to take, from 0: the nearest first if it is placed beside another target, and else
    /// in the order of the element list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 100_000)]
    pub index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// As the current tab is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focused: Option<bool>,
    /// Only elements in the table row that has a cell with this text. With `column`, it names a cell by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1)]
    pub row: Option<String>,
    /// Only elements in the table column that has this header.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1)]
    pub column: Option<String>,
    /// Only elements inside this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub within: Option<Box<Target>>,
    /// Only elements on the same row as this one and to its right, the nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub right_of: Option<Box<Target>>,
    /// Only elements lower on the screen than this one, the nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub below: Option<Box<Target>>,
    /// Only elements on the same row as this one and to its left, the nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub left_of: Option<Box<Target>>,
    /// Only elements higher on the screen than this one, the nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub above: Option<Box<Target>>,
    /// Only elements that have this one inside them. By itself, it names the innermost of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub contains: Option<Box<Target>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maestro: Option<Box<Selector>>,
    /// A place on the screen, or in the element that the other fields name: `50%, 90%` of its width and height, or
    /// `10, 20` pixels from its top left corner.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1, max_length = 100)]
    pub point: Option<String>,
    /// What it looks like, in words. A vision model finds it, unless an element has just that text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1, max_length = 1_000)]
    pub describe: Option<String>,
    /// A PNG or a JPEG in base64, cut from a screenshot of the device. The journal leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(min_length = 1)]
    pub image: Option<String>,
    /// The least score with which `image` counts as found; 0.9 if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0.1, maximum = 1)]
    pub confidence: Option<f64>,
    /// Of the element list that `element` is a number in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observation_id: Option<uuid::Uuid>,
    /// A number in an element list. Scripts cannot use it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 1_000_000)]
    pub element: Option<u32>,
    /// Pixels from the left edge of the full-size screenshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 100_000)]
    pub x: Option<i32>,
    /// Pixels from the top edge of the full-size screenshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 0, maximum = 100_000)]
    pub y: Option<i32>,
}

/// How `text` and `id` are compared. Without it a label must fit whole, but for an ellipsis or a colon at its end, or
/// be one line of a merged label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Match {
    Exact,
    Contains,
    Regex,
}

impl Target {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: Some(text.into()),
            ..Self::default()
        }
    }

    pub fn at(Point { x, y }: Point) -> Self {
        Self {
            x: Some(x),
            y: Some(y),
            ..Self::default()
        }
    }

    pub fn point(&self) -> Option<Point> {
        Some(Point {
            x: self.x?,
            y: self.y?,
        })
    }

    /// Whether it is looked up in the tree, by its words or its state.
    #[doc(hidden)]
    pub fn is_named(&self) -> bool {
        let has_words = self.text.is_some() || self.id.is_some() || self.role.is_some();
        let is_singled_out = self.contains.is_some() || self.focused == Some(true);
        has_words || is_singled_out || self.is_cell() || self.maestro.is_some()
    }

    /// Whether its matches are ordered by their distance from another target.
    #[doc(hidden)]
    pub fn is_nearest_first(&self) -> bool {
        [&self.right_of, &self.below, &self.left_of, &self.above]
            .into_iter()
            .any(Option::is_some)
    }

    /// Whether it or an anchor goes by which element has the focus.
    #[doc(hidden)]
    pub fn needs_focus(&self) -> bool {
        let mut selectors = self.maestro.iter().flat_map(|selector| selector.all());
        self.focused.is_some()
            || selectors.any(|selector| selector.focused.is_some())
            || self.anchors().any(|(_, anchor)| anchor.needs_focus())
    }

    /// As its file would have it.
    #[doc(hidden)]
    pub fn as_yaml(&self) -> String {
        match &self.maestro {
            Some(selector) => selector.to_string(),
            None => as_yaml(&serde_json::json!(self)),
        }
    }

    /// Whether it is looked for in the screen's picture, and not among its elements.
    #[doc(hidden)]
    pub fn is_visual(&self) -> bool {
        self.describe.is_some() || self.image.is_some()
    }

    /// Whether it means a table's cell itself, and not something in it.
    #[doc(hidden)]
    pub fn is_cell(&self) -> bool {
        let has_own_name = self.text.is_some() || self.id.is_some() || self.role.is_some();
        self.row.is_some() && self.column.is_some() && !has_own_name
    }

    /// The fields that may hold placeholders, with their names.
    #[doc(hidden)]
    pub fn templates(&self) -> impl Iterator<Item = (&'static str, &String)> {
        [
            ("text", &self.text),
            ("id", &self.id),
            ("describe", &self.describe),
            ("row", &self.row),
            ("column", &self.column),
        ]
        .into_iter()
        .filter_map(|(field, text)| Some((field, text.as_ref()?)))
    }

    /// The targets that narrow this one, with their field names.
    #[doc(hidden)]
    pub fn anchors(&self) -> impl Iterator<Item = (&'static str, &Target)> {
        [
            ("within", &self.within),
            ("right_of", &self.right_of),
            ("below", &self.below),
            ("left_of", &self.left_of),
            ("above", &self.above),
            ("contains", &self.contains),
        ]
        .into_iter()
        .filter_map(|(field, anchor)| Some((field, anchor.as_deref()?)))
    }

    #[doc(hidden)]
    pub fn anchors_mut(&mut self) -> impl Iterator<Item = &mut Target> {
        [
            &mut self.within,
            &mut self.right_of,
            &mut self.below,
            &mut self.left_of,
            &mut self.above,
            &mut self.contains,
        ]
        .into_iter()
        .filter_map(Option::as_deref_mut)
    }

    /// Compiles the `text` or `id` of a target whose `match` is `regex`.
    #[doc(hidden)]
    pub fn regex(pattern: &str) -> Result<regex::Regex, regex::Error> {
        regex::RegexBuilder::new(pattern)
            .case_insensitive(true)
            .size_limit(crate::pattern::MOST_COMPILED_BYTES)
            .build()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = |state: Option<bool>, yes: &str, no: &str| {
            state.map(|is| if is { yes } else { no }.to_owned())
        };
        let words = [
            self.point().map(|point| point.to_string()),
            self.element.map(|number| format!("element {number}")),
            state(self.enabled, "enabled", "disabled"),
            state(self.checked, "checked", "unchecked"),
            state(self.selected, "selected", "unselected"),
            state(self.focused, "focused", "unfocused"),
            self.maestro.as_ref().map(ToString::to_string),
            self.role.clone(),
            self.describe.clone(),
            self.image.as_ref().map(|_| "the image".to_owned()),
            self.text.as_deref().map(quoted),
            self.id.as_ref().map(|id| format!("#{id}")),
            self.is_cell().then(|| "the cell".to_owned()),
            self.row
                .as_deref()
                .map(|row| format!("in row {}", quoted(row))),
            self.column
                .as_deref()
                .map(|column| format!("in column {}", quoted(column))),
            self.index.map(|index| format!("[{index}]")),
            self.point.as_ref().map(|point| format!("at {point}")),
        ];
        let anchors = self.anchors().map(|(field, anchor)| match field {
            "contains" => format!("containing {anchor}"),
            _ => format!("{} {anchor}", field.replace('_', " ")),
        });
        f.write_str(
            &words
                .into_iter()
                .flatten()
                .chain(anchors)
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}
