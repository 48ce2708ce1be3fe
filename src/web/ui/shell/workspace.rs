//! The area under the header: the current tab, or what stands in for it.

use leptos::prelude::*;

use super::placeholder::{Placeholder, PlaceholderView};
use super::tabs::tab_id;
use crate::run::excerpt;
use crate::web::memo::Memo;
use crate::web::ui::Panel;
use crate::web::ui::app::app;
use crate::web::ui::compare::CompareTab;
use crate::web::ui::dataset::DatasetTab;
use crate::web::ui::logs::LogsTab;
use crate::web::ui::rollouts::{RolloutsTab, idle_inspector};
use crate::web::ui::sweep::RunsTab;
use crate::web::ui::training::TrainingTab;
use crate::web::ui::validation::{SelectionPanel, ValidationTab};
use crate::web::ui::widgets::button;
use crate::web::view::Tab;

#[component]
pub fn Workspace(tab: Memo<Tab>, placeholder: Memo<Option<Placeholder>>, is_whole_viewer: Memo<bool>) -> impl IntoView {
    let app = app();
    let go_back = move || {
        app.navigate(|view| {
            view.tab = (app.presentation.read_untracked().panel == Some(Panel::Runs)).then_some(Tab::Runs);
            view.rollout = None;
        });
    };
    // A single panel has no tabs to return by, once a link has led from it to a run or to the rollouts.
    let back_button = move || {
        let has_left_panel = app.presentation.read().panel.is_some_and(|panel| panel.tab() != tab.get());
        let label = match app.presentation.read().panel {
            Some(Panel::Runs) => format!("← Back from {}", excerpt(&app.view.read().run, 80)),
            _ => "← Back".into(),
        };
        has_left_panel.then(|| button("link back", label, go_back))
    };
    let has_placeholder = Memo::new(move || placeholder.read().is_some());
    let is_inspector = Memo::new(move || app.presentation.read().panel == Some(Panel::Inspector));
    let content = move || {
        // Each run gets fresh components.
        app.opening.generation.track();
        match tab.get() {
            _ if has_placeholder.get() => view! { <PlaceholderView placeholder /> }.into_any(),
            _ if is_inspector.get() => {
                view! { <SelectionPanel idle=|| idle_inspector("Pick a cell or a rollout") /> }.into_any()
            }
            Tab::Dataset => view! { <DatasetTab /> }.into_any(),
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
