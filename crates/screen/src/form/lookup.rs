//! Finds the control that a target names, by its own label or by its caption.

use tapfleet_protocol::{Element, Target};

use super::{caption, field::Field};
use crate::{FieldKind, Miss, Purpose, Tree, is_field};

#[doc(hidden)]
impl Tree {
    pub fn field(&self, target: &Target) -> Result<Field<'_>, Miss> {
        let named = self.find_all(target, Purpose::Value)?;
        let mut fields: Vec<Field<'_>> = named
            .iter()
            .filter_map(|it| self.field_named_by(it))
            .collect();
        // Text in a cell may be the caption of the next, and must not be overwritten for that.
        let is_by_content = |cell: &Element| {
            target.row.is_none()
                && target
                    .text
                    .as_ref()
                    .is_some_and(|text| !text.eq_ignore_ascii_case(&cell.id))
        };
        fields.retain(|field| field.kind != FieldKind::Cell || !is_by_content(field.element));
        fields.dedup_by_key(|field| field.element.number);

        // A dialog may repeat a field of the window behind it.
        let rank = |field: &Field<'_>| {
            (
                self.free_part(field.element).is_err(),
                !field.element.enabled || field.element.details.is_read_only,
            )
        };
        let best = fields.iter().map(rank).min();
        let is_nearest_first = target.is_nearest_first();
        fields.retain(|field| is_nearest_first || Some(rank(field)) == best);
        match fields[..] {
            [] => Err(Miss::NoField(named[0].to_string())),
            [only] => Ok(only),
            [nearest, ..] if is_nearest_first => Ok(nearest),
            _ => Err(Miss::Ambiguous {
                target: target.to_string(),
                count: fields.len(),
            }),
        }
    }

    /// The control whose value a `read` of the target means, if it means one and not some text.
    pub fn field_to_read(&self, target: &Target) -> Option<Field<'_>> {
        let (field, named) = (
            self.field(target).ok()?,
            self.find(target, Purpose::Value).ok()?,
        );
        let is_by_caption =
            target.text.is_some() && target.role.is_none() && target.matching.is_none();
        let is_meant = match field.kind {
            // Who gives the state, or no name, wants to know the label.
            FieldKind::Toggle | FieldKind::Radio => {
                let is_named = target.text.is_some() || target.id.is_some();
                is_named && target.checked.is_none() && (is_field(named) || is_by_caption)
            }
            FieldKind::ListBox => target.role.is_none() && (is_field(named) || is_by_caption),
            FieldKind::Date | FieldKind::RadioGroup if named.role.ends_with("group") => true,
            _ => is_field(named) || is_by_caption,
        };
        is_meant.then_some(field)
    }

    fn field_named_by<'a>(&'a self, element: &'a Element) -> Option<Field<'a>> {
        Field::of(self, element).or_else(|| {
            let field = Field::of(self, caption::control_of(self, element)?)?;
            let is_group =
                field.kind == FieldKind::Radio && !caption::labels(self, element, field.element);
            Some(if is_group {
                Field {
                    kind: FieldKind::RadioGroup,
                    ..field
                }
            } else {
                field
            })
        })
    }
}
