//! Reads a table or a list whole. It may hold only the rows in view, or load more at its end, so it is scrolled.

use std::time::Duration;

use tapfleet_driver::{DriverError, Input, Rows};
use tapfleet_protocol::{Direction, Element, Rect, StepResult};
use tapfleet_screen::{Row, Seam, Stitcher, Table};
use tokio::time::{Instant, sleep_until};

use super::{
    input::{Burst, InputSender},
    scroll::half_a_view,
};
use crate::{context::Context, fault::Fault, output::MAX_OUTPUT_BYTES, resolve::wheel_point};

const MOST_SCROLLS: u32 = 3_000;
const MOST_STEPS_BACK: u32 = 4;
/// A table that has loaded more rows has not dropped those above them.
const MOST_ROWS_OF_A_WINDOW: usize = 300;
/// A native table scrolls by three rows a notch.
const MOST_NOTCHES: usize = 100;
const PATIENCE: Duration = Duration::from_secs(3);
/// How long more rows may take to come with no sign that they will.
const LOADING: Duration = Duration::from_millis(2_500);

pub struct TableReader<'a, 'cx> {
    pub cx: &'a mut Context<'cx>,
    pub sender: &'a mut InputSender,
    pub result: &'a mut StepResult,
}

/// A table at one scroll position.
struct View {
    element: Element,
    /// Of many rows, only the first and the last.
    table: Table,
    /// Where the elements in it are, if the rows are only those of the tree.
    layout: Option<Vec<Rect>>,
    /// Scrolling has brought rows.
    has_grown: bool,
}

impl TableReader<'_, '_> {
    pub async fn read(&mut self, element: &Element) -> Result<Table, Fault> {
        let mut view = self.look(element).await?.ok_or_else(|| gone(element))?;
        if view.table.loaded <= MOST_ROWS_OF_A_WINDOW {
            for _ in 0..MOST_SCROLLS {
                let Some(earlier) = self.advance(&view, Direction::Up).await? else {
                    break;
                };
                view = earlier;
            }
            view = self
                .look(&view.element)
                .await?
                .ok_or_else(|| gone(element))?;
        }

        let (first, mut stitcher) = (self.all_rows(&view).await?, Stitcher::default());
        stitcher
            .add(&uncut(&first.rows, true, false))
            .map_err(unjoined)?;
        for scrolls in 0..MOST_SCROLLS {
            match self.advance(&view, Direction::Down).await? {
                Some(later) => view = self.join(&mut stitcher, later).await?,
                None if scrolls == 0 => return complete(element, first),
                None => {
                    if view.layout.is_some() {
                        stitcher
                            .add(&uncut(&view.table.rows, false, true))
                            .map_err(unjoined)?;
                    }
                    let (rows, declared) = (stitcher.rows().to_vec(), view.table.declared);
                    return complete(
                        element,
                        Table {
                            rows,
                            declared,
                            ..first
                        },
                    );
                }
            }
            if stitcher
                .rows()
                .iter()
                .flat_map(|row| &row.cells)
                .map(String::len)
                .sum::<usize>()
                > MAX_OUTPUT_BYTES
            {
                break;
            }
        }
        Err(Fault::step(format!(
            "{element} is too long for the output after {} rows: narrow it down first",
            stitcher.rows().len()
        )))
    }

    /// A scroll may go too far, as one that flings does.
    async fn join(&mut self, stitcher: &mut Stitcher, mut view: View) -> Result<View, Fault> {
        for _ in 0..MOST_STEPS_BACK {
            match stitcher.add(&uncut(&self.all_rows(&view).await?.rows, false, false)) {
                Ok(_) => return Ok(view),
                Err(Seam::Gap) => {}
                Err(seam) => return Err(unjoined(seam)),
            }
            let area = view.element.bounds;
            let narrow = Rect {
                y: area.y + (area.height / 4).cast_signed(),
                height: area.height / 2,
                ..area
            };
            let back = self.scrolling(narrow, Direction::Up).await?;
            self.send(&back).await?;
            view = self
                .look(&view.element)
                .await?
                .ok_or_else(|| unjoined(Seam::Gap))?;
        }
        Err(unjoined(Seam::Gap))
    }

    /// The view further on, or nothing at the table's end.
    async fn advance(&mut self, view: &View, direction: Direction) -> Result<Option<View>, Fault> {
        let has_jumped = !view.shows_end(direction) && self.jump(view, direction).await?;
        let was_at_end = view.shows_end(direction) || has_jumped;
        let mut inputs = self.scrolling(view.element.bounds, direction).await?;
        if let (false, Some(Input::Wheel { notches, .. })) = (was_at_end, inputs.last_mut()) {
            *notches = (*notches).max((view.rows_beyond(direction) / 3).min(MOST_NOTCHES) as u32);
        }
        let scrolled_at = Instant::now();
        let has_moved = self.send(&inputs).await?;

        let mut next = self.look(&view.element).await?;
        let is_same = |next: &View| next.has_rows_of(view) && (was_at_end || !has_moved);
        if direction == Direction::Down
            && view.may_load_more(has_jumped)
            && next.as_ref().is_some_and(is_same)
        {
            sleep_until(scrolled_at + LOADING).await;
            self.cx.screen.distrust();
            next = self.look(&view.element).await?;
        }
        match next {
            Some(next) if !is_same(&next) => Ok(Some(View {
                has_grown: true,
                ..next
            })),
            Some(next) if has_jumped || next.element.bounds == view.element.bounds => Ok(None),
            _ => self.scroll_back(view, direction).await,
        }
    }

    /// It was the page that scrolled, perhaps past the table. The next step will look for what was in view.
    async fn scroll_back(&mut self, view: &View, from: Direction) -> Result<Option<View>, Fault> {
        let back = if from == Direction::Up {
            Direction::Down
        } else {
            Direction::Up
        };
        let inputs = self.scrolling(view.element.bounds, back).await?;
        self.send(&inputs).await?;
        let again = self
            .look(&view.element)
            .await?
            .ok_or_else(|| gone(&view.element))?;
        Ok(Some(again).filter(|again| again.table.loaded != view.table.loaded))
    }

    /// False if the application cannot scroll to a row by itself.
    async fn jump(&mut self, view: &View, direction: Direction) -> Result<bool, Fault> {
        self.cx.watchdog.may_send().await?;
        let jump = Input::ScrollToEnd {
            table: Box::new(view.element.clone()),
            direction,
        };
        match self.cx.env.device.perform(&jump).await {
            Err(DriverError::Unsupported(_)) => Ok(false),
            jumped => Ok(jumped.map(|_| true)?),
        }
    }

    async fn scrolling(&mut self, area: Rect, direction: Direction) -> Result<Vec<Input>, Fault> {
        let screen = self.cx.screen.frame().await?.size();
        let tree = self.cx.screen.tree(PATIENCE).await?;
        let area = tree.beside_keyboard(area);
        Ok(half_a_view(
            self.cx,
            area,
            wheel_point(&tree, area),
            direction,
            screen,
        ))
    }

    async fn send(&mut self, inputs: &[Input]) -> Result<bool, Fault> {
        let before = self.cx.screen.last_seen();
        let burst = Burst {
            inputs,
            is_scroll: true,
            ..Burst::default()
        };
        let has_moved = self.sender.send(self.cx, burst, self.result).await?;
        if let Some(before) = before {
            self.cx.screen.await_work_since(&before).await?;
        }
        Ok(has_moved)
    }

    async fn look(&mut self, element: &Element) -> Result<Option<View>, Fault> {
        let tree = self.cx.screen.tree(PATIENCE).await?;
        let Some(element) = tree.scrolled(element) else {
            return Ok(None);
        };
        let (table, layout) = match self.cx.env.device.rows(element, Rows::Ends).await? {
            Some(table) => (table, None),
            None => (
                Table::showing(&tree, element),
                Some(tree.within(element).map(|it| it.bounds).collect()),
            ),
        };
        Ok(Some(View {
            element: element.clone(),
            table,
            layout,
            has_grown: false,
        }))
    }

    async fn all_rows(&self, view: &View) -> Result<Table, Fault> {
        if view.table.rows.len() == view.table.loaded {
            return Ok(view.table.clone());
        }
        let all = self.cx.env.device.rows(&view.element, Rows::All).await?;
        all.ok_or_else(|| Fault::step(format!("{} does not give its rows", view.element)))
    }
}

impl View {
    fn shows_end(&self, direction: Direction) -> bool {
        let end = if direction == Direction::Up {
            self.table.rows.first()
        } else {
            self.table.rows.last()
        };
        end.is_none_or(|row| row.is_showing)
    }

    /// A table that is wholly in view has no cause to, and nor has one that came with hundreds of rows.
    fn may_load_more(&self, has_jumped: bool) -> bool {
        let is_long = has_jumped
            || self
                .table
                .rows
                .iter()
                .any(|row| !row.is_showing || row.is_cut);
        is_long && (self.table.loaded <= MOST_ROWS_OF_A_WINDOW || self.has_grown)
    }

    /// How many loaded rows are out of view that way, at most.
    fn rows_beyond(&self, direction: Direction) -> usize {
        let (rows, is_unseen) = (self.table.rows.iter(), |row: &&Row| !row.is_showing);
        match direction {
            _ if rows.len() < self.table.loaded => self.table.loaded,
            Direction::Up => rows.take_while(is_unseen).count(),
            _ => rows.rev().take_while(is_unseen).count(),
        }
    }

    fn has_rows_of(&self, other: &Self) -> bool {
        let texts = |view: &Self| {
            view.table
                .rows
                .iter()
                .map(|row| (row.index, row.cells.clone()))
                .collect::<Vec<_>>()
        };
        (self.table.loaded, &self.layout, texts(self))
            == (other.table.loaded, &other.layout, texts(other))
    }
}

/// Without the rows that the view's edges cut, unless an edge is the table's own.
fn uncut(rows: &[Row], is_start: bool, is_end: bool) -> Vec<Row> {
    let is_whole = |(at, row): &(usize, &Row)| {
        !row.is_cut || (is_start && *at == 0) || (is_end && at + 1 == rows.len())
    };
    rows.iter()
        .enumerate()
        .filter(is_whole)
        .map(|(_, row)| row.clone())
        .collect()
}

fn complete(element: &Element, table: Table) -> Result<Table, Fault> {
    match table
        .declared
        .filter(|declared| *declared > table.rows.len())
    {
        Some(declared) => Err(Fault::step(format!(
            "{element} has {declared} rows, and scrolling shows only {}: show all on one page, or read cells with all",
            table.rows.len()
        ))),
        None => Ok(table),
    }
}

fn gone(table: &Element) -> Fault {
    Fault::step(format!("{table} went away while it was read"))
}

fn unjoined(seam: Seam) -> Fault {
    Fault::step(match seam {
        Seam::Gap => {
            "the rows change as they scroll, or are too tall, so some may be missed: nothing was read"
        }
        Seam::Ambiguous => {
            "so many rows in a run are equal that they cannot be counted: nothing was read"
        }
    })
}
