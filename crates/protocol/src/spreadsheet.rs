//! CSV that a spreadsheet opens without running anything in it.

/// Excel reads a file as UTF-8 only if it begins with this.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn line(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    // Writing to memory cannot fail.
    drop(writer.write_record(cells.into_iter().map(|cell| as_text(cell.as_ref()))));
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// Whether a spreadsheet would take it for one. A negative number is none.
pub fn is_formula(cell: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit() || ".,".contains(c);
    let is_negative = cell
        .strip_prefix('-')
        .is_some_and(|rest| rest.chars().all(is_digit));
    cell.trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        && !is_negative
}

/// An apostrophe tells a spreadsheet that text follows.
fn as_text(cell: &str) -> String {
    format!("{}{cell}", if is_formula(cell) { "'" } else { "" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_cell_is_a_formula() {
        assert_eq!(
            super::line(["=1+1", " @a", "-2+3", "-1.5", "a\"b;=c\n"]),
            "\"'=1+1\",\"' @a\",\"'-2+3\",\"-1.5\",\"a\"\"b;=c\n\"\r\n"
        );
    }
}
