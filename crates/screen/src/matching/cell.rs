//! Narrows a target to a table's row and column.

use tapfleet_protocol::{Element, Target};

use super::label::Label;
use crate::Tree;

impl Tree {
    pub(super) fn keep_in_row_and_column(&self, pool: &mut Vec<&Element>, target: &Target) {
        if target.is_cell() {
            pool.retain(|element| is_cell(element));
        }
        if let Some(row) = &target.row {
            let keys = self.cells_saying(row);
            pool.retain(|element| {
                let middle = element.bounds.center().y;
                let is_beside =
                    |key: &Element| (key.bounds.y..key.bounds.bottom()).contains(&middle);
                keys.iter()
                    .any(|key| is_beside(key) && self.share_table(key, element))
            });
        }
        if let Some(column) = &target.column {
            let (label, headers) = (Label::new(column), self.cells_saying(column));
            pool.retain(|element| {
                let Some(cell) = self.cell_of(element) else {
                    return false;
                };
                if !cell.details.column.is_empty() {
                    return label.fit(&cell.details.column).is_some();
                }
                let middle = cell.bounds.center();
                let is_above = |header: &Element| {
                    (header.bounds.x..header.bounds.right()).contains(&middle.x)
                        && header.bounds.bottom() <= middle.y
                };
                headers
                    .iter()
                    .any(|header| is_above(header) && self.share_table(header, cell))
            });
        }
    }

    fn cells_saying(&self, text: &str) -> Vec<&Element> {
        let label = Label::new(text);
        self.visible()
            .filter(|element| label.fit(element.content()).is_some())
            .filter_map(|element| self.cell_of(element))
            .collect()
    }

    fn cell_of<'a>(&'a self, element: &'a Element) -> Option<&'a Element> {
        self.lineage(element).find(|it| is_cell(it))
    }

    fn share_table(&self, one: &Element, other: &Element) -> bool {
        let table = |element: &Element| {
            self.ancestors(element)
                .find(|outer| outer.role == "table")
                .map(|table| table.number)
        };
        table(one) == table(other)
    }
}

fn is_cell(element: &Element) -> bool {
    matches!(element.role.as_str(), "cell" | "rowheader" | "columnheader")
}
