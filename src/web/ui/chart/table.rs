//! A chart's values as a table, a row for each step.

use std::sync::Arc;

use leptos::prelude::*;

use crate::base::figures::count;
use crate::engine::queries::plot::{Line, Lines};
use crate::run::Step;
use crate::web::content::values::format_value;
use crate::web::geometry::points::{steps_with_values, value_at};

#[component]
pub fn ChartTable(plot: Arc<Lines>, title: String) -> impl IntoView {
    let heading = |line: &Line| view! { <th scope="col">{line.name.clone()}</th> };
    let cell = |line: &Line, step: Step| {
        let text = value_at(line, step).map(|value| format_value(value, plot.unit));
        view! { <td>{text}</td> }
    };
    let row = |step: Step| {
        let cells = plot.lines.iter().map(|line| cell(line, step)).collect_view();
        view! {
            <tr>
                <th scope="row">{count(step as usize)}</th>
                {cells}
            </tr>
        }
    };
    let headings = plot.lines.iter().map(heading).collect_view();
    let rows = steps_with_values(&plot).into_iter().map(row).collect_view();
    view! {
        <div class="chart-table" tabindex="0" role="region" aria-label=format!("{title}, as a table")>
            <table class="table">
                <thead>
                    <tr>
                        <th scope="col">"Step"</th>
                        {headings}
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
}
