//! One tooltip for the whole viewer. Anything with `data-tip` gets it on hover and on focus.

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::Element;

use super::px;

const WIDTH_PX: f64 = 300.0;

#[derive(Clone, PartialEq)]
struct Shown {
    text: String,
    centre_px: f64,
    top_px: f64,
    bottom_px: f64,
}

#[derive(Clone, Copy)]
pub struct Tip {
    root: NodeRef<Div>,
    shown: RwSignal<Option<Shown>>,
}

impl Tip {
    pub fn new(root: NodeRef<Div>) -> Self {
        Self { root, shown: RwSignal::new(None) }
    }

    /// Shows the tip of `target` or of what holds it; hides the tooltip when there is none.
    pub fn point_at(self, target: Option<Element>) {
        let Some(root) = self.root.try_get_untracked().flatten() else { return };
        let shown = target.and_then(|target| target.closest("[data-tip]").ok()?).and_then(|owner| {
            let (frame, area) = (root.get_bounding_client_rect(), owner.get_bounding_client_rect());
            Some(Shown {
                text: owner.get_attribute("data-tip").filter(|text| !text.is_empty())?,
                centre_px: area.left() + area.width() / 2.0 - frame.left(),
                top_px: area.top() - frame.top(),
                bottom_px: area.bottom() - frame.top(),
            })
        });
        if *self.shown.read_untracked() != shown {
            self.shown.set(shown);
        }
    }
}

#[component]
pub fn Tooltip(tip: Tip) -> impl IntoView {
    move || {
        let (shown, root) = (tip.shown.get()?, tip.root.get_untracked()?);
        let (width, height) = (f64::from(root.client_width()), f64::from(root.client_height()));
        let left = (shown.centre_px - WIDTH_PX / 2.0).min(width - WIDTH_PX - 8.0).max(8.0);
        let is_above = shown.bottom_px > height - 160.0;
        let side = if shown.centre_px > width - 90.0 {
            "flex-end"
        } else if shown.centre_px < 90.0 {
            "flex-start"
        } else {
            "center"
        };
        Some(view! {
            <div class="tooltip" class:above=is_above role="tooltip" style:left=px(left) style:justify-content=side
                style:top=px(if is_above { shown.top_px - 6.0 } else { shown.bottom_px + 6.0 })>
                <span dir="auto">{shown.text}</span>
            </div>
        })
    }
}
