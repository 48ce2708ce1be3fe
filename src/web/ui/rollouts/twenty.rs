//! Read twenty: a pass by keyboard through a seeded sample.

use leptos::prelude::*;

use crate::engine::queries::listing::ListWindow;
use crate::select::Selection;
use crate::select::twenty::Pick;
use crate::web::ui::app::app;
use crate::web::ui::inspector::Navigator;
use crate::web::ui::widgets::{Menu, button};

const PICKS: [(Pick, &str); 3] =
    [(Pick::Latest, "The latest"), (Pick::TopScoring, "The top-scoring"), (Pick::MostRegressed, "The most regressed")];

#[component]
pub fn TwentyMenu() -> impl IntoView {
    let app = app();
    let start = move |(pick, label)| {
        button("", label, move || {
            let split = untrack(|| app.selection()).split;
            app.navigate(|view| view.list(Selection { split, sample: Some((pick, 0)), ..Selection::default() }));
        })
    };
    view! { <Menu label="Read twenty">{PICKS.map(start)}</Menu> }
}

#[component]
pub fn TwentyBar() -> impl IntoView {
    let (app, navigator) = (app(), expect_context::<Navigator>());
    let listing =
        app.watch(move || Some(ListWindow { selection: app.selection(), by_prompt: false, rows: 0..20, locate: None }));
    let keys = listing.part(|listing| listing.rows.iter().map(|row| row.rollout.key.clone()).collect::<Vec<_>>());
    Effect::new(move |_| {
        navigator.sequence.set(keys.get());
        if let (Some(first), None) = (keys.read().first(), &app.view.get_untracked().rollout) {
            app.adjust(|view| view.rollout = Some(first.clone()));
        }
    });
    on_cleanup(move || drop(navigator.sequence.try_set(Vec::new())));
    let name = app.of_view(|view| {
        PICKS.iter().find(|(pick, _)| view.sample.is_some_and(|sample| sample.0 == *pick)).map(|&(_, name)| name)
    });
    let another = move || {
        app.navigate(|view| {
            (view.sample, view.rollout) = (view.sample.map(|(pick, round)| (pick, round.wrapping_add(1))), None)
        })
    };
    view! {
        <div class="toolbar twenty">
            <strong>{move || name.get()}</strong>
            <span class="muted"><kbd>"J"</kbd>" next, "<kbd>"K"</kbd>" previous"</span>
            <span class="last">{button("button small", "Another twenty", another)}</span>
            {button("button small", "Done", move || app.navigate(|view| view.sample = None))}
        </div>
    }
}
