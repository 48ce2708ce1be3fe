//! Numbers as spreadsheets write them: with decimal commas, thousands marks and percent signs.

/// The decimal mark that a cell shows beyond doubt. `1,234` and `1.234` show none.
pub fn evident_mark(cell: &str) -> Option<char> {
    let readings = ['.', ','].map(|mark| with_mark(cell, mark));
    match readings {
        [Some(_), None] => Some('.'),
        [None, Some(_)] => Some(','),
        _ => None,
    }
}

/// Whether the cell is one number with a decimal point, and another with a decimal comma.
pub fn is_ambiguous(cell: &str) -> bool {
    matches!(['.', ','].map(|mark| with_mark(cell, mark)), [Some(a), Some(b)] if a != b)
}

/// A cell's number. `mark` decides only where the cell can be read both ways.
pub fn read(cell: &str, mark: char) -> Option<f64> {
    with_mark(cell, mark).or_else(|| with_mark(cell, if mark == '.' { ',' } else { '.' }))
}

fn with_mark(cell: &str, mark: char) -> Option<f64> {
    let cell = cell.trim();
    if !cell.starts_with(|first: char| first.is_ascii_digit() || "+-−.,".contains(first)) {
        return None;
    }
    let (cell, divisor) = cell.strip_suffix('%').map_or((cell, 1.0), |share| (share.trim_end(), 100.0));
    let (sign, digits) = cell.strip_prefix(['-', '−']).map_or((1.0, cell), |digits| (-1.0, digits));
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split(['.', ',', ' ', '\u{a0}', '\u{202f}', '\'']).collect();
    let is_thousands = |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped =
        (1..=3).contains(&groups[0].len()) && !whole.starts_with('0') && groups[1..].iter().all(is_thousands);
    if (groups.len() > 1 && !is_grouped) || digits.starts_with('-') {
        return None;
    }
    let plain = groups.concat() + if fraction.is_empty() { "" } else { "." } + fraction;
    plain.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| sign * number / divisor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mark_decides_only_what_is_ambiguous() {
        for (cell, with_point, with_comma) in [
            ("0,25", 0.25, 0.25),
            ("1,234", 1234.0, 1.234),
            ("1.000", 1.0, 1000.0),
            ("1.234,5", 1234.5, 1234.5),
            ("−2,5E-01", -0.25, -0.25),
            ("50 %", 0.5, 0.5),
        ] {
            assert_eq!((read(cell, '.'), read(cell, ',')), (Some(with_point), Some(with_comma)), "{cell}");
        }
        assert_eq!(["1,2,3", "2026-01-02", "-", "1 2"].map(|cell| read(cell, '.')), [None; 4]);
    }
}
