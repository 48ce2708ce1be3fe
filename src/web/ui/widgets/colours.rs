//! Scores as colours alone: many at once, and the key to them.

use leptos::prelude::*;

use crate::web::geometry::mosaic::Mosaic;

/// It stretches to the size that the stylesheet gives it.
pub fn mosaic(Mosaic { view_box, paths }: Mosaic) -> AnyView {
    let path = |(class, outline)| view! { <path class=class d=outline /> };
    view! {
        <svg class="mosaic" viewBox=view_box preserveAspectRatio="none" aria-hidden="true">
            {paths.into_iter().map(path).collect_view()}
        </svg>
    }
    .into_any()
}

pub fn swatches(classes: &[&str]) -> AnyView {
    classes.iter().map(|class| view! { <i class=format!("cell {class}")></i> }).collect_view().into_any()
}
