//! Draws costly rows a few in each frame, so that the page stays responsive.

use std::ops::Range;

use leptos::prelude::*;

use crate::web::geometry::scrolling::grow_towards;
use crate::web::memo::Memo;
use crate::web::platform::time;
use crate::web::ui::app::app;
use crate::web::ui::query_result::PendingQuery;

/// The rows to draw now, on the way to `wanted`.
pub fn use_gradual(wanted: Memo<Range<usize>>) -> Memo<Range<usize>> {
    let app = app();
    let drawn = RwSignal::new(0..0);
    let is_waiting = RwSignal::new(false);
    Effect::new(move |_| {
        let wanted = wanted.get();
        if is_waiting.get() {
            return;
        }
        let next = grow_towards(wanted.clone(), drawn.get_untracked());
        if next != wanted {
            is_waiting.set(true);
            let unsettled = PendingQuery::new(app);
            app.spawn(async move {
                time::next_frame().await;
                // Out of the frame's own task, which has the last rows to lay out.
                time::sleep(0.0).await;
                is_waiting.try_set(false);
                drop(unsettled);
            });
        }
        drawn.set(next);
    });
    Memo::new(move || drawn.get())
}
