//! A control, and the value that it holds.

use tapfleet_protocol::{Element, Widget};

use super::{
    choice::Choice,
    date::{self, Moment},
    date_box::DateBox,
    radios,
};
use crate::{FieldKind, Tree};

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub tree: &'a Tree,
    /// For a radio group, one of its buttons.
    pub element: &'a Element,
    pub kind: FieldKind,
}

impl<'a> Field<'a> {
    /// The control that the element is, or is a part of, or is wrapped around.
    pub fn of(tree: &'a Tree, element: &'a Element) -> Option<Self> {
        let found = |element, kind| {
            Some(Self {
                tree,
                element,
                kind,
            })
        };
        if let Some((own, kind)) = tree
            .lineage(element)
            .find_map(|it| Some((it, FieldKind::of(it)?)))
        {
            // A native combo box that takes text holds a text field.
            let inner = tree
                .within(own)
                .find(|it| it.editable && it.role == "textbox");
            return match (kind, inner) {
                (FieldKind::Select, Some(inner)) => found(inner, FieldKind::Text),
                _ if own.is(Widget::Spinner) && DateBox::showing(&own.value, None).is_some() => {
                    found(own, FieldKind::DateBox)
                }
                _ => found(own, kind),
            };
        }

        let inside = outermost(tree, element);
        match inside[..] {
            [] if date::parts(tree, element).is_some() => found(element, FieldKind::Date),
            // A web page's cell takes no typing.
            [] if element.role == "cell" && !tree.is_in_page(element) && !tree.layers.is_phones => {
                found(element, FieldKind::Cell)
            }
            [first, ..] if inside.iter().all(|it| it.role == "radio") => {
                let is_one_group = radios::group(tree, first).len() >= inside.len();
                found(first, FieldKind::RadioGroup).filter(|_| is_one_group)
            }
            [only] => Self::of(tree, only),
            _ => None,
        }
    }

    /// The same control in a later tree.
    pub fn in_tree(self, later: &Tree) -> Option<Field<'_>> {
        let element = self
            .unmoved_in(later)
            .or_else(|| later.successor(self.element))?;
        Some(Field {
            tree: later,
            element,
            kind: self.kind,
        })
    }

    /// A field without a name is known by its place while no label above or beside it has moved. The focus may have gone on.
    fn unmoved_in(self, later: &Tree) -> Option<&Element> {
        let own = self.element;
        let has_moved = |label: &Element| {
            let mut namesakes = later
                .visible()
                .filter(|it| it.text == label.text)
                .peekable();
            namesakes.peek().is_some() && namesakes.all(|it| it.bounds != label.bounds)
        };
        let mut labels = (self.tree.visible())
            .filter(|it| it.bounds.y < own.bounds.bottom())
            .filter(|it| !it.text.is_empty() && !self.tree.holds(it, own));
        if !own.text.is_empty() || !own.id.is_empty() || labels.any(has_moved) {
            return None;
        }
        let is_same = |it: &&Element| (&it.role, it.bounds) == (&own.role, own.bounds);
        later.visible().filter(is_same).last()
    }

    pub fn is_in_spreadsheet(self) -> bool {
        self.tree
            .ancestors(self.element)
            .any(|outer| outer.role == "documentspreadsheet")
    }

    /// As `set` takes it. A secret in it is not hidden.
    pub fn value(self) -> String {
        let Self {
            tree,
            element,
            kind,
        } = self;
        let chosen = |choices: Vec<Choice<'_>>| {
            let chosen = choices.into_iter().filter(|choice| choice.is_chosen());
            chosen
                .map(|choice| choice.label)
                .collect::<Vec<_>>()
                .join("\n")
        };
        match kind {
            FieldKind::Toggle | FieldKind::Radio => (element.checked == Some(true)).to_string(),
            FieldKind::RadioGroup => chosen(self.choices()),
            FieldKind::ListBox if element.value.is_empty() => chosen(self.choices()),
            FieldKind::Date => self
                .moment()
                .map(|moment| moment.to_string())
                .unwrap_or_default(),
            // Android shows the chosen option as a label inside.
            FieldKind::Select if element.value.is_empty() => {
                let inner = tree.within(element).skip(1).find(|it| !it.text.is_empty());
                inner.map(|it| it.text.clone()).unwrap_or_default()
            }
            FieldKind::Cell => element.content().to_owned(),
            // Rich text is in the paragraphs inside.
            FieldKind::Text if element.details.is_multiline && element.value.trim().is_empty() => {
                tree.lines(element).join("\n")
            }
            _ => element.value.clone(),
        }
    }

    /// The value as it may leave the worker.
    pub fn redacted_value(self) -> String {
        let tree = &self.tree.redacted();
        let element = tree
            .get(self.element.number)
            .unwrap_or(self.element.redacted());
        Field {
            tree,
            element,
            kind: self.kind,
        }
        .value()
    }

    /// The options that show, of a radio group or a list box.
    pub fn choices(self) -> Vec<Choice<'a>> {
        match self.kind {
            FieldKind::Radio | FieldKind::RadioGroup => radios::group(self.tree, self.element),
            _ => self.tree.choices_in(self.element),
        }
    }

    /// Nothing unless each part is filled in.
    pub fn moment(self) -> Option<Moment> {
        match self.kind {
            FieldKind::DateBox => DateBox::showing(&self.element.value, None)?.moment(),
            _ => Moment::shown_by(&date::parts(self.tree, self.element)?),
        }
    }

    /// Each part of a date field, with the keys that make it show `moment`, or that empty it.
    pub fn date_entries(
        self,
        moment: Option<&Moment>,
    ) -> Result<Vec<(&'a Element, String)>, String> {
        let parts = date::parts(self.tree, self.element).ok_or(
            "its day, month and year cannot be told apart: type into each with input_text",
        )?;
        date::entries(&parts, moment)
    }

    /// How a text field wants a date written, such as `DD.MM.YYYY`, if it says.
    pub fn date_pattern(self) -> Option<String> {
        let Element {
            details,
            text,
            description,
            ..
        } = self.element;
        [&details.hint, text, description]
            .into_iter()
            .find_map(|it| date::pattern_in(it))
    }
}

/// The controls inside an element, without those that are parts of others.
fn outermost<'a>(tree: &'a Tree, outer: &Element) -> Vec<&'a Element> {
    let mut fields: Vec<&Element> = Vec::new();
    for inner in tree.within(outer).filter(|it| crate::is_field(it)) {
        if !fields.last().is_some_and(|last| tree.holds(last, inner)) {
            fields.push(inner);
        }
    }
    fields
}
