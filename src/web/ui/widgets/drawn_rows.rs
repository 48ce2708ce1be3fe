//! Fills a scrolling list with the rows of a range, and leaves alone those that stay as the range moves.
//!
//! Leptos's `For` takes them out and puts them back when rows are added above, which loses their focus and their own
//! scroll.

use std::ops::Range;

use leptos::html::Ol;
use leptos::prelude::*;
use leptos::tachys::view::any_view::AnyViewState;

use crate::web::memo::Memo;

struct DrawnRow {
    index: usize,
    view: AnyViewState,
    /// The row's signals and effects end with it.
    _owner: Owner,
}

impl Drop for DrawnRow {
    fn drop(&mut self) {
        self.view.unmount();
    }
}

pub fn draw_rows(list: NodeRef<Ol>, rows: Memo<Range<usize>>, row: Callback<usize, AnyView>) {
    let parent = Owner::new();
    let drawn = StoredValue::new_local(Vec::<DrawnRow>::new());
    // At once, since the rows' effects read the list's signals, and its element may be used again for another list.
    on_cleanup(move || drawn.write_value().clear());
    Effect::new(move |_| {
        let (Some(list), rows) = (list.get(), rows.get()) else { return };
        let mut drawn = drawn.write_value();
        drawn.retain(|row| rows.contains(&row.index));
        for (position, index) in rows.enumerate() {
            let next = drawn.get(position);
            if next.is_some_and(|next| next.index == index) {
                continue;
            }
            let owner = parent.child();
            let mut view = owner.with(|| untrack(|| row.run(index).build()));
            if !next.is_some_and(|next| next.view.insert_before_this(&mut view)) {
                view.mount(&list, None);
            }
            drawn.insert(position, DrawnRow { index, view, _owner: owner });
        }
    });
}
