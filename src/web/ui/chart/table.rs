//! A chart's values as a table, a row for each step.

use std::sync::Arc;

use leptos::prelude::*;

use crate::base::figures::count;
use crate::engine::queries::plot::{Line, Lines};
use crate::run::Step;
use crate::web::content::values::format_value;
use crate::web::geometry::points::{steps_with_values, value_at};
use crate::web::ui::widgets::button;

/// More at once would stall the page.
const PAGE_ROWS: usize = 10_000;

/// In place of a chart that would be one dot.
pub fn single_values(plot: &Lines) -> AnyView {
    let value = |line: &Line| {
        let &(step, value) = line.points.first()?;
        Some(view! {
            <div>
                <dd>{format_value(value?, plot.unit)}</dd>
                <dt>{format!("{} at step {step}", line.name)}</dt>
            </div>
        })
    };
    view! { <dl class="tiles">{plot.lines.iter().map(value).collect_view()}</dl> }.into_any()
}

#[component]
pub fn ChartTable(plot: Arc<Lines>, title: String) -> impl IntoView {
    let heading = |line: &Line| view! { <th scope="col">{line.name.clone()}</th> };
    let headings = plot.lines.iter().map(heading).collect_view();
    let steps = steps_with_values(&plot);
    let total = steps.len();
    let limit = RwSignal::new(PAGE_ROWS);
    let rows = move || {
        let cell = |line: &Line, step: Step| {
            let text = value_at(line, step).map(|value| format_value(value, plot.unit));
            view! { <td>{text}</td> }
        };
        let row = |&step: &Step| {
            let cells = plot.lines.iter().map(|line| cell(line, step)).collect_view();
            view! {
                <tr>
                    <th scope="row">{count(step as usize)}</th>
                    {cells}
                </tr>
            }
        };
        steps.iter().take(limit.get()).map(row).collect_view()
    };
    let more = move || {
        let left = total.saturating_sub(limit.get());
        let show_more = move || limit.update(|limit| *limit += PAGE_ROWS);
        (left > 0).then(|| button("button more", format!("Show more ({} left)", count(left)), show_more))
    };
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
            {more}
        </div>
    }
}
