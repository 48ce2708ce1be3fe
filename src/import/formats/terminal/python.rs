//! Numbers and dictionaries as Python prints them.

/// Also `'0.5'`, `np.float64(0.5)` and `tensor(0.5, device='cuda:0')`.
pub fn number(text: &str) -> Option<f64> {
    let mut text = text.trim();
    if let Some((name, inner)) = text.strip_suffix(')').and_then(|call| call.split_once('('))
        && ["np.", "numpy.", "tensor", "array"].iter().any(|known| name.starts_with(known))
    {
        text = inner.split(',').next().unwrap_or(inner);
    }
    text.trim_matches(['\'', '"']).parse().ok()
}

/// The keys of the dictionary that `text` begins with, and its values as printed. `None` if it is none, or never ends.
pub fn dictionary(text: &str) -> Option<Vec<(&str, &str)>> {
    let mut rest = text.strip_prefix('{')?.trim_start();
    let mut entries = Vec::new();
    while !rest.starts_with('}') {
        let quote = rest.chars().next().filter(|first| ['\'', '"'].contains(first))?;
        let (key, after) = rest[1..].split_once(quote)?;
        let after = after.strip_prefix(':')?;
        let (value, after) = after.split_at(value_length(after.as_bytes())?);
        entries.push((key, value.trim()));
        rest = after.trim_start_matches(',').trim_start();
    }
    Some(entries)
}

/// The entries that are numbers.
pub fn numbers(entries: &[(&str, &str)]) -> Vec<(String, f64)> {
    entries.iter().filter_map(|&(name, value)| Some((name.into(), number(value)?))).collect()
}

/// Up to the comma or brace that ends the value.
fn value_length(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut quote = None;
    let mut is_escaped = false;
    for (at, &byte) in bytes.iter().enumerate() {
        match (quote, byte) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b',' | b'}') if depth == 0 => return Some(at),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.checked_sub(1)?,
            (None, _) => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_dictionary_gives_numbers() {
        let text =
            "{'a': np.float64(0.5), 'note': 'x, \\'y}', 'b': '1e-06', 'c': [1, 2], 'd': tensor(2., grad=0)} more";
        let found = numbers(&dictionary(text).unwrap());
        assert_eq!(found, [("a".into(), 0.5), ("b".into(), 1e-6), ("d".into(), 2.0)]);
        assert_eq!(dictionary("{'a': 0.5, 'b': 0."), None);
    }
}
