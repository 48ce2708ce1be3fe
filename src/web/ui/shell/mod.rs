//! The frame around the tabs: header, banners, dialogs, drops and shortcuts.

mod banners;
mod column_mapper;
mod dialogs;
mod file_drop;
mod header;
mod import_summary;
mod keyboard;
mod open_menu;
mod pickers;
mod placeholder;
mod sharing;
mod tabs;
mod workspace;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, FocusEvent, PointerEvent};

use self::banners::{Banners, Toast};
use self::dialogs::Dialogs;
use self::file_drop::{DropOverlay, FileDrop};
use self::header::Header;
pub use self::header::status_pill;
pub use self::import_summary::ImportButton;
use self::keyboard::{Shortcuts, keep_focus};
use self::pickers::FileInputs;
pub use self::pickers::Pickers;
use self::placeholder::Placeholder;
use self::workspace::Workspace;
use super::inspector::Navigator;
use super::live::follow_runs;
use super::named_run::show_named_run;
use super::widgets::{Tooltip, TooltipHandle};
use super::{App, Source};
use crate::engine::queries::open::Purpose;
use crate::web::memo::Memo;

/// What is done once for a run, however many elements show it.
pub fn keep_run_current(app: App) {
    open_run_to_compare(app);
    follow_runs(app);
    show_named_run(app);
    app.load_marks();
}

#[component]
pub fn Root(app: App, navigator: Navigator) -> impl IntoView {
    let root = NodeRef::<Div>::new();
    let tip = TooltipHandle::new(root);
    provide_context(app);
    provide_context(tip);
    provide_context(navigator);
    provide_context(Pickers::new(app));
    keep_focus(app, root);

    let has_run = Memo::new(move || app.summary.read().is_some());
    let tab = Memo::new(move || app.tab());
    let is_whole_viewer = Memo::new(move || app.presentation.read().panel.is_none());
    let shortcuts = Shortcuts { app, root, navigator, tip };
    let file_drop = FileDrop { app, is_enabled: is_whole_viewer, has_run, tab, depth: RwSignal::new(0) };

    let on_pointer_over = move |event: PointerEvent| {
        tip.point_at(if event.pointer_type() == "touch" { None } else { target_of(&event) });
    };
    let on_focus_in = move |event: FocusEvent| {
        tip.point_at(target_of(&event).filter(|target| target.matches(":focus-visible") == Ok(true)));
    };
    let placeholder = Memo::new(move || Placeholder::of(app, tab.get()));
    let header = move || is_whole_viewer.get().then(|| view! { <Header tab placeholder /> });
    view! {
        <div
            class="root"
            part="root"
            data-root
            node_ref=root
            tabindex="-1"
            data-theme=move || app.presentation.read().theme.clone()
            class:single=move || !is_whole_viewer.get()
            on:pointerover=on_pointer_over
            on:focusin=on_focus_in
            on:pointerleave=move |_| tip.point_at(None)
            on:focusout=move |_| tip.point_at(None)
            on:click=move |_| tip.point_at(None)
            on:keydown=move |event| shortcuts.on_key(&event)
            on:dragenter=move |event| file_drop.on_enter(&event)
            on:dragleave=move |_| file_drop.on_leave()
            on:dragover=move |event| file_drop.on_over(&event)
            on:drop=move |event| file_drop.on_drop(&event)
        >
            <div class="page" inert=move || app.dialog.read().is_some()>
                {header}
                <Banners tab placeholder />
                <Workspace tab placeholder is_whole_viewer />
            </div>
            <FileInputs />
            <Dialogs />
            <DropOverlay file_drop />
            <Toast />
            <Tooltip tip />
        </div>
    }
}

fn target_of(event: &Event) -> Option<Element> {
    event.target()?.dyn_into().ok()
}

/// Opens the `against` attribute's run, once the run itself is in, and again for each new run.
fn open_run_to_compare(app: App) {
    let wanted = Memo::new(move || {
        let url = app.opening.against_url.get()?;
        let has_run = app.opening.shown_attempt.read().is_some();
        has_run.then(|| (url, app.opening.generation.get()))
    });
    Effect::new(move |_| {
        if let Some((url, _)) = wanted.get()
            && !app.is_opening()
        {
            app.start_opening(Source::Url(url), Purpose::CompareQuietly);
        }
    });
}
