//! All the rows that a table, a list or a combo box has loaded.

use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};
use tapfleet_driver::{DriverError, Rows};
use tapfleet_protocol::Direction;
use tapfleet_screen::{Row, Table};

use super::{
    bus::{ACCESSIBLE, Bus, COMPONENT, Hung, Object},
    content, grid,
    states::State,
};

const MOST_CELLS: i64 = 50_000;
/// Of more rows than this, only the first and the last are asked where they are.
const MOST_PLACED: usize = 300;
/// The bus drops the calls of a client that waits for too many answers.
const ROWS_AT_ONCE: usize = 32;
const SCROLL_ANYWHERE: u32 = 6;

impl From<Hung> for DriverError {
    fn from(Hung: Hung) -> Self {
        Self::Failed("the application does not answer".to_owned())
    }
}

/// Where a table's or a list's rows are.
enum Source {
    /// A browser counts the rows of headers too, so the first of data may not be 0.
    Grid {
        first: i32,
        height: i32,
        width: i32,
    },
    Items(Vec<Object>),
}

pub struct Reader<'a> {
    pub bus: &'a Bus,
    pub object: &'a Object,
}

impl Reader<'_> {
    pub async fn table(&self, which: Rows) -> Result<Table, DriverError> {
        let (source, headers) = self.source().await?;
        let loaded = source.len();
        let attributes = self.bus.attributes(self.object).await?;
        let count = |name: &str| {
            attributes
                .get(name)
                .and_then(|count| count.parse::<usize>().ok())
        };
        let header_rows = if let Source::Grid { first, .. } = source {
            first as usize
        } else {
            0
        };
        if let (Source::Grid { width, .. }, Some(declared)) = (&source, count("colcount"))
            && declared > *width as usize
        {
            return Err(DriverError::Failed(format!(
                "the table has loaded {width} of its {declared} columns: make the window wider, or read its cells"
            )));
        }

        let is_end = |at: usize| at == 0 || at + 1 == loaded;
        let wanted =
            (0..loaded).filter(|at| which == Rows::All || loaded <= MOST_PLACED || is_end(*at));
        let reading = wanted.map(|at| self.row(&source, at, loaded <= MOST_PLACED || is_end(at)));
        let reading: Vec<_> = reading.collect();
        let mut rows: Vec<(i32, Row)> = stream::iter(reading)
            .buffered(ROWS_AT_ONCE)
            .try_collect()
            .await?;

        // A table that reuses its rows lists them in any order.
        if rows.iter().all(|(_, row)| row.index.is_some()) {
            rows.sort_by_key(|(_, row)| row.index);
        } else if !is_in_order(&rows) {
            rows.sort_by_key(|(top, _)| *top);
        }
        Ok(Table {
            headers,
            rows: rows.into_iter().map(|(_, row)| row).collect(),
            loaded,
            declared: count("rowcount").map(|count| count.saturating_sub(header_rows)),
        })
    }

    /// Nothing for a combo box that holds no list, as a page's own does not.
    pub async fn options(&self) -> Result<Option<Table>, DriverError> {
        let bus = self.bus;
        let Some(list) = bus.children(self.object).await?.into_iter().next() else {
            return Ok(None);
        };
        if !matches!(bus.role(&list).await?.as_str(), "menu" | "list") {
            return Ok(None);
        }
        let own = bus.states(self.object).await?;
        let is_open = match own.has(State::Expandable) {
            true => own.has(State::Expanded),
            false => {
                bus.states(&list).await?.has(State::Showing) && bus.bounds(&list).await?.area() > 0
            }
        };

        let items = items(bus, &list).await?;
        let described = try_join_all(
            items
                .iter()
                .map(async |it| futures::try_join!(bus.name(it), bus.states(it))),
        )
        .await?;
        // A browser's chosen option stays selected while the focus moves. GTK only selects.
        let has_focus = described
            .iter()
            .any(|(_, states)| states.has(State::Focused));
        let mark = if has_focus {
            State::Focused
        } else {
            State::Selected
        };
        let rows: Vec<Row> = described
            .into_iter()
            .map(|(name, states)| Row {
                cells: vec![name],
                is_disabled: !states.is_enabled(),
                is_highlighted: is_open && states.has(mark),
                is_showing: is_open,
                ..Row::default()
            })
            .collect();
        Ok(Some(Table {
            loaded: rows.len(),
            rows,
            ..Table::default()
        }))
    }

    pub async fn scroll_to_end(&self, direction: Direction) -> Result<(), DriverError> {
        let (source, _) = self.source().await?;
        let at = if direction == Direction::Up {
            0
        } else {
            source.len().saturating_sub(1)
        };
        let scrolled = match self.cells(&source, at).await?.into_iter().flatten().next() {
            Some(cell) => {
                self.bus
                    .ask(&cell, COMPONENT, "ScrollTo", &SCROLL_ANYWHERE)
                    .await?
            }
            None => false,
        };
        let refused =
            || DriverError::Unsupported("this application scrolls only by input".to_owned());
        scrolled.then_some(()).ok_or_else(refused)
    }

    /// Also gives the headers.
    async fn source(&self) -> Result<(Source, Vec<String>), DriverError> {
        let Self { bus, object } = *self;
        let size = grid::size(bus, object).await?;
        let items = bus
            .property(object, ACCESSIBLE, "ChildCount")
            .await?
            .unwrap_or(0);
        let (height, width) = size.unwrap_or((items, 1));
        if i64::from(height) * i64::from(width) > MOST_CELLS {
            return Err(DriverError::Failed(format!(
                "it has over {MOST_CELLS} cells, as every spreadsheet has: read single cells, or keep the saved file"
            )));
        }

        if size.is_none() {
            return Ok((Source::Items(self::items(bus, object).await?), Vec::new()));
        }

        let (mut first, mut headers) = (0, vec![String::new(); width.max(0) as usize]);
        while first < height && self.add_header_row(first, &mut headers).await? {
            first += 1;
        }
        if first == 0 {
            let named =
                (0..width).map(
                    async |column| match grid::header(bus, object, column).await? {
                        Some(header) => bus.name(&header).await,
                        None => Ok(String::new()),
                    },
                );
            headers = try_join_all(named).await?;
        }
        if headers.iter().all(String::is_empty) {
            headers.clear();
        }
        Ok((
            Source::Grid {
                first,
                height,
                width,
            },
            headers,
        ))
    }

    /// False if it is a row of data. A header over several columns becomes a part of each one's name.
    async fn add_header_row(&self, row: i32, headers: &mut [String]) -> Result<bool, Hung> {
        let asked =
            (0..headers.len() as i32).map(|column| grid::cell(self.bus, self.object, row, column));
        let cells = try_join_all(asked).await?;
        let roles = try_join_all(cells.iter().flatten().map(|cell| self.bus.role(cell))).await?;
        if !roles.iter().any(|role| role == "column header") {
            return Ok(false);
        }

        for (header, cell) in headers.iter_mut().zip(&cells) {
            let Some(cell) = cell else { continue };
            let name = self.bus.name(cell).await?;
            if !header.ends_with(name.trim()) {
                *header = format!("{header} {}", name.trim()).trim().to_owned();
            }
        }
        Ok(true)
    }

    async fn cells(&self, source: &Source, at: usize) -> Result<Vec<Option<Object>>, Hung> {
        match *source {
            Source::Items(ref items) => Ok(vec![items.get(at).cloned()]),
            Source::Grid { first, width, .. } => {
                let row = first + at as i32;
                try_join_all(
                    (0..width).map(|column| grid::cell(self.bus, self.object, row, column)),
                )
                .await
            }
        }
    }

    /// With its top edge, if it `is_placed`.
    async fn row(
        &self,
        source: &Source,
        at: usize,
        is_placed: bool,
    ) -> Result<(i32, Row), DriverError> {
        let (bus, cells) = (self.bus, self.cells(source, at).await?);
        let texts = (0..cells.len()).map(async |column| match &cells[column] {
            // A cell that spans columns counts in the first.
            Some(cell) if column == 0 || cells[column - 1].as_ref() != Some(cell) => {
                content::of(bus, cell).await
            }
            _ => Ok(Some(String::new())),
        });
        let changed = || {
            DriverError::Failed(
                "the table changed while it was read: wait until it is at rest".to_owned(),
            )
        };
        let mut row = Row {
            cells: try_join_all(texts)
                .await?
                .into_iter()
                .collect::<Option<_>>()
                .ok_or_else(changed)?,
            ..Row::default()
        };
        let Some(first) = cells.iter().flatten().next() else {
            let is_empty_row = bus.states(self.object).await?.is_alive();
            return is_empty_row.then_some((0, row)).ok_or_else(changed);
        };

        if !is_placed {
            return Ok((0, row));
        }

        if let Some(parent) = bus.parent(first).await? {
            row.index = bus
                .attributes(&parent)
                .await?
                .get("rowindex")
                .and_then(|index| index.parse().ok());
        }
        let states = try_join_all(cells.iter().flatten().map(|cell| bus.states(cell))).await?;
        row.is_showing = states.iter().any(|states| states.has(State::Showing));
        Ok((bus.bounds(first).await?.y, row))
    }
}

impl Source {
    fn len(&self) -> usize {
        match self {
            Self::Grid { first, height, .. } => (height - first).max(0) as usize,
            Self::Items(items) => items.len(),
        }
    }
}

/// Rows out of view may claim any place, and a list in columns goes back to the top in each.
fn is_in_order(rows: &[(i32, Row)]) -> bool {
    let mut tops: Vec<i32> = rows
        .iter()
        .filter(|(_, row)| row.is_showing)
        .map(|(top, _)| *top)
        .collect();
    let (was_sorted, count) = (tops.is_sorted(), tops.len());
    tops.sort_unstable();
    tops.dedup();
    was_sorted || tops.len() < count || rows.len() > MOST_PLACED
}

/// Those in groups too, without separators.
async fn items(bus: &Bus, list: &Object) -> Result<Vec<Object>, Hung> {
    let children = bus.children(list).await?;
    let mut items = Vec::new();
    for (child, role) in children
        .iter()
        .zip(try_join_all(children.iter().map(|it| bus.role(it))).await?)
    {
        match role.as_str() {
            "separator" | "scroll bar" => {}
            "panel" | "section" => items.extend(Box::pin(self::items(bus, child)).await?),
            _ => items.push(child.clone()),
        }
    }
    Ok(items)
}
