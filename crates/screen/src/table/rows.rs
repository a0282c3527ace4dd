//! The rows of a table, a list or a select.

use tapfleet_protocol::Element;

use crate::{Field, Tree};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// Empty if it has none.
    pub headers: Vec<String>,
    pub rows: Vec<Row>,
    /// How many rows the application has loaded, also if only the first and the last are given.
    pub loaded: usize,
    /// How many rows it says that there are in all.
    pub declared: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    pub cells: Vec<String>,
    /// Its place in the whole table, where a table that loads only a part of its rows says.
    pub index: Option<usize>,
    /// False while it is scrolled out of view.
    pub is_showing: bool,
    /// It is at the edge of the view, so a part of its text may be missing.
    pub is_cut: bool,
    pub is_disabled: bool,
    /// It is the option of an open select that Enter would choose.
    pub is_highlighted: bool,
}

impl Table {
    /// The rows that show, for a platform that tells no more than its tree.
    pub fn showing(tree: &Tree, table: &Element) -> Self {
        let inside = |roles: &'static [&str]| {
            tree.within(table)
                .filter(move |it| roles.contains(&it.role.as_str()))
        };
        let text = |element: &Element| match Field::of(tree, element) {
            Some(field) if table.role == "table" && tree.holds(element, field.element) => {
                field.value()
            }
            _ => tree.lines(element).join("\n"),
        };
        let row = |cells: &[&Element]| Row {
            cells: cells.iter().map(|cell| text(cell)).collect(),
            is_showing: true,
            is_cut: cells[0].bounds.y <= table.bounds.y
                || cells[0].bounds.bottom() >= table.bounds.bottom(),
            ..Row::default()
        };

        let rows: Vec<Row> = if table.role == "table" {
            let mut cells: Vec<&Element> = inside(&["cell", "rowheader"]).collect();
            cells.sort_by_key(|cell| (cell.bounds.y, cell.bounds.x));
            cells
                .chunk_by(|a, b| a.bounds.y == b.bounds.y)
                .map(row)
                .collect()
        } else {
            let mut items: Vec<&Element> = tree
                .within(table)
                .filter(|it| it.parent == Some(table.number))
                .collect();
            items.sort_by_key(|item| (item.bounds.y, item.bounds.x));
            let rows = items.chunks(1).map(row);
            rows.filter(|row| !row.cells[0].is_empty()).collect()
        };
        Self {
            headers: inside(&["columnheader"]).map(text).collect(),
            loaded: rows.len(),
            rows,
            declared: None,
        }
    }

    /// A key for each column, even for one whose header is empty or comes twice.
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = Vec::new();
        for (header, place) in self.headers.iter().zip(1..) {
            let header = header.split_whitespace().collect::<Vec<_>>().join(" ");
            let base = if header.is_empty() {
                format!("column {place}")
            } else {
                header
            };
            let mut numbered =
                std::iter::once(base.clone()).chain((2..).map(|count| format!("{base} {count}")));
            let key = numbered.find(|key| !keys.contains(key));
            keys.extend(key);
        }
        keys
    }
}
