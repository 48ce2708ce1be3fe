//! A trainer may log thousands of names, so their charts are drawn a page at a time.

use leptos::prelude::*;

use crate::base::figures::count;
use crate::web::ui::widgets::button;

pub const PAGE: usize = 12;

/// Adds a page to `shown`, while any of `total` is left.
#[component]
pub fn ShowMore(shown: RwSignal<usize>, total: Signal<usize>, #[prop(default = PAGE)] page: usize) -> impl IntoView {
    let add_page = move || shown.update(|shown| *shown += page);
    move || {
        let hidden = total.get().saturating_sub(shown.get());
        (hidden > 0).then(|| button("button more", format!("Show more ({} left)", count(hidden)), add_page))
    }
}
