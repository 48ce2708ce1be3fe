//! Copying a link and saving a page, and saying first what either cannot carry.

use leptos::prelude::*;

use crate::base::figures::size;
use crate::import::Options;
use crate::web::ui::app::{Dialog, app};
use crate::web::ui::widgets::button;
use crate::web::ui::{App, ExportKind};
use crate::web::view::Tab;

/// Past this much training text, saving a page offers to leave it out.
const LARGE_RUN_BYTES: u64 = 30_000_000;
const TOKENIZER: &str = "The tokenizer that you gave, so tokens will be plotted without their text.";

/// All that the view on screen rests on, and that an address does not hold.
fn beyond_a_link(app: App) -> Vec<&'static str> {
    let tab = app.tab();
    let shown = app.opening.shown_attempt.get();
    let rival =
        app.chosen_rival().filter(|_| tab == Tab::Compare).and_then(|rival| app.compared_attempt(rival.origin?));
    let has_own_choices = shown.iter().chain(&rival).any(|attempt| attempt.options != Options::default());
    let has_marks = tab != Tab::Runs && !app.current_marks().is_empty();
    let gaps = [
        (shown.is_some_and(|shown| shown.source.url().is_none()), "The run, which is in files on your computer."),
        (
            rival.is_some_and(|rival| rival.source.url().is_none()),
            "The run that it is compared with, which is in files on your computer.",
        ),
        (app.dataset.read().is_some(), "The dataset that you opened, and the references that it gave the run."),
        (has_own_choices, "Your choices of how the files are read, so the figures may differ."),
        (has_marks && app.selection().marks.is_some(), "Your marks and notes, which this filter goes by."),
        (needs_tokenizer(app), TOKENIZER),
    ];
    gaps.into_iter().filter_map(|(applies, gap)| applies.then_some(gap)).collect()
}

fn needs_tokenizer(app: App) -> bool {
    let view = app.view.read();
    app.has_tokenizer.get_value() && view.shows_tokens && view.rollout.is_some()
}

pub fn copy_link(app: App) {
    if untrack(|| beyond_a_link(app)).is_empty() {
        copy_link_anyway(app);
    } else {
        app.dialog.set(Some(Dialog::LinkGaps));
    }
}

fn copy_link_anyway(app: App) {
    let mut view = app.view.get_untracked();
    if view.run.is_empty() && untrack(|| app.tab()) != Tab::Runs {
        view.run = app.shown_label();
    }
    app.copy(app.bridge().link(&view.to_link()), "Link");
}

pub fn save_page(app: App) {
    if app.training_text_bytes() > LARGE_RUN_BYTES || untrack(|| needs_tokenizer(app)) {
        app.dialog.set(Some(Dialog::SavePage));
    } else {
        app.download(ExportKind::Html { has_training_text: true });
    }
}

#[component]
pub fn LinkGaps() -> impl IntoView {
    let app = app();
    let gaps = untrack(|| beyond_a_link(app)).into_iter().map(|gap| view! { <li>{gap}</li> }).collect_view();
    let then = move |action: fn(App)| {
        move || {
            app.dialog.set(None);
            action(app);
        }
    };
    view! {
        <p>"Whoever opens the link will not have:"</p>
        <ul class="bullets">{gaps}</ul>
        <div class="actions">
            {button("button primary", "Save this view as a page", then(save_page))}
            {button("button", "Copy the link anyway", then(copy_link_anyway))}
        </div>
    }
}

#[component]
pub fn SavePageChoice() -> impl IntoView {
    let app = app();
    let save = move |has_training_text| {
        app.dialog.set(None);
        app.download(ExportKind::Html { has_training_text });
    };
    let tokenizer = untrack(|| needs_tokenizer(app)).then(|| view! { <p>"The page will not have: "{TOKENIZER}</p> });
    if app.training_text_bytes() <= LARGE_RUN_BYTES {
        return view! {
            {tokenizer}
            <div class="actions">{button("button primary", "Save it anyway", move || save(true))}</div>
        }
        .into_any();
    }
    let explanation = format!(
        "The training transcripts take {}. \
         Without them the page is far smaller, and still has every number and every validation answer.",
        size(app.training_text_bytes())
    );
    view! {
        <p>{explanation}</p>
        {tokenizer}
        <div class="actions">
            {button("button primary", "Leave them out", move || save(false))}
            {button("button", "Keep everything", move || save(true))}
        </div>
    }
    .into_any()
}
