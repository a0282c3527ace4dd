//! A selector whose texts are still to be evaluated.

use tapfleet_protocol as protocol;

use crate::{text::Text, values};

pub(crate) const NO_CSS: &str =
    "`css` cannot be used, since a page is seen as a screen reader sees it: give `text` or `id`";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    pub text: Option<Text>,
    pub id: Option<Text>,
    pub index: Option<Text>,
    /// No element can be found by it.
    pub has_css: bool,
    /// The states, the size and the traits, which hold no script.
    pub fixed: protocol::Selector,
    pub related: Vec<(Relation, Selector)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Below,
    Above,
    LeftOf,
    RightOf,
    ChildOf,
    ContainsChild,
    ContainsDescendant,
}

impl Selector {
    /// Also those of the selectors inside it.
    pub fn texts(&self) -> Vec<&Text> {
        let own = [&self.text, &self.id, &self.index].into_iter().flatten();
        let inner = self.related.iter().flat_map(|(_, inner)| inner.texts());
        own.chain(inner).collect()
    }

    pub(crate) fn uses_css(&self) -> bool {
        self.has_css || self.related.iter().any(|(_, inner)| inner.uses_css())
    }

    pub fn resolve(
        &self,
        value_of: &dyn Fn(&Text) -> String,
    ) -> Result<protocol::Selector, String> {
        if self.has_css {
            return Err(NO_CSS.to_owned());
        }
        let index = self.index.as_ref().map(|it| values::index(&value_of(it)));
        let mut resolved = protocol::Selector {
            text: self.text.as_ref().map(value_of),
            id: self.id.as_ref().map(value_of),
            index: index.transpose()?,
            ..self.fixed.clone()
        };

        for (relation, inner) in &self.related {
            let inner = inner.resolve(value_of)?;
            let place = match relation {
                Relation::Below => &mut resolved.below,
                Relation::Above => &mut resolved.above,
                Relation::LeftOf => &mut resolved.left_of,
                Relation::RightOf => &mut resolved.right_of,
                Relation::ChildOf => &mut resolved.child_of,
                Relation::ContainsChild => &mut resolved.contains_child,
                Relation::ContainsDescendant => {
                    resolved.contains_descendants.push(inner);
                    continue;
                }
            };
            *place = Some(Box::new(inner));
        }
        Ok(resolved)
    }
}
