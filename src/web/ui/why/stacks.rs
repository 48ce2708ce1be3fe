//! Three bands stacked over the steps. Each band opens its rollouts.

use leptos::prelude::*;

use crate::base::figures::{count, percent};
use crate::engine::queries::breakdown::{Stack, Stacks};
use crate::run::Step;
use crate::select::Selection;
use crate::web::ui::App;
use crate::web::ui::widgets::{data_of, steps_text};

pub fn stacked(app: App, stacks: Stacks) -> AnyView {
    let Some((first, last)) =
        stacks.stacks.first().zip(stacks.stacks.last()).map(|(first, last)| (first.steps.0, last.steps.1))
    else {
        return view! { <p class="nothing">"There are no scored rollouts in this split."</p> }.into_any();
    };
    let kept = StoredValue::new(stacks.clone());
    let list = move |band: usize, steps: Option<(Step, Step)>| {
        let selection = kept.with_value(|stacks| Selection {
            split: Some(stacks.split),
            text: stacks.bands[band].1.clone(),
            steps,
            ..Selection::default()
        });
        app.navigate(|view| view.list(selection));
    };
    let on_click = move |event: web_sys::MouseEvent| {
        if let Some((band, at)) = data_of(&event, "band").zip(data_of(&event, "stack")) {
            list(band, Some(kept.read_value().stacks[at].steps));
        }
    };
    let share =
        |stack: &Stack, band: usize| stack.counts[band] as f64 / stack.counts.iter().sum::<usize>().max(1) as f64;
    let figure =
        |stack: &Stack, band: usize| format!("{} ({})", count(stack.counts[band]), percent(share(stack, band)));
    let column = |(at, stack): (usize, &Stack)| {
        let band = |band: usize| {
            let tip = format!("{}\n{}: {}", steps_text(stack.steps), stacks.bands[band].0, figure(stack, band));
            view! { <span class=format!("band{band}") data-band=band data-tip=tip style:height=format!("{:.2}%", share(stack, band) * 100.0)></span> }
        };
        view! { <div data-stack=at>{[2, 1, 0].map(band)}</div> }
    };
    let key = |band: usize| view! { <button type="button" on:click=move |_| list(band, None)><i class=format!("band{band}")></i>{stacks.bands[band].0.clone()}</button> };
    let row = |stack: &Stack| view! { <tr><th scope="row">{steps_text(stack.steps)}</th>{[0, 1, 2].map(|band| view! { <td>{figure(stack, band)}</td> })}</tr> };
    view! {
        <div class="stacks">
            <div class="keys"><p class="hint">{stacks.note.clone()}</p>{[0, 1, 2].map(key)}</div>
            <div class="bars" aria-hidden="true" on:click=on_click>{stacks.stacks.iter().enumerate().map(column).collect_view()}</div>
            <p class="ends" aria-hidden="true"><span>{format!("step {first}")}</span><span>{format!("step {last}")}</span></p>
            <details>
                <summary class="hint">"As a table"</summary>
                <table class="table">
                    <thead><tr><th scope="col">"Steps"</th>{stacks.bands.clone().map(|(name, _)| view! { <th scope="col">{name}</th> })}</tr></thead>
                    <tbody>{stacks.stacks.iter().map(row).collect_view()}</tbody>
                </table>
            </details>
        </div>
    }
    .into_any()
}
