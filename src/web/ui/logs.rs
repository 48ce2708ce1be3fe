//! The Logs tab: the run's own log, and its details.

use leptos::prelude::*;

use super::app::app;
use super::widgets::{LongText, button, empty_state, failure, properties};
use crate::base::figures::count;
use crate::engine::queries::logs::LogsPage;
use crate::run::LogEntry;

const PAGE: usize = 200;

#[component]
pub fn LogsTab() -> impl IntoView {
    let app = app();
    let (level, limit) = (app.of_view(|view| view.log_level.clone()), RwSignal::new(PAGE));
    let logs = app.watch(move || Some(LogsPage { level: level.get(), limit: limit.get() }));
    let (total, details) =
        (app.of_summary(|summary| summary.log_count), app.of_summary(|summary| summary.details.clone()));
    let (levels, entries) = (logs.part(|logs| logs.levels.clone()), logs.part(|logs| logs.entries.clone()));
    let earlier = logs.part(|logs| logs.matching - logs.entries.len());
    let chip = move |(name, entries): (String, usize)| {
        let (label, name) =
            (format!("{} {}", if name.is_empty() { "All" } else { &name }, count(entries)), StoredValue::new(name));
        view! {
            <button type="button" class=format!("pill {}", level_class(&name.read_value())) aria-pressed=move || (level.get() == name.get_value()).to_string()
                on:click=move |_| app.navigate(|view| view.log_level = name.get_value())>{label}</button>
        }
    };
    let has_logs = app.of_summary(|summary| summary.log_count > 0);
    let needs = "This needs a \"logs\" list in the run document, with a level and a message for each entry. A rollout’s own logs are in its inspector.";
    view! {
        <div class="content">
            <section class="card">
                {move || if has_logs.get() {
                    view! {
                        <div class="card-head">
                            <h2>"Run log"</h2>
                            <div class="chips" role="group" aria-label="Filter by level">
                                {move || [(String::new(), total.get())].into_iter().chain(levels.get()).map(chip).collect_view()}
                            </div>
                        </div>
                        {move || (earlier.get() > 0).then(|| button("button more", format!("Show earlier entries ({} left)", count(earlier.get())), move || limit.update(|limit| *limit += PAGE)))}
                        {move || log_lines(&entries.read())}
                    }.into_any()
                } else {
                    empty_state("No run log", needs)
                }}
                {failure(logs.failure)}
            </section>
            <section class="card">
                <div class="card-head"><h2>"Run details"</h2></div>
                {move || properties(details.get())}
            </section>
        </div>
    }
}

fn level_class(level: &str) -> &'static str {
    match level {
        "ERROR" | "CRITICAL" | "FATAL" => "bad",
        "WARNING" => "warn",
        _ => "neutral",
    }
}

pub fn log_lines(entries: &[LogEntry]) -> AnyView {
    const MAX_LINES: usize = 5000;
    let line = |entry: &LogEntry| {
        let LogEntry { time, level, message, traceback, extra } = entry.clone();
        view! {
            <li>
                {time.map(|time| view! { <span class="muted">{time}</span> })}
                <span class=format!("level {}", level_class(&level))>{level.clone()}</span>
                <div>
                    <LongText text=message />
                    {extra.map(|text| view! { <LongText text class="text muted" /> })}
                    {traceback.map(|text| view! { <details><summary>"Traceback"</summary><LongText text class="text traceback" /></details> })}
                </div>
            </li>
        }
    };
    let hidden = entries.len().saturating_sub(MAX_LINES);
    view! {
        {(hidden > 0).then(|| view! { <p class="hint">{format!("{} earlier entries are in the JSON only.", count(hidden))}</p> })}
        <ol class="log">{entries[hidden..].iter().map(line).collect_view()}</ol>
    }
    .into_any()
}
