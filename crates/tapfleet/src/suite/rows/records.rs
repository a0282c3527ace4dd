//! Splits CSV into records. The csv crate forgives every quote and forgets it, so each is looked up in the text.

pub struct Record {
    pub line: usize,
    /// Trimmed, unless they stand in quotes.
    pub cells: Vec<String>,
    /// Whether a value opens a quote that does not close at its end, and so may have taken in the rows after it.
    pub has_stray_quote: bool,
}

/// Without those that are blank. A lone `""` is how an empty value of a single column is saved.
pub fn split(text: &str, delimiter: u8) -> Vec<Record> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let record = |read: csv::StringRecord| {
        // The reader's position is before the blank lines that it has skipped.
        let (line, byte) = read
            .position()
            .map_or((1, 0), |at| (at.line() as usize, at.byte() as usize));
        let written = text.get(byte..)?.trim_start_matches('\n');
        let record = Record::new(line + text.len() - byte - written.len(), &read, written);
        let is_lone_quote = read.len() == 1 && written.starts_with('"');
        (is_lone_quote || !record.is_blank()).then_some(record)
    };
    reader.into_records().flatten().filter_map(record).collect()
}

impl Record {
    fn new(line: usize, read: &csv::StringRecord, mut written: &str) -> Self {
        let mut record = Self {
            line,
            cells: Vec::new(),
            has_stray_quote: false,
        };
        for cell in read {
            let (value, length) = match written.starts_with('"').then(|| in_quotes(cell, written)) {
                Some(Some(quoted)) => quoted,
                unquoted => {
                    record.has_stray_quote |= unquoted.is_some();
                    (cell.trim(), cell.len())
                }
            };
            record.cells.push(value.to_owned());
            written = written.get(length + 1..).unwrap_or_default();
        }
        record
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(String::is_empty)
    }
}

/// The value and its written length, if `written` begins with it in quotes. Only spaces may follow those.
fn in_quotes<'a>(cell: &'a str, written: &str) -> Option<(&'a str, usize)> {
    let mut quotes = written[1..].match_indices('"').map(|(at, _)| at).peekable();
    let closing = loop {
        let at = quotes.next()?;
        if quotes.next_if_eq(&(at + 1)).is_none() {
            break at;
        }
    };
    let (value, after) =
        cell.split_at_checked(closing - written[1..closing + 1].matches("\"\"").count())?;
    after
        .trim_matches(' ')
        .is_empty()
        .then_some((value, closing + 2 + after.len()))
}
