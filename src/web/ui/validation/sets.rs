//! The verdict of each validation set, the worst first. Choosing one turns the whole tab to it.

use leptos::prelude::*;

use crate::base::figures::counted;
use crate::report::{SetView, Tile};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::{button, pill, tone_class};

const PAGE: usize = 100;
/// Its means, and the change that its outcome rests on.
const TILES_PER_SET: usize = 2;

#[component]
pub fn SetsTable(sets: Memo<Vec<SetView>>) -> impl IntoView {
    let shown = RwSignal::new(PAGE);
    let rows = move || sets.get().into_iter().take(shown.get()).map(|set| view! { <SetRow set /> }).collect_view();
    let more = move || {
        let hidden = sets.read().len().saturating_sub(shown.get());
        (hidden > 0).then(|| button("link", counted(hidden, "more set"), move || shown.update(|shown| *shown += PAGE)))
    };
    view! {
        <div class="sets" tabindex="0" role="region" aria-label="Validation sets">
            <table class="table">
                <caption>
                    {move || format!("{}, the weakest first", counted(sets.read().len(), "validation set"))}
                </caption>
                <tbody>{rows}</tbody>
            </table>
            {more}
        </div>
    }
}

#[component]
fn SetRow(set: SetView) -> impl IntoView {
    let app = app();
    let SetView { name, verdict } = set;
    let own_name = name.clone();
    let is_chosen = Memo::new(move || app.view.read().validation_set == own_name);
    let label = button("link", name.clone(), move || app.navigate(|view| view.validation_set.clone_from(&name)));
    let figure = |tile: &Tile| {
        view! {
            <td>
                <b>{tile.figure.clone()}</b>
                " "
                <span class="muted">{tile.label.clone()}</span>
            </td>
        }
    };
    let figures = verdict.tiles.iter().take(TILES_PER_SET).map(figure).collect_view();
    let keep = verdict.step_to_keep.map(|step| format!("keep step {step}"));
    view! {
        <tr aria-current=move || is_chosen.get().then_some("true")>
            <th scope="row" dir="auto">
                {label}
            </th>
            <td>{pill(tone_class(verdict.tone), verdict.headline)}</td>
            {figures}
            <td class="muted">{keep}</td>
        </tr>
    }
}
