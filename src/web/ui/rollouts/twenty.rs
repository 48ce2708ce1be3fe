//! “Read twenty”: a seeded sample of twenty rollouts, to go through by keyboard.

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
            let selection = Selection { sample: Some((pick, 0)), ..untrack(|| app.selection()) };
            app.navigate(|view| view.list_rollouts(selection));
        })
    };
    view! { <Menu label="Read twenty">{PICKS.map(start)}</Menu> }
}

#[component]
pub fn TwentyBar() -> impl IntoView {
    let app = app();
    let navigator = expect_context::<Navigator>();
    let listing = app.watch(move || {
        Some(ListWindow {
            selection: app.selection(),
            by_prompt: false,
            rows: 0..20,
            locate: None,
            anchors: Vec::new(),
        })
    });
    let keys = listing.part(|listing| listing.rows.iter().map(|row| row.rollout.key.clone()).collect::<Vec<_>>());
    Effect::new(move |_| {
        navigator.sequence.set(keys.get());
        let has_open_rollout = app.view.read_untracked().rollout.is_some();
        if !has_open_rollout && let Some(first) = keys.read().first() {
            app.adjust(|view| view.rollout = Some(first.clone()));
        }
    });
    on_cleanup(move || {
        navigator.sequence.try_set(Vec::new());
    });
    let name = app.of_view(|view| {
        let (chosen, _round) = view.sample?;
        PICKS.into_iter().find(|&(pick, _)| pick == chosen).map(|(_, name)| name)
    });
    let another = move || {
        app.navigate(|view| {
            if let Some((_pick, round)) = &mut view.sample {
                *round = round.wrapping_add(1);
            }
            view.rollout = None;
        });
    };
    view! {
        <div class="toolbar twenty">
            <strong>{move || name.get()}</strong>
            <span class="muted">
                <kbd>"J"</kbd>
                " next, "
                <kbd>"K"</kbd>
                " previous, "
                <kbd>"R"</kbd>
                " right, "
                <kbd>"W"</kbd>
                " wrong, "
                <kbd>"N"</kbd>
                " note"
            </span>
            <span class="last">{button("button small", "Another twenty", another)}</span>
            {button("button small", "Done", move || app.navigate(|view| view.sample = None))}
        </div>
    }
}
