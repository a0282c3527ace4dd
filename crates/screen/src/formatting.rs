//! Whether a field shows a value in its own formatting, or shows another value.

const CURRENCIES: &str = "$€£¥₹₩₽%";

/// Whether `shown` is `value`: the same digits in other groups, or the same amount with separators, decimals or a unit.
pub fn is_formatted_as(value: &str, shown: &str) -> bool {
    value == shown
        || (may_be_regrouped(value) && ungrouped(value) == ungrouped(shown))
        || plain_amount(value).is_some_and(|amount| amounts(shown).contains(&amount))
}

/// A phone number is the same in any groups. `1/2`, `10-12` and `(100)` are not.
pub fn may_be_regrouped(value: &str) -> bool {
    let digits = value.matches(char::is_numeric).count();
    let is_negative = value.starts_with('(') && value.ends_with(')');
    let has_marks = value.trim_start_matches('-').contains(['-', '/', '(', ')']);
    digits > 0 && !value.contains(char::is_lowercase) && !is_negative && (!has_marks || digits >= 7)
}

/// Without what parts the groups of a card number, a phone number or a date. A point, a comma and a sign stay.
pub fn ungrouped(text: &str) -> String {
    let (sign, rest) = text
        .strip_prefix('-')
        .map_or(("", text), |rest| ("-", rest));
    sign.to_owned() + &rest.replace(|c: char| c.is_whitespace() || "-/()".contains(c), "")
}

/// The number that a text such as `50%` or `30 minutes` begins with.
pub fn number_in(text: &str) -> Option<f64> {
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_digit() && !"-.".contains(c));
    text[..end.unwrap_or(text.len())].parse().ok()
}

/// What a shown amount may be: nothing, one number, or two if its one mark may part thousands or decimals.
pub fn numbers_in(shown: &str) -> Vec<f64> {
    const FACTORS: [&str; 10] = [
        "k", "m", "b", "bn", "mio", "mrd", "thousand", "million", "billion", "lakh",
    ];
    let shown = shown.trim().replace('−', "-");
    let (is_bracketed, shown) = match shown.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        Some(inside) => (true, inside),
        None => (false, shown.as_str()),
    };
    let mut words: Vec<&str> = shown.split_whitespace().collect();
    if words
        .iter()
        .any(|word| FACTORS.contains(&word.trim_end_matches('.').to_lowercase().as_str()))
    {
        return Vec::new();
    }
    if words
        .first()
        .is_some_and(|it| it.len() == 3 && it.chars().all(|c| c.is_ascii_uppercase()))
    {
        words.remove(0);
    }

    let bare = words.join(" ");
    let bare = bare.strip_prefix('+').unwrap_or(&bare);
    let readings = if is_digits(bare) {
        vec![bare.to_owned()]
    } else {
        amounts(bare)
    };
    let sign = if is_bracketed { -1.0 } else { 1.0 };
    let numbers = readings.iter().filter_map(|it| it.parse::<f64>().ok());
    let mut numbers: Vec<f64> = numbers.map(|number| sign * number).collect();
    numbers.dedup();
    numbers
}

/// A number as a program writes it, without the zeros at the end of its decimals. `007` is a code, and no amount.
fn plain_amount(text: &str) -> Option<String> {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, "0"));
    let digits = whole.strip_prefix('-').unwrap_or(whole);
    let is_plain =
        is_digits(digits) && is_digits(decimals) && (digits == "0" || !digits.starts_with('0'));
    is_plain.then(|| format!("{whole}.{}", decimals.trim_end_matches('0')))
}

/// What a shown amount may mean, with a point or with a comma before its decimals.
fn amounts(shown: &str) -> Vec<String> {
    // Letters are a unit only if a space sets them off: "12 kg" is 12, and "12A" is not.
    let is_unit = |word: &&str| word.len() <= 6 && !word.contains(char::is_numeric) && *word != "-";
    let mut words: Vec<&str> = shown.split_whitespace().collect();
    words.pop_if(|word| is_unit(word));
    let bare = words.join(" ").replace(|c| CURRENCIES.contains(c), "");

    let reading = |decimal_mark: char| {
        let (whole, decimals) = bare
            .trim()
            .split_once(decimal_mark)
            .unwrap_or((bare.trim(), "0"));
        let mut groups = whole.split(['.', ',', ' ', '\'', '’']);
        let first = groups.next()?;
        let rest: Vec<&str> = groups.collect();
        let is_grouped = rest.iter().all(|group| group.len() == 3);
        plain_amount(&format!("{first}{}.{decimals}", rest.concat())).filter(|_| is_grouped)
    };
    ['.', ','].into_iter().filter_map(reading).collect()
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_never_changes_the_value() {
        for (value, shown) in [
            ("4", "4.00"),
            ("1200.5", "$1,200.50"),
            ("1200.5", "1.200,50 €"),
            ("-1234567", "-1 234 567"),
            ("12.50", "12.5 kg"),
            ("5550100", "(555) 0100"),
        ] {
            assert!(is_formatted_as(value, shown), "{value} is {shown}");
        }
        for (value, shown) in [
            ("007", "7"),
            ("1/2", "12"),
            ("(100)", "100"),
            ("100", "1.00"),
            ("1250", "12,50"),
            ("5", "0.05"),
            ("-5", "5"),
            ("12", "12A"),
            ("12.345", "12.35"),
            ("ann", "ANN"),
            ("", "0"),
        ] {
            assert!(!is_formatted_as(value, shown), "{value} is not {shown}");
        }
    }
}
