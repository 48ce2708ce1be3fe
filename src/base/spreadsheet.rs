//! Text that a spreadsheet would run as a formula, and the apostrophe that stops it.

/// Apostrophes that were there already are looked past, so that [`unguarded`] can tell them from the guard.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with(['\t', '\r'])
}

pub fn guarded(text: &str) -> String {
    format!("{}{text}", if needs_guard(text) { "'" } else { "" })
}

pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}
