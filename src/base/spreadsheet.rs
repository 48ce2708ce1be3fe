//! Guards against CSV injection: a cell that a spreadsheet would run as a formula gets a leading apostrophe.

/// Apostrophes that were there already are looked past, so that [`unescape_formula`] can tell them from the guard.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with(['\t', '\r'])
}

/// `text` as a cell that is safe to open in a spreadsheet.
pub fn escape_formula(text: &str) -> String {
    if needs_guard(text) { format!("'{text}") } else { text.into() }
}

/// The inverse of [`escape_formula`].
pub fn unescape_formula(cell: &str) -> &str {
    match cell.strip_prefix('\'') {
        Some(text) if needs_guard(text) => text,
        _ => cell,
    }
}
