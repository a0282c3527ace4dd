//! Joins the views of a table that scrolls, so that no row is lost and none comes twice. Equal rows stay.

use super::rows::Row;

#[derive(Default)]
pub struct Stitcher {
    rows: Vec<Row>,
    /// Where in `rows` the last view began.
    start: usize,
}

/// Why a view cannot be joined to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seam {
    /// The two share no row, so some may lie between them.
    Gap,
    /// The rows that they share repeat themselves, so they fit together in several ways.
    Ambiguous,
}

impl Stitcher {
    /// Takes a view that is at least as far down as the last, and says how many rows it added.
    pub fn add(&mut self, view: &[Row]) -> Result<usize, Seam> {
        if !self.rows.is_empty() && !view.is_empty() {
            self.start = self.place_of(view)?;
        }
        let known = self.rows.len() - self.start;
        self.rows.extend(view.iter().skip(known).cloned());
        Ok(view.len().saturating_sub(known))
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    fn place_of(&self, view: &[Row]) -> Result<usize, Seam> {
        let shared = |at: usize| view.len().min(self.rows.len() - at);
        let is_same = |(a, b): (&Row, &Row)| {
            // Chromium leaves a row's index out where it is what the order gives anyway.
            a.cells == b.cells && a.index.zip(b.index).is_none_or(|(a, b)| a == b)
        };
        let mut places = (self.start..self.rows.len())
            .filter(|at| self.rows[*at..].iter().zip(view).all(is_same));
        let first = places.next().ok_or(Seam::Gap)?;

        // A scroll goes less than a view's length, so a much shorter overlap is chance.
        let has_only_grown = first == 0 && view.len() >= self.rows.len() + 3;
        match places.next() {
            Some(second) if shared(second) * 2 > shared(first) && !has_only_grown => {
                Err(Seam::Ambiguous)
            }
            _ => Ok(first),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a row.
    fn stitched(views: &[&str]) -> Result<String, Seam> {
        let mut stitcher = Stitcher::default();
        for view in views {
            let row = |letter: char| Row {
                cells: vec![letter.into()],
                ..Row::default()
            };
            stitcher.add(&view.chars().map(row).collect::<Vec<_>>())?;
        }
        Ok(stitcher
            .rows()
            .iter()
            .map(|row| row.cells.concat())
            .collect())
    }

    #[test]
    fn views_join_where_they_overlap_or_not_at_all() {
        for (views, expected) in [
            (&["abcd", "cdef", "efg", "efg"][..], Ok("abcdefg")),
            (&["abbcd", "bcdde", "ddeea"], Ok("abbcddeea")),
            (&["xabca", "abcad"], Ok("xabcad")),
            (&["aaaa", "aaaaaaaa"], Ok("aaaaaaaa")),
            (&["", "ab", ""], Ok("ab")),
            (&["abc", "def"], Err(Seam::Gap)),
            (&["abxxxx", "xxxxcd"], Err(Seam::Ambiguous)),
        ] {
            assert_eq!(stitched(views), expected.map(str::to_owned), "{views:?}");
        }
    }
}
