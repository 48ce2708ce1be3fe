//! The frame around the tabs: header, banners, dialogs, drops and shortcuts.

mod banners;
mod column_mapper;
mod dialogs;
mod header;
mod import_summary;
mod open_menu;
mod runs;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{DragEvent, Element, Event, HtmlElement, KeyboardEvent};

use self::banners::{Banners, Toast};
use self::dialogs::Dialogs;
use self::header::{Header, TABS};
use self::open_menu::FileInputs;
pub use self::open_menu::Pickers;
use self::runs::RunList;
use super::app::Dialog;
use super::compare::CompareTab;
use super::dataset::DatasetTab;
use super::inspector::Navigator;
use super::logs::LogsTab;
use super::rollouts::RolloutsTab;
use super::training::TrainingTab;
use super::validation::ValidationTab;
use super::widgets::{Tip, Tooltip, button, empty_state};
use super::{App, Source};
use crate::engine::queries::open::Purpose;
use crate::web::ui::memo::Memo;
use crate::web::view::Tab;

#[component]
pub fn Root(app: App) -> impl IntoView {
    let root = NodeRef::<Div>::new();
    let (tip, navigator, pickers) = (Tip::new(root), Navigator::new(app), Pickers::new(app));
    provide_context(app);
    provide_context(tip);
    provide_context(navigator);
    provide_context(pickers);
    keep_focus(app, root);
    open_named_rival(app);

    let (has_run, tab) = (Memo::new(move || app.summary.read().is_some()), Memo::new(move || app.tab()));
    let is_whole = Memo::new(move || app.settings.read().panel.is_none());
    let drag_depth = RwSignal::new(0);
    let drop_purpose =
        move || if has_run.get() && tab.get() == Tab::Compare { Purpose::Compare } else { Purpose::Show };
    let takes = move |event: &DragEvent| {
        let has_files = is_whole.get_untracked()
            && event.data_transfer().is_some_and(|transfer| transfer.types().includes(&"Files".into(), 0));
        has_files.then(|| event.prevent_default()).is_some()
    };
    let on_drop = move |event: DragEvent| {
        drag_depth.set(0);
        if let Some(transfer) = event.data_transfer().filter(|_| takes(&event)) {
            app.open_picked(app.bridge().dropped(&transfer), untrack(drop_purpose));
        }
    };
    let target = |event: &Event| event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let content = move || {
        app.opening.generation.track();
        match tab.get() {
            Tab::Dataset => view! { <DatasetTab /> }.into_any(),
            _ if !has_run.get() => welcome(app, pickers),
            Tab::Validation => view! { <ValidationTab /> }.into_any(),
            Tab::Training => view! { <TrainingTab /> }.into_any(),
            Tab::Rollouts => view! { <RolloutsTab /> }.into_any(),
            Tab::Compare => view! { <CompareTab /> }.into_any(),
            Tab::Logs => view! { <LogsTab /> }.into_any(),
        }
    };
    view! {
        <div class="root" data-root node_ref=root tabindex="-1" data-theme=move || app.settings.read().theme.clone() class:single=move || !is_whole.get()
            on:pointerover=move |event| tip.point_at(target(&event).filter(|_| event.pointer_type() != "touch"))
            on:focusin=move |event| tip.point_at(target(&event).filter(|target| target.matches(":focus-visible") == Ok(true)))
            on:pointerleave=move |_| tip.point_at(None) on:focusout=move |_| tip.point_at(None) on:click=move |_| tip.point_at(None)
            on:keydown=move |event| on_key(app, &event, navigator, tip, root)
            on:dragenter=move |event| if takes(&event) { drag_depth.update(|depth| *depth += 1) }
            on:dragleave=move |_| drag_depth.update(|depth| *depth = (*depth - 1).max(0))
            on:dragover=move |event| { takes(&event); } on:drop=on_drop>
            <div class="page" inert=move || app.dialog.read().is_some()>
                {move || is_whole.get().then(|| view! { <Header tab /><RunList /> })}
                <Banners />
                {move || (!is_whole.get() && tab.get() == Tab::Rollouts && app.settings.read().panel != Some(super::Panel::Deepdive))
                    .then(|| button("link back", "← Back", move || app.navigate(|view| (view.tab, view.rollout) = (None, None))))}
                <div class="workspace" id="workspace" role=move || is_whole.get().then_some("tabpanel")
                    aria-labelledby=move || is_whole.get().then(|| format!("tab-{}", tab.get().key()))>{content}</div>
            </div>
            <FileInputs />
            <Dialogs />
            {move || (drag_depth.get() > 0).then(|| view! {
                <div class="drop-target"><p>{if drop_purpose() == Purpose::Compare { "Drop to compare with it" } else { "Drop to open" }}</p></div>
            })}
            <Toast />
            <Tooltip tip />
        </div>
    }
}

fn welcome(app: App, pickers: Pickers) -> AnyView {
    (move || {
        if app.opening.progress.read().is_some() {
            return view! { <div class="skeleton" aria-hidden="true"><div class="card"></div><div class="card"></div></div> }.into_any();
        }
        let advice = "Drop a run file, or your trainer’s output folder, here. It is read in this page, and nothing is uploaded.";
        view! {
            <div class="welcome">
                {empty_state("Open a run", advice)}
                <div class="actions">
                    {button("button primary", "Choose files", move || pickers.files(Purpose::Show))}
                    {button("button", "Choose a folder", move || pickers.folder(Purpose::Show))}
                </div>
            </div>
        }
        .into_any()
    })
    .into_any()
}

/// Keys are heard only while the focus is within the viewer, so the host keeps its own.
fn on_key(app: App, event: &KeyboardEvent, navigator: Navigator, tip: Tip, root: NodeRef<Div>) {
    if event.default_prevented() || event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    let (key, target) = (event.key(), event_target::<Element>(event));
    let is_typing = target.matches("input, select, textarea") == Ok(true);
    let has_dialog = app.dialog.read_untracked().is_some();
    match key.as_str() {
        "Escape" if has_dialog => app.dialog.set(None),
        _ if is_typing || has_dialog => return,
        "Escape" => {
            tip.point_at(None);
            return app.navigate(|view| {
                if view.before.take().is_none() && view.rollout.take().is_none() {
                    view.close_panels()
                }
            });
        }
        "?" => app.dialog.set(Some(Dialog::Shortcuts)),
        "/" => {
            let search = root.get_untracked().and_then(|root| root.query_selector(".search").ok()?);
            search.map(|search| search.unchecked_into::<HtmlElement>().focus());
        }
        // A long transcript must scroll by keyboard.
        "ArrowUp" | "ArrowDown"
            if target.matches(".side-body") == Ok(true) && target.scroll_height() > target.client_height() =>
        {
            return;
        }
        key if navigator.take_key(key) => {}
        key => match key.parse::<usize>().ok().and_then(|nth| TABS.get(nth.checked_sub(1)?)) {
            Some(&(tab, _)) if app.settings.read_untracked().panel.is_none() => header::choose_tab(app, tab),
            _ => return,
        },
    }
    event.prevent_default();
}

/// When a change of view removes what had the focus, the viewer keeps it, so that its keys go on working.
fn keep_focus(app: App, root: NodeRef<Div>) {
    let focus_is_inside =
        move || root.try_get_untracked().flatten().is_some_and(|root| root.matches(":focus-within") == Ok(true));
    let had_focus = StoredValue::new(false);
    // Immediate, so that it sees the page as it was before the change is drawn.
    let noting = ImmediateEffect::new(move || {
        app.view.track();
        app.dialog.track();
        had_focus.set_value(focus_is_inside());
    });
    StoredValue::new(noting);
    Effect::new(move |_| {
        app.view.track();
        app.dialog.track();
        if had_focus.get_value() {
            app.spawn(async move {
                crate::web::platform::time::sleep(0.0).await;
                let is_lost = document().active_element().is_none_or(|focused| focused.tag_name() == "BODY");
                if let Some(root) = root.get_untracked().filter(|_| is_lost) {
                    let next = [".side-body", ".timeline .grid"]
                        .iter()
                        .find_map(|selector| root.query_selector(selector).ok()?);
                    let _ = next.map_or(root.into(), JsCast::unchecked_into::<HtmlElement>).focus();
                }
            });
        }
    });
}

/// Opens the `against` attribute's run, once the run itself is in.
fn open_named_rival(app: App) {
    let wanted = Memo::new(move || {
        app.opening.rival_url.get().zip(app.opening.current.read().as_ref().map(|_| app.opening.generation.get()))
    });
    Effect::new(move |_| {
        if let Some((url, _)) = wanted.get().filter(|_| !app.is_opening()) {
            app.start_opening(Source::Url(url), Purpose::CompareQuietly);
        }
    });
}
