//! The controls that choose what is compared: the other run, and a step of each.

use leptos::prelude::*;

use super::Side;
use crate::engine::queries::comparables::Comparable;
use crate::engine::queries::compare::Compared;
use crate::engine::queries::open::Purpose;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::live::FollowStatus;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::shell::{ImportButton, Pickers};
use crate::web::ui::widgets::{Menu, Select, button};
use crate::web::ui::{Example, Source};
use crate::web::view::following::Target;

/// The index of no option, for a link that names a run which is not open.
const NONE_CHOSEN: usize = usize::MAX;

#[component]
pub fn Toolbar(compared: QueryResult<Compared>, chosen: Memo<Option<Comparable>>) -> impl IntoView {
    let app = app();
    let own_name = move || app.summary.get().map(|summary| summary.line.name.clone());
    let rivals = app.of_summary(|summary| summary.comparables.clone());
    // A baseline came in the run's own files.
    let read_apart = Memo::new(move || {
        chosen.get().filter(|rival| rival.origin.is_some() && rival.url_to_open.is_none()).map(|rival| rival.id)
    });
    let labels = Signal::derive(move || rivals.read().iter().map(|rival| rival.label.clone()).collect::<Vec<_>>());
    let chosen = Signal::derive(move || {
        let chosen = chosen.get();
        rivals.read().iter().position(|rival| Some(rival) == chosen.as_ref()).unwrap_or(NONE_CHOSEN)
    });
    let choose = move |index: usize| {
        let Some(rival) = rivals.read_untracked().get(index).cloned() else { return };
        app.compare_with(&rival);
        if let Some(attempt) = rival.origin.and_then(|origin| app.compared_attempt(origin)) {
            app.announce_rival(&rival.name, &attempt);
        }
    };
    let followed = Memo::new(move || {
        let summary = app.summary.get()?;
        let origin = summary.comparables.get(chosen.get())?.origin?;
        // The header speaks for the runs that came with the one on screen.
        summary.feeds.iter().any(|feed| feed.origin == origin && !feed.is_shown).then_some(Target::Runs(origin))
    });
    view! {
        <div class="toolbar">
            <div class="together">
                <strong dir="auto">{own_name}</strong>
                <StepChoice compared side=Side::Own />
                "against"
                <Select label="Run to compare with" options=labels chosen choose />
                <StepChoice compared side=Side::Other />
            </div>
            <FollowStatus target=followed />
            {move || read_apart.get().map(|rival| view! { <ImportButton rival=Some(rival) /> })}
            <div class="last">
                <Menu label="Compare with another…">
                    <OpenButtons class="" />
                </Menu>
            </div>
        </div>
    }
}

/// A button for each way to open a run to compare with.
#[component]
pub fn OpenButtons(class: &'static str) -> impl IntoView {
    let app = app();
    let pickers = expect_context::<Pickers>();
    let mut buttons = vec![
        button(class, "Files…", move || pickers.files(Purpose::Compare)),
        button(class, "A folder…", move || pickers.folder(Purpose::Compare)),
        button(class, "An address…", move || pickers.address(Purpose::Compare)),
    ];
    let current = app.opening.shown_attempt.get_untracked();
    let current_url = current.as_ref().and_then(|current| current.source.url());
    let examples = app.settings.get_untracked().examples;
    // No example shares a question with the user's own run.
    let is_on_example = examples.iter().any(|example| current_url == Some(&example.url));
    for Example { name, url, .. } in examples {
        if is_on_example && current_url != Some(&url) {
            let open = move || app.start_opening(Source::Url(url.clone()), Purpose::Compare);
            buttons.push(button(class, format!("Example: {name}"), open));
        }
    }
    buttons
}

#[component]
fn StepChoice(compared: QueryResult<Compared>, side: Side) -> impl IntoView {
    let app = app();
    let steps = Memo::new(move || {
        compared.get().map(|compared| compared.step_choices[side as usize].clone()).unwrap_or_default()
    });
    let chosen = Signal::derive(move || {
        let step = compared.get().and_then(|compared| compared.steps[side as usize]);
        step.and_then(|step| steps.read().binary_search(&step).ok()).unwrap_or(0)
    });
    let choose = move |index: usize| {
        let step = steps.read_untracked().get(index).copied();
        app.navigate(|view| match side {
            Side::Own => view.own_step = step,
            Side::Other => view.against_step = step,
        });
    };
    let label = if side == Side::Own { "Step of this run" } else { "Step of the other run" };
    move || {
        let options: Vec<String> = steps.read().iter().map(|step| format!("at step {step}")).collect();
        let has_choice = options.len() > 1;
        has_choice.then(|| view! { <Select label options chosen choose /> })
    }
}
