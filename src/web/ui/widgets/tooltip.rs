//! One tooltip for the whole viewer. Anything with `data-tip` gets it on hover and on focus.

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::Element;

use super::px;
use crate::web::geometry::tooltip::{Anchor, Placement};

#[derive(Clone, PartialEq)]
struct Shown {
    text: String,
    anchor: Anchor,
}

impl Shown {
    /// The tip of `target`, or of its nearest ancestor that has one.
    fn of(target: &Element, root: &Element) -> Option<Self> {
        let owner = target.closest("[data-tip]").ok()??;
        let text = owner.get_attribute("data-tip").filter(|text| !text.is_empty())?;
        let viewer = root.get_bounding_client_rect();
        let area = owner.get_bounding_client_rect();
        let anchor = Anchor {
            centre_px: area.left() + area.width() / 2.0 - viewer.left(),
            top_px: area.top() - viewer.top(),
            bottom_px: area.bottom() - viewer.top(),
        };
        Some(Self { text, anchor })
    }
}

/// A handle to the tooltip.
#[derive(Clone, Copy)]
pub struct TooltipHandle {
    root: NodeRef<Div>,
    shown: RwSignal<Option<Shown>>,
}

impl TooltipHandle {
    pub fn new(root: NodeRef<Div>) -> Self {
        Self { root, shown: RwSignal::new(None) }
    }

    /// Shows the tip of `target`, or hides the tooltip when there is none.
    pub fn point_at(self, target: Option<Element>) {
        let Some(root) = self.root.try_get_untracked().flatten() else { return };
        let shown = target.and_then(|target| Shown::of(&target, &root));
        if *self.shown.read_untracked() != shown {
            self.shown.set(shown);
        }
    }
}

#[component]
pub fn Tooltip(tip: TooltipHandle) -> impl IntoView {
    move || {
        let shown = tip.shown.get()?;
        let root = tip.root.get_untracked()?;
        let placement = Placement::new(shown.anchor, root.client_width().into(), root.client_height().into());
        Some(view! {
            <div
                class="tooltip"
                class:above=placement.is_above
                role="tooltip"
                style:left=px(placement.left_px)
                style:justify-content=placement.justify_content
                style:top=px(placement.top_px)
            >
                <span dir="auto">{shown.text}</span>
            </div>
        })
    }
}
