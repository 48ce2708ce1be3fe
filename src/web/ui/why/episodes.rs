//! An agent's turns, tool calls, tool errors and missing answers: over the steps, and against reward.

use leptos::prelude::*;

use crate::analysis::episodes::Slice;
use crate::base::figures::{count, score, signed};
use crate::engine::queries::breakdown::{HasEpisodes, SliceEpisodes};
use crate::engine::queries::plot::Subject;
use crate::run::Split;
use crate::run::episode::Measure;
use crate::select::Selection;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::chart::Chart;
use crate::web::ui::widgets::{Disclosure, Segments, Select, button, failure};
use crate::web::view::Scope;

/// In the order of [`Measure::ALL`].
const TITLES: [&str; 4] = ["Turns", "Tool calls", "Tool errors", "Ended without an answer"];
const COLUMNS: [&str; 3] = ["Rollouts", "Mean reward", "Mean advantage"];

#[component]
pub fn EpisodesCard(may_read: RwSignal<bool>) -> impl IntoView {
    let is_agents = app().watch(move || may_read.get().then_some(HasEpisodes)).part(|&is_agents| is_agents);
    move || {
        is_agents.get().then(|| {
            view! {
                <Disclosure title="Episodes" aside="turns, tool calls, tool errors and missing answers">
                    <div class="charts two">
                        {Measure::ALL
                            .map(|measure| {
                                view! { <Chart title=TITLES[measure as usize] subject=Subject::Episodes(measure) /> }
                            })}
                    </div>
                    <EpisodeSlices />
                </Disclosure>
            }
        })
    }
}

#[component]
fn EpisodeSlices() -> impl IntoView {
    let app = app();
    let chosen = app.of_view(|view| (view.episode_measure as usize).min(Measure::ALL.len() - 1));
    let split_index = Memo::new(move || match app.view.read().episode_split {
        Some(split) => split as usize,
        None => usize::from(app.default_scope() != Scope::Train),
    });
    let asked = move || (Measure::ALL[chosen.get()], Split::BOTH[split_index.get()]);
    let result = app.watch(move || Some(SliceEpisodes(asked().0, asked().1)));
    let slices = result.part(Vec::clone);
    let row = move |(Slice { values, rollouts, mean_reward, mean_advantage }, filter): (Slice, String)| {
        let (measure, split) = untrack(asked);
        let name = match values {
            (only, _) if measure == Measure::Unanswered => if only == 1 { "yes" } else { "no" }.into(),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        let selection = Selection { split: Some(split), text: filter, ..Selection::default() };
        view! {
            <tr>
                <th scope="row">
                    {button("link", name, move || app.navigate(|view| view.list_rollouts(selection.clone())))}
                </th>
                <td>{count(rollouts)}</td>
                <td>{mean_reward.map(score)}</td>
                <td>{mean_advantage.map(signed)}</td>
            </tr>
        }
    };
    let choose = move |index: usize| app.navigate(|view| view.episode_measure = index as u32);
    let choose_split = move |index: usize| app.navigate(|view| view.episode_split = Some(Split::BOTH[index]));
    view! {
        <div class="together">
            "Slice by"
            <Select label="What to slice episodes by" options=Vec::from(TITLES.map(String::from)) chosen choose />
            <Segments
                label="Split of the episodes"
                options=&["Train", "Validation"]
                chosen=split_index
                choose=choose_split
            />
        </div>
        <table class="table">
            <thead>
                <tr>
                    <th scope="col">{move || TITLES[chosen.get()]}</th>
                    {COLUMNS.map(|title| view! { <th scope="col">{title}</th> })}
                </tr>
            </thead>
            <tbody>{move || slices.get().into_iter().map(row).collect_view()}</tbody>
        </table>
        {failure(result.failure)}
    }
}
