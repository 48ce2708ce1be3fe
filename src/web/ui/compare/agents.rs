//! How two agents' episodes differ: turns, tool calls, tool errors and missing answers.

use leptos::prelude::*;

use crate::engine::RunId;
use crate::engine::queries::compare::{CompareAgents, Compared};
use crate::report::agents::{LossFinding, MeasureRow};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::query_result::QueryResult;
use crate::web::ui::widgets::{button, failure, pill};

#[component]
pub fn AgentDifferences(compared: QueryResult<Compared>, against: Memo<Option<RunId>>) -> impl IntoView {
    let app = app();
    let steps = app.of_view(|view| [view.own_step, view.against_step]);
    let agents = app.watch(move || Some(CompareAgents { against: against.get()?, steps: steps.get() }));
    let names = compared.part(|compared| compared.view.names.clone());
    let shown = agents.part(Clone::clone);

    let finding = move |LossFinding { text, example }| {
        let link = button("link", "Read one", move || app.navigate(|view| view.pair.clone_from(&example)));
        view! { <li>{pill("warn", "No answer")}<p>{text}" "{link}</p></li> }
    };
    let row = |MeasureRow { title, figures, difference, is_clear }| {
        view! {
            <tr>
                <th scope="row">{title}</th>
                {figures.map(|figure| view! { <td>{figure}</td> })}
                <td class:muted=!is_clear>{difference}</td>
            </tr>
        }
    };
    let heading = |name: String| {
        view! {
            <th scope="col" dir="auto">
                {name}
            </th>
        }
    };
    let card = move || {
        let agents = shown.get()?;
        Some(view! {
            <section class="card agents" aria-label="How the episodes differ">
                <div class="card-head">
                    <h2>"How the episodes differ"</h2>
                </div>
                <ul class="findings">{agents.findings.into_iter().map(finding).collect_view()}</ul>
                <table class="table settings">
                    <thead>
                        <tr>
                            <th scope="col">"Measure"</th>
                            {names.get().map(heading)}
                            <th scope="col">"Difference"</th>
                        </tr>
                    </thead>
                    <tbody>{agents.rows.into_iter().map(row).collect_view()}</tbody>
                </table>
                <p class="caveats">{agents.basis}</p>
            </section>
        })
    };
    view! {
        {failure(agents.failure)}
        {card}
    }
}
