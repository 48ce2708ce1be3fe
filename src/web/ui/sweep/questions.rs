//! The validation questions that the runs share, by settings. A cell leads to the answers behind it.

use leptos::prelude::*;

use super::SweepState;
use super::visiting::{Destination, visit};
use crate::analysis::curves::Scale;
use crate::base::figures::{count, counted, score};
use crate::engine::queries::sweep::questions::{QuestionCell, QuestionRow, QuestionsBySettings, SettingsGrid};
use crate::run::excerpt;
use crate::web::content::reward::ramp_class;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{button, failure, pill};

const ROWS_AT_FIRST: usize = 20;
const MORE_ROWS: usize = 100;

#[component]
pub fn Questions(state: SweepState) -> impl IntoView {
    let limit = RwSignal::new(ROWS_AT_FIRST);
    let grid = app().watch_any(move || Some(QuestionsBySettings { choices: state.choices.get(), limit: limit.get() }));
    let has_questions = grid.part(|grid| grid.question_count > 0);
    let aside = grid.part(summary);
    let names = grid.part(|grid| grid.settings.clone());
    let rows = grid.part(|grid| (grid.rows.clone(), grid.scale));
    let left = grid.part(|grid| grid.question_count - grid.rows.len());

    let heading = |name: String| {
        view! {
            <th scope="col" dir="auto">
                {name}
            </th>
        }
    };
    let body = move || {
        let (rows, scale) = rows.get();
        rows.into_iter().map(|each| row(state, each, scale)).collect_view()
    };
    let more = move || {
        let label = format!("Show more ({} left)", count(left.get()));
        (left.get() > 0).then(|| button("button small more", label, move || limit.update(|limit| *limit += MORE_ROWS)))
    };
    view! {
        {failure(grid.failure)}
        <section class="card" hidden=move || !has_questions.get()>
            <div class="card-head">
                <h2>"Questions by settings"<span class="aside">{move || aside.get()}</span></h2>
            </div>
            <div class="by-settings" tabindex="0" role="region" aria-label="Questions by settings">
                <table class="table">
                    <thead>
                        <tr>
                            <th scope="col">"Question"</th>
                            {move || names.get().into_iter().map(heading).collect_view()}
                            <th scope="col">"Lead over the next"</th>
                        </tr>
                    </thead>
                    <tbody>{body}</tbody>
                </table>
                {more}
            </div>
        </section>
    }
}

fn summary(grid: &SettingsGrid) -> String {
    let alone = if grid.learned_by_one == 0 { "none shown to be".into() } else { count(grid.learned_by_one) };
    let mut parts =
        vec![counted(grid.question_count, "shared question"), format!("{alone} learned by only one setting")];
    if grid.setting_count > grid.settings.len() {
        parts.push(format!("the first {} of {} settings", grid.settings.len(), count(grid.setting_count)));
    }
    parts.join(" · ")
}

fn row(state: SweepState, QuestionRow { question, cells, lead, only }: QuestionRow, scale: Scale) -> AnyView {
    let cell = |cell: Option<QuestionCell>| {
        let Some(QuestionCell { mean, runs, run, prompt, step }) = cell else {
            return view! { <td class="muted">"–"</td> }.into_any();
        };
        let tip = match runs {
            1 => format!("Read its answers at step {step}"),
            _ => format!("The mean of {runs} runs. Read the answers of the most typical, at step {step}"),
        };
        let open = move |_| visit(state.app, &run, Destination::Answers { prompt: prompt.clone(), step });
        view! {
            <td>
                <button
                    type="button"
                    class=format!("chip {}", ramp_class(Some(mean), scale))
                    data-tip=tip
                    on:click=open
                >
                    {score(mean)}
                </button>
            </td>
        }
        .into_any()
    };
    view! {
        <tr>
            <th scope="row" dir="auto" data-tip=question.clone()>
                {question.clone()}
            </th>
            {cells.into_iter().map(cell).collect_view()}
            <td>
                <span class="muted">{score(lead)}</span>
                " "
                {only.map(|setting| pill("good", format!("Only {} learned it", excerpt(&setting, 40))))}
            </td>
        </tr>
    }
    .into_any()
}
