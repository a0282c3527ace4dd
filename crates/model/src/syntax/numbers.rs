//! Coordinates and durations, in whatever brackets a model writes them.

/// The numbers in something like `<point>1 2</point>` or `(1,2),(3,4)`.
pub fn numbers(text: &str) -> Vec<f64> {
    text.split(|c: char| !c.is_ascii_digit() && !".-".contains(c))
        .filter_map(|number| number.parse().ok())
        .collect()
}
