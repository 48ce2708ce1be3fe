//! A stacked bar chart of three bands over the steps. A click on a band lists its rollouts.

use leptos::prelude::*;
use web_sys::MouseEvent;

use crate::base::figures::{count, percent};
use crate::engine::queries::breakdown::{Stack, Stacks};
use crate::run::Step;
use crate::select::Selection;
use crate::web::content::values::band_share;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{data_index, steps_text};

const BANDS: [usize; 3] = [0, 1, 2];
const BANDS_FROM_THE_TOP: [usize; 3] = [2, 1, 0];

#[component]
pub fn StackedBars(stacks: Stacks) -> impl IntoView {
    let app = app();
    let (Some(first), Some(last)) = (stacks.stacks.first(), stacks.stacks.last()) else {
        return view! { <p class="nothing">"There are no scored rollouts in this split."</p> }.into_any();
    };
    let first_step = format!("step {}", first.steps.0);
    let last_step = format!("step {}", last.steps.1);
    let names = stacks.bands.clone().map(|(name, _)| name);

    let stored = StoredValue::new(stacks.clone());
    let list_rollouts = move |band: usize, steps: Option<(Step, Step)>| {
        let selection = stored.with_value(|stacks| {
            let (_, filter) = &stacks.bands[band];
            Selection { split: Some(stacks.split), text: filter.clone(), steps, ..Selection::default() }
        });
        app.navigate(|view| view.list_rollouts(selection));
    };
    let on_click = move |event: MouseEvent| {
        if let Some(band) = data_index(&event, "band")
            && let Some(index) = data_index(&event, "stack")
        {
            let steps = stored.with_value(|stacks| stacks.stacks[index].steps);
            list_rollouts(band, Some(steps));
        }
    };
    let legend = BANDS.map(|band| {
        view! {
            <button type="button" on:click=move |_| list_rollouts(band, None)>
                <i class=format!("band{band}")></i>
                {names[band].clone()}
            </button>
        }
    });
    let segment = |stack: &Stack, band: usize| {
        let tip = format!("{}\n{}: {}", steps_text(stack.steps), names[band], band_figure(stack, band));
        let height = format!("{:.2}%", band_share(stack, band) * 100.0);
        view! { <span class=format!("band{band}") data-band=band data-tip=tip style:height=height></span> }
    };
    let bar = |(index, stack): (usize, &Stack)| {
        let segments = BANDS_FROM_THE_TOP.map(|band| segment(stack, band));
        view! { <div data-stack=index>{segments}</div> }
    };
    let bars = stacks.stacks.iter().enumerate().map(bar).collect_view();
    view! {
        <div class="stacks">
            <div class="keys">
                <p class="hint">{stacks.note}</p>
                {legend}
            </div>
            <div class="bars" aria-hidden="true" on:click=on_click>
                {bars}
            </div>
            <p class="ends" aria-hidden="true">
                <span>{first_step}</span>
                <span>{last_step}</span>
            </p>
            <details>
                <summary class="hint">"As a table"</summary>
                <StacksTable names stacks=stacks.stacks />
            </details>
        </div>
    }
    .into_any()
}

#[component]
fn StacksTable(names: [String; 3], stacks: Vec<Stack>) -> impl IntoView {
    let headings = names.map(|name| view! { <th scope="col">{name}</th> });
    let row = |stack: Stack| {
        let cells = BANDS.map(|band| view! { <td>{band_figure(&stack, band)}</td> });
        view! {
            <tr>
                <th scope="row">{steps_text(stack.steps)}</th>
                {cells}
            </tr>
        }
    };
    view! {
        <table class="table">
            <thead>
                <tr>
                    <th scope="col">"Steps"</th>
                    {headings}
                </tr>
            </thead>
            <tbody>{stacks.into_iter().map(row).collect_view()}</tbody>
        </table>
    }
}

fn band_figure(stack: &Stack, band: usize) -> String {
    format!("{} ({})", count(stack.counts[band]), percent(band_share(stack, band)))
}
