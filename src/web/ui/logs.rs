//! The Logs tab: the run's own log, and its details.

use leptos::html::Div;
use leptos::prelude::*;

use super::app::app;
use super::widgets::{LongText, button, empty_state, failure, properties, until_drawn};
use crate::base::figures::{count, counted};
use crate::engine::queries::logs::LogsPage;
use crate::run::LogEntry;
use crate::web::memo::Memo;

const PAGE: usize = 200;
const MAX_LINES: usize = 5000;
const NEEDS_LOGS: &str = "These files hold no log. Open the trainer’s terminal output with them to see its warnings and errors. \
    A rollout’s own logs are in its inspector.";

#[component]
pub fn LogsTab() -> impl IntoView {
    let app = app();
    let has_logs = app.of_summary(|summary| summary.log_count > 0);
    let details = app.of_summary(|summary| summary.details.clone());
    let log = move || {
        if has_logs.get() { view! { <RunLog /> }.into_any() } else { empty_state("No run log", NEEDS_LOGS) }
    };
    view! {
        <div class="content">
            <section class="card">{log}</section>
            <section class="card">
                <div class="card-head">
                    <h2>"Run details"</h2>
                </div>
                {move || properties(details.get())}
            </section>
        </div>
    }
}

#[component]
fn RunLog() -> impl IntoView {
    let app = app();
    let level = app.of_view(|view| view.log_level.clone());
    let scroller = NodeRef::<Div>::new();
    let limit = RwSignal::new(PAGE);
    let first_shown = StoredValue::new(None);
    let logs = app.watch(move || {
        // Its scroll counts back from its end.
        let is_scrolled = scroller.get_untracked().is_some_and(|scroller| scroller.scroll_top() < 0);
        let kept_from = first_shown.get_value().filter(|_| is_scrolled);
        Some(LogsPage { level: level.get(), limit: limit.get(), kept_from })
    });
    Effect::new(move |_| first_shown.set_value(logs.get().map(|logs| logs.earlier)));
    // Another level opens at its end.
    Effect::new(move |_| {
        level.track();
        if let Some(scroller) = scroller.get_untracked() {
            scroller.set_scroll_top(0);
        }
        first_shown.set_value(None);
        limit.set(PAGE);
    });
    let total = app.of_summary(|summary| summary.log_count);
    let levels = logs.part(|logs| logs.levels.clone());
    let entries = logs.part(|logs| logs.entries.clone());
    let earlier = logs.part(|logs| logs.earlier);

    let chip = move |(name, entries)| view! { <LevelChip name entries chosen=level /> };
    let chips = move || {
        let all = (String::new(), total.get());
        [all].into_iter().chain(levels.get()).map(chip).collect_view()
    };
    // The distance from the end, which the browser does not keep when entries are added above.
    let held_px = StoredValue::new(None);
    let add_page = move || {
        held_px.set_value(scroller.get_untracked().map(|scroller| scroller.scroll_top()));
        limit.set(entries.read_untracked().len() + PAGE);
    };
    Effect::new(move |_| {
        earlier.track();
        let (Some(offset_px), Some(scroller)) = (held_px.write_value().take(), scroller.get_untracked()) else {
            return;
        };
        app.spawn(async move {
            until_drawn().await;
            scroller.set_scroll_top(offset_px);
        });
    });
    let show_earlier = move || {
        let earlier = earlier.get();
        (earlier > 0)
            .then(|| button("button more", format!("Show earlier entries ({} left)", count(earlier)), add_page))
    };
    view! {
        <div class="card-head">
            <h2>"Run log"</h2>
            <div class="chips" role="group" aria-label="Filter by level">
                {chips}
            </div>
        </div>
        <div class="log-scroller" node_ref=scroller tabindex="0" role="region" aria-label="Log entries">
            <div>{show_earlier}{move || log_lines(&entries.read())}</div>
        </div>
        {failure(logs.failure)}
    }
}

/// Filters the log by a level. The empty name is every level.
#[component]
fn LevelChip(name: String, entries: usize, chosen: Memo<String>) -> impl IntoView {
    let app = app();
    let label = format!("{} {}", if name.is_empty() { "All" } else { &name }, count(entries));
    let class = format!("pill {}", level_class(&name));
    let name = StoredValue::new(name);
    let pressed = move || (chosen.get() == name.get_value()).to_string();
    let choose = move |_| app.navigate(|view| view.log_level = name.get_value());
    view! {
        <button type="button" class=class aria-pressed=pressed on:click=choose>
            {label}
        </button>
    }
}

fn level_class(level: &str) -> &'static str {
    match level {
        "ERROR" | "CRITICAL" | "FATAL" => "bad",
        "WARNING" => "warn",
        _ => "neutral",
    }
}

/// The entries as a list; of very many, the newest.
pub fn log_lines(entries: &[LogEntry]) -> AnyView {
    marked_log_lines(entries, &[])
}

/// [`log_lines`], with the matches of `needles` marked.
pub fn marked_log_lines(entries: &[LogEntry], needles: &[String]) -> AnyView {
    let hidden = entries.len().saturating_sub(MAX_LINES);
    let hint = (hidden > 0).then(|| {
        let text = format!("{} earlier entries are in the JSON only.", count(hidden));
        view! { <p class="hint">{text}</p> }
    });
    let lines = entries[hidden..]
        .iter()
        .cloned()
        .map(|entry| view! { <LogLine entry needles=needles.to_vec() /> })
        .collect_view();
    view! {
        {hint}
        <ol class="log">{lines}</ol>
    }
    .into_any()
}

/// A terminal log's repeated warning is one entry, with only its count beside it.
fn repeats_in_words(extra: &str) -> Option<String> {
    let times = extra.strip_prefix("{\"times\":")?.strip_suffix('}')?.parse().ok()?;
    Some(counted(times, "time"))
}

#[component]
fn LogLine(entry: LogEntry, needles: Vec<String>) -> impl IntoView {
    let LogEntry { time, level, message, traceback, extra } = entry;
    let time = time.map(|time| view! { <span class="muted">{time}</span> });
    let class = format!("level {}", level_class(&level));
    let extra = extra.map(|extra| repeats_in_words(&extra).unwrap_or(extra));
    let extra = extra.map(|text| view! { <LongText text needles=needles.clone() class="text muted" /> });
    let traceback = traceback.map(|text| {
        view! {
            <details>
                <summary>"Traceback"</summary>
                <LongText text class="text traceback" />
            </details>
        }
    });
    view! {
        <li>
            {time} <span class=class>{level}</span> <div>
                <LongText text=message needles />
                {extra}
                {traceback}
            </div>
        </li>
    }
}
