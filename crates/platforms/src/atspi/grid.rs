//! AT-SPI's tables, which give a cell for a row and a column.

use futures::future::try_join_all;
use tapfleet_protocol::{Point, Rect};

use super::bus::{ACCESSIBLE, Bus, Hung, Object, TABLE};

/// Up to this many, asking for all children is as cheap as finding those in view.
const FEW_CHILDREN: i32 = 300;
const MOST_ROWS_IN_VIEW: usize = 100;
const MOST_COLUMNS_IN_VIEW: usize = 50;
/// Past a frame or a scroll bar, and past a header.
const INSETS: [i32; 3] = [4, 24, 64];

/// Rows and columns.
pub async fn size(bus: &Bus, table: &Object) -> Result<Option<(i32, i32)>, Hung> {
    let (rows, columns) = futures::try_join!(
        bus.property(table, TABLE, "NRows"),
        bus.property(table, TABLE, "NColumns")
    )?;
    Ok(rows.zip(columns))
}

pub async fn cell(
    bus: &Bus,
    table: &Object,
    row: i32,
    column: i32,
) -> Result<Option<Object>, Hung> {
    bus.related(table, TABLE, "GetAccessibleAt", &(row, column))
        .await
}

pub async fn header(bus: &Bus, table: &Object, column: i32) -> Result<Option<Object>, Hung> {
    bus.related(table, TABLE, "GetColumnHeader", &column).await
}

/// The first headers, with their places.
pub async fn columns(bus: &Bus, table: &Object) -> Result<Vec<(String, Rect)>, Hung> {
    let count = bus.property(table, TABLE, "NColumns").await?.unwrap_or(0);
    let named = (0..count).take(MOST_COLUMNS_IN_VIEW).map(async |column| {
        match header(bus, table, column).await? {
            Some(header) => futures::try_join!(bus.name(&header), bus.bounds(&header)).map(Some),
            None => Ok(None),
        }
    });
    Ok(try_join_all(named).await?.into_iter().flatten().collect())
}

/// A spreadsheet that is asked for all of its children makes each, until it has no memory left.
pub async fn children_in_view(bus: &Bus, table: &Object) -> Result<Vec<Object>, Hung> {
    let count = bus
        .property(table, ACCESSIBLE, "ChildCount")
        .await?
        .unwrap_or(0);
    if (0..=FEW_CHILDREN).contains(&count) {
        return bus.children(table).await;
    }

    let probes = corners(bus.bounds(table).await?).map(|point| place_at(bus, table, point));
    let places: Vec<(i32, i32)> = try_join_all(probes).await?.into_iter().flatten().collect();
    let Some((height, width)) = size(bus, table).await?.filter(|_| !places.is_empty()) else {
        return Ok(Vec::new());
    };
    // The corners may be past the last row or column, and what is out of view is dropped anyway.
    let span = |of: fn(&(i32, i32)) -> i32, count: i32, most: usize| {
        let (first, last) = (
            places.iter().map(of).min().unwrap_or(0),
            places.iter().map(of).max().unwrap_or(0),
        );
        let is_near_end = (count - first).unsigned_abs() as usize <= most;
        ((first - 1).max(0)..if is_near_end {
            count
        } else {
            count.min(last + 2)
        })
            .take(most)
    };
    let (rows, columns) = (
        span(|it| it.0, height, MOST_ROWS_IN_VIEW),
        span(|it| it.1, width, MOST_COLUMNS_IN_VIEW),
    );

    let headers = try_join_all(columns.clone().map(|column| header(bus, table, column))).await?;
    let places: Vec<(i32, i32)> = rows
        .flat_map(|row| columns.clone().map(move |column| (row, column)))
        .collect();
    let cells = try_join_all(
        places
            .into_iter()
            .map(|(row, column)| cell(bus, table, row, column)),
    )
    .await?;
    Ok(headers.into_iter().chain(cells).flatten().collect())
}

fn corners(area: Rect) -> impl Iterator<Item = Point> {
    INSETS.into_iter().flat_map(move |inset| {
        let (left, right) = (
            area.x.saturating_add(inset),
            area.right().saturating_sub(inset),
        );
        let (top, bottom) = (
            area.y.saturating_add(inset),
            area.bottom().saturating_sub(inset),
        );
        [(left, top), (right, top), (left, bottom), (right, bottom)].map(|(x, y)| Point { x, y })
    })
}

async fn place_at(bus: &Bus, table: &Object, point: Point) -> Result<Option<(i32, i32)>, Hung> {
    let Some(cell) = bus.object_at(table, point).await? else {
        return Ok(None);
    };
    let index: i32 = bus.ask(&cell, ACCESSIBLE, "GetIndexInParent", &()).await?;
    let (row, column): (Option<i32>, Option<i32>) = futures::try_join!(
        bus.try_ask(table, TABLE, "GetRowAtIndex", &index),
        bus.try_ask(table, TABLE, "GetColumnAtIndex", &index),
    )?;
    Ok(row
        .zip(column)
        .filter(|(row, column)| *row >= 0 && *column >= 0))
}
