//! Opening files that are dropped on the viewer.

use leptos::prelude::*;
use web_sys::DragEvent;

use crate::engine::queries::open::Purpose;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::view::Tab;

#[derive(Clone, Copy)]
pub struct FileDrop {
    pub app: App,
    pub is_enabled: Memo<bool>,
    pub has_run: Memo<bool>,
    pub tab: Memo<Tab>,
    /// Entries less exits, since a drag enters and leaves each element that it crosses.
    pub depth: RwSignal<u32>,
}

impl FileDrop {
    pub fn on_enter(self, event: &DragEvent) {
        if self.accepts(event) {
            event.prevent_default();
            self.depth.update(|depth| *depth += 1);
        }
    }

    pub fn on_over(self, event: &DragEvent) {
        if self.accepts(event) {
            event.prevent_default();
        }
    }

    pub fn on_leave(self) {
        self.depth.update(|depth| *depth = depth.saturating_sub(1));
    }

    pub fn on_drop(self, event: &DragEvent) {
        self.depth.set(0);
        if self.accepts(event)
            && let Some(transfer) = event.data_transfer()
        {
            event.prevent_default();
            self.app.open_picked(self.app.bridge().dropped(&transfer), untrack(|| self.purpose()));
        }
    }

    fn accepts(self, event: &DragEvent) -> bool {
        self.is_enabled.get_untracked()
            && event.data_transfer().is_some_and(|transfer| transfer.types().includes(&"Files".into(), 0))
    }

    fn purpose(self) -> Purpose {
        if self.has_run.get() && self.tab.get() == Tab::Compare { Purpose::Compare } else { Purpose::Show }
    }
}

/// Says what a drop would do, while files are dragged over the viewer.
#[component]
pub fn DropOverlay(file_drop: FileDrop) -> impl IntoView {
    move || {
        (file_drop.depth.get() > 0).then(|| {
            let text = if file_drop.purpose() == Purpose::Compare { "Drop to compare with it" } else { "Drop to open" };
            view! {
                <div class="drop-target">
                    <p>{text}</p>
                </div>
            }
        })
    }
}
