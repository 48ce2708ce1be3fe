//! A line for each prompt, to choose the next run's data by.

use leptos::prelude::*;

use crate::analysis::prompt_table::{Class, PromptSort, SUSPECT};
use crate::base::figures::{count, percent, score, signed};
use crate::engine::About;
use crate::engine::queries::prompt_table::{ExportPrompts, PromptRow, PromptWindow, TableSource};
use crate::engine::queries::verdict::Judge;
use crate::export::PromptsForm;
use crate::report::scope;
use crate::run::Step;
use crate::select::filter::quote_text;
use crate::select::{Selection, Sort};
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::training::{SaturationHint, SolveRuleChoice};
use crate::web::ui::widgets::{Menu, NumberField, RowList, button, empty_state, failure, pill};

/// Asked for before the list has been measured.
const FIRST_ROWS: usize = 24;
const FIGURES: [&str; 4] = ["Rollouts", "Mean", "Solved", "Trend"];

#[component]
pub fn PromptTable() -> impl IntoView {
    let app = app();
    let is_text_remote = app.of_summary(|summary| summary.is_text_remote);
    let may_download = RwSignal::new(false);
    let source = Memo::new(move || {
        let view = app.view.read();
        TableSource {
            selection: Selection { sort: Sort::default(), ..app.selection() },
            sort: view.prompt_sort,
            solve_by: view.solve_by.clone(),
            solve_threshold: view.solve_threshold,
            finds_suspects: may_download.get() || !is_text_remote.get(),
        }
    });
    let kinds = app.of_view(|view| view.prompt_kinds.clone());
    let rows = RwSignal::new(0..FIRST_ROWS);
    let table = app.watch(move || Some(PromptWindow { source: source.get(), kinds: kinds.get(), rows: rows.get() }));
    let judgement = app.watch(|| Some(Judge::default()));
    let total = table.part(|table| table.total);
    let counts = table.part(|table| table.counts.clone());
    let is_sampled = table.part(|table| table.are_suspects_sampled);
    let is_empty = table.part(|table| table.total == 0);

    let row_at =
        move |index: usize| table.get().and_then(|table| table.rows.get(index.checked_sub(table.first_row)?).cloned());
    let content = Callback::new(move |index: usize| row_at(index).map(cells));
    let open = move |index: usize| {
        let Some(PromptRow { split, id, .. }) = untrack(|| row_at(index)) else { return };
        let text = format!("prompt_id = {}", quote_text(&id));
        app.navigate(|view| {
            view.list_rollouts(Selection { split: Some(split), text, steps: view.steps, ..Selection::default() })
        });
    };
    let pills = move || {
        let is_offered =
            |(kind, count): &(String, usize)| *count > 0 || kinds.read().split(',').any(|chosen| chosen == kind);
        counts.get().into_iter().filter(is_offered).map(|(kind, count)| kind_switch(app, kind, count)).collect_view()
    };
    let suspects_offer = move || {
        let look = move || may_download.set(true);
        (!source.read().finds_suspects).then(|| button("link", "Look for suspect references (downloads answers)", look))
    };
    let sorted_by = move || match source.read().sort {
        PromptSort::FirstSeen | PromptSort::HighestMean | PromptSort::LowestMean => "mean",
        PromptSort::MostSolved | PromptSort::LeastSolved => "solved",
        PromptSort::MostGain | PromptSort::LeastGain => "trend",
    };
    let export =
        move |form| export(app, ExportPrompts { source: source.get_untracked(), kinds: kinds.get_untracked(), form });
    view! {
        <div class="toolbar">
            <StepRange />
            <SolveRuleChoice />
        </div>
        <SaturationHint judgement />
        <div class="toolbar">
            <div class="chips">{pills}</div>
            {suspects_offer}
            <span class="last">
                <Menu label="Export prompts">
                    {button("", "This table as CSV", move || export(PromptsForm::Csv))}
                    {button("", "These prompts as a dataset", move || export(PromptsForm::Dataset))}
                </Menu>
            </span>
        </div>
        {move || is_sampled.get().then(|| view! { <p class="hint">{scope::SUSPECTS_FROM_SAMPLE}</p> })}
        {failure(table.failure)}
        <div class="prompt-table" data-sorted-by=sorted_by>
            <div class="list-row list-head" aria-hidden="true">
                <span>{move || format!("Prompt ({})", count(total.get()))}</span>
                {FIGURES.map(|name| view! { <span class="figure">{name}</span> })}
                <span>"Class"</span>
            </div>
            {move || {
                is_empty.get().then(|| empty_state("Nothing matches", "Try other classes, or a wider range of steps."))
            }}
            <RowList total rows content current=Signal::stored(None) open />
        </div>
    }
}

fn name_and_tone(kind: &str) -> (&'static str, &'static str) {
    match Class::ALL.into_iter().find(|class| class.key() == kind) {
        Some(Class::AlwaysSolved) => ("Always solved", "info"),
        Some(Class::NeverSolved) => ("Never solved", "warn"),
        Some(Class::Learned) => ("Learned", "good"),
        Some(Class::Lost) => ("Lost", "bad"),
        Some(Class::Mixed) => ("Mixed", "neutral"),
        None => ("Suspect reference", "bad"),
    }
}

fn kind_switch(app: App, kind: String, prompts: usize) -> AnyView {
    let (name, tone) = name_and_tone(&kind);
    let kind = StoredValue::new(kind);
    let pressed =
        move || app.view.read().prompt_kinds.split(',').any(|chosen| chosen == *kind.read_value()).to_string();
    let flip = move |_| app.navigate(|view| view.toggle_prompt_kind(&kind.read_value()));
    view! {
        <button type="button" class=format!("pill {tone}") aria-pressed=pressed on:click=flip>
            {format!("{name} {}", count(prompts))}
        </button>
    }
    .into_any()
}

fn cells(row: PromptRow) -> AnyView {
    let values =
        [Some(count(row.rollouts)), row.mean_reward.map(score), row.solve_rate.map(percent), row.trend.map(signed)];
    let figure = |(name, value): (&'static str, Option<String>)| {
        view! {
            <span class="figure">
                <span class="visually-hidden">{name}" "</span>
                {value.unwrap_or("–".into())}
            </span>
        }
    };
    let class = row.class.map(|class| name_and_tone(class.key())).map(|(name, tone)| pill(tone, name));
    let suspect = row.suspect.map(|suspect| {
        let (name, tone) = name_and_tone(SUSPECT);
        let text = format!("{} of {} attempts say “{}”", suspect.agreeing.hits, suspect.agreeing.total, suspect.answer);
        view! {
            <small class=tone data-tip=text.clone()>
                {format!("{name}: {text}")}
            </small>
        }
    });
    view! {
        <span class="asked" dir="auto">
            <span>{row.label}</span>
            {suspect}
        </span>
        {FIGURES.into_iter().zip(values).map(figure).collect_view()}
        <span>{class}</span>
    }
    .into_any()
}

#[component]
fn StepRange() -> impl IntoView {
    let app = app();
    let steps = app.of_view(|view| view.steps.unwrap_or((0, Step::MAX)));
    let set = move |steps: (Step, Step)| {
        app.navigate(|view| view.steps = Some(steps).filter(|&steps| steps != (0, Step::MAX)))
    };
    let first = Signal::derive(move || Some(steps.get().0).filter(|&step| step > 0).map(f64::from));
    let last = Signal::derive(move || Some(steps.get().1).filter(|&step| step < Step::MAX).map(f64::from));
    let set_first = move |step: Option<f64>| set((step.map_or(0, |step| step.ceil() as Step), steps.get_untracked().1));
    let set_last = move |step: Option<f64>| set((steps.get_untracked().0, step.map_or(Step::MAX, |step| step as Step)));
    view! {
        <div class="together">
            "Steps" <NumberField label="First step" placeholder="first" value=first set=set_first /> "to"
            <NumberField label="Last step" placeholder="last" value=last set=set_last />
        </div>
    }
}

fn export(app: App, query: ExportPrompts) {
    let Some(run) = app.shown() else { return };
    let suffix = if query.form == PromptsForm::Csv { "-prompts.csv" } else { "-prompts.jsonl" };
    app.spawn(async move {
        match app.client().ask_for_file(About::new(run, query)).await {
            Ok((left_out, blob)) => {
                app.save(blob.ok_or("No prompt matches.".into()), suffix);
                if left_out > 0 {
                    app.show_toast(format!("Saved. {}", scope::prompts_without_text(left_out)));
                }
            }
            Err(failure) => app.save(Err(failure.message), suffix),
        }
    });
}
