//! Rows that are costly to draw come a few at a time, so that no task is long.

use std::ops::Range;

use leptos::prelude::*;

use crate::web::platform::time;
use crate::web::ui::app::app;
use crate::web::ui::memo::Memo;
use crate::web::ui::query_result::PendingQuery;

const ROWS_A_FRAME: usize = 10;

/// Empty, at the start of `a` or later, where they have nothing in common.
pub fn overlap(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}

/// The rows to draw now, on the way to `wanted`.
pub fn use_gradual(wanted: Memo<Range<usize>>) -> Memo<Range<usize>> {
    let (app, drawn, is_waiting) = (app(), RwSignal::new(0..0), RwSignal::new(false));
    Effect::new(move |_| {
        let wanted = wanted.get();
        if is_waiting.get() {
            return;
        }
        let kept = Some(overlap(wanted.clone(), drawn.get_untracked())).filter(|kept| !kept.is_empty());
        let Range { start, end } = kept.unwrap_or(wanted.start..wanted.start);
        let next = overlap(wanted.clone(), start.saturating_sub(ROWS_A_FRAME)..end + ROWS_A_FRAME);
        if next != wanted {
            is_waiting.set(true);
            let counted = PendingQuery::new(app);
            app.spawn(async move {
                time::next_frame().await;
                // Out of the frame's own task, which has the last rows to lay out.
                time::sleep(0.0).await;
                is_waiting.try_set(false);
                drop(counted);
            });
        }
        drawn.set(next);
    });
    Memo::new(move || drawn.get())
}
