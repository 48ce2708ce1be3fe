//! The area under the header: the current tab, or a welcome while no run is open.

use leptos::prelude::*;

use super::Pickers;
use super::tabs::tab_id;
use crate::engine::queries::open::Purpose;
use crate::run::excerpt;
use crate::web::memo::Memo;
use crate::web::ui::Panel;
use crate::web::ui::app::app;
use crate::web::ui::compare::CompareTab;
use crate::web::ui::dataset::DatasetTab;
use crate::web::ui::logs::LogsTab;
use crate::web::ui::rollouts::RolloutsTab;
use crate::web::ui::sweep::RunsTab;
use crate::web::ui::training::TrainingTab;
use crate::web::ui::validation::ValidationTab;
use crate::web::ui::widgets::{button, empty_state};
use crate::web::view::Tab;

const WELCOME: &str =
    "Drop a run file, or your trainer’s output folder, here. It is read in this page, and nothing is uploaded.";

#[component]
pub fn Workspace(tab: Memo<Tab>, has_run: Memo<bool>, is_whole_viewer: Memo<bool>) -> impl IntoView {
    let app = app();
    let go_back = move || {
        app.navigate(|view| {
            view.tab = None;
            view.rollout = None;
        });
    };
    // A single panel has no tabs to return by, once a link has led from it to a run or to the rollouts.
    let back_button = move || {
        let has_left_panel = match app.settings.read().panel {
            None | Some(Panel::Deepdive) => false,
            Some(Panel::Runs) => tab.get() != Tab::Runs,
            Some(Panel::Grid | Panel::Verdict) => tab.get() == Tab::Rollouts,
        };
        let label = match app.settings.read().panel {
            Some(Panel::Runs) => format!("← Back from {}", excerpt(&app.view.read().run, 80)),
            _ => "← Back".into(),
        };
        has_left_panel.then(|| button("link back", label, go_back))
    };
    let content = move || {
        // Each run gets fresh components.
        app.opening.generation.track();
        match tab.get() {
            Tab::Dataset => view! { <DatasetTab /> }.into_any(),
            _ if !has_run.get() => view! { <Welcome /> }.into_any(),
            Tab::Runs => view! { <RunsTab /> }.into_any(),
            Tab::Validation => view! { <ValidationTab /> }.into_any(),
            Tab::Training => view! { <TrainingTab /> }.into_any(),
            Tab::Rollouts => view! { <RolloutsTab /> }.into_any(),
            Tab::Compare => view! { <CompareTab /> }.into_any(),
            Tab::Logs => view! { <LogsTab /> }.into_any(),
        }
    };
    let role = move || is_whole_viewer.get().then_some("tabpanel");
    let labelled_by = move || is_whole_viewer.get().then(|| tab_id(tab.get()));
    view! {
        {back_button}
        <div class="workspace" id="workspace" role=role aria-labelledby=labelled_by>
            {content}
        </div>
    }
}

#[component]
fn Welcome() -> impl IntoView {
    let app = app();
    let pickers = expect_context::<Pickers>();
    move || {
        if app.opening.progress.read().is_some() {
            return view! {
                <div class="skeleton" aria-hidden="true">
                    <div class="card"></div>
                    <div class="card"></div>
                </div>
            }
            .into_any();
        }
        view! {
            <div class="welcome">
                {empty_state("Open a run", WELCOME)}
                <div class="actions">
                    {button("button primary", "Choose files", move || pickers.files(Purpose::Show))}
                    {button("button", "Choose a folder", move || pickers.folder(Purpose::Show))}
                </div>
            </div>
        }
        .into_any()
    }
}
