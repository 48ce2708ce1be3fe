//! What stands where a run would: it is loading, it failed, or there is none. A host can fill each slot.

use leptos::prelude::*;

use super::Pickers;
use super::banners::{LoadingBanner, way_out};
use crate::engine::queries::open::Purpose;
use crate::run::excerpt;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::named_run::Awaited;
use crate::web::ui::problems::{Offer, Problem};
use crate::web::ui::widgets::{button, empty_state};
use crate::web::view::Tab;

const INVITATION: &str =
    "Drop a run file, or your trainer’s output folder, here. It is read in this page, and nothing is uploaded.";
const MAX_NAME_CHARS: usize = 60;

#[derive(Clone, PartialEq)]
pub enum Placeholder {
    Empty,
    Cancelled,
    Loading,
    Failed(Problem),
    Awaiting(Awaited),
}

impl Placeholder {
    /// `None` when the tab has what it needs.
    pub fn of(app: App, tab: Tab) -> Option<Self> {
        if tab == Tab::Dataset {
            return None;
        }
        if app.summary.read().is_some() {
            return app.awaited_run().filter(|_| tab != Tab::Runs).map(Self::Awaiting);
        }
        let (is_loading, problem) = (app.opening.progress.read().is_some(), app.opening.problem.get());
        Some(match problem {
            _ if is_loading => Self::Loading,
            Some(problem) => Self::Failed(problem),
            None if is_from_address(app) && app.dataset.read().is_none() => Self::Cancelled,
            None => Self::Empty,
        })
    }
}

fn is_from_address(app: App) -> bool {
    app.opening.latest_attempt.read_value().as_ref().is_some_and(|attempt| attempt.source.url().is_some())
}

#[component]
pub fn PlaceholderView(placeholder: Memo<Option<Placeholder>>) -> impl IntoView {
    let app = app();
    let is_whole_viewer = move || app.presentation.read().panel.is_none();
    move || {
        Some(match placeholder.get()? {
            Placeholder::Loading => loading(view! { <LoadingBanner /> }.into_any()),
            Placeholder::Awaiting(Awaited { label, failure: None, .. }) => loading(
                view! {
                    <div class="banner loading" part="banner" role="status">
                        <progress aria-label="Fetching the run"></progress>
                        <p>{format!("Opening {label}…")}</p>
                    </div>
                }
                .into_any(),
            ),
            Placeholder::Awaiting(Awaited { label, failure: Some(message), .. }) => failed(
                format!("“{}” cannot be shown", excerpt(&label, MAX_NAME_CHARS)),
                message,
                (button("button primary", "Try again", move || app.retry_awaited_run()), leave_awaited_run(app))
                    .into_any(),
            ),
            Placeholder::Failed(Problem { message, offer }) => {
                let has_address = is_from_address(app);
                let offer = if offer == Offer::None && has_address { Offer::TryAgain } else { offer };
                let other_files = (!has_address && is_whole_viewer()).then(file_buttons);
                failed(
                    "This run cannot be shown".into(),
                    message,
                    (way_out(offer, "button primary"), other_files).into_any(),
                )
            }
            Placeholder::Cancelled => empty(
                empty_state("No run is open", "Opening was cancelled."),
                way_out(Offer::TryAgain, "button primary").into_any(),
            ),
            Placeholder::Empty if is_whole_viewer() => empty(empty_state("Open a run", INVITATION), file_buttons()),
            Placeholder::Empty => empty(empty_state("No run is open", ""), ().into_any()),
        })
    }
}

fn leave_awaited_run(app: App) -> AnyView {
    let (label, tab) = if untrack(|| app.has_several_runs()) {
        ("See the other runs", Some(Tab::Runs))
    } else {
        ("Show the run that is here", None)
    };
    button("button", label, move || {
        app.navigate(|view| {
            *view = view.of_sweep_alone();
            view.tab = tab;
        });
    })
}

fn file_buttons() -> AnyView {
    let pickers = expect_context::<Pickers>();
    view! {
        {button("button primary", "Choose files", move || pickers.files(Purpose::Show))}
        {button("button", "Choose a folder", move || pickers.folder(Purpose::Show))}
    }
    .into_any()
}

fn loading(banner: AnyView) -> AnyView {
    view! {
        <div class="placeholder" part="loading">
            <slot name="loading">
                {banner} <div class="skeleton" aria-hidden="true">
                    <div class="card"></div>
                    <div class="card"></div>
                </div>
            </slot>
        </div>
    }
    .into_any()
}

fn failed(title: String, message: String, actions: AnyView) -> AnyView {
    view! {
        <div class="placeholder" part="error">
            <slot name="error">
                <div class="welcome">
                    <div role="alert">{empty_state(title, message)}</div>
                    <div class="actions">{actions}</div>
                </div>
            </slot>
        </div>
    }
    .into_any()
}

fn empty(words: AnyView, actions: AnyView) -> AnyView {
    view! {
        <div class="placeholder" part="empty">
            <slot name="empty">
                <div class="welcome">
                    <slot name="empty-message">{words}</slot>
                    <div class="actions">{actions}</div>
                </div>
            </slot>
        </div>
    }
    .into_any()
}
