//! The Validation tab: the verdict, the timeline grid, and the answers behind a cell.

mod answers;
mod findings;
mod grid;
mod grid_head;
mod grid_state;
mod grid_toolbar;
mod marks;
mod question_row;
mod sets;
mod verdict;

use leptos::prelude::*;

use self::answers::AnswersPanel;
pub use self::findings::{Breakdown, SolveRateOffer};
use self::grid::GridCard;
pub use self::marks::{use_marks, use_onset_marks};
use self::sets::SetsTable;
use self::verdict::VerdictCard;
pub use self::verdict::tiles;
use super::Panel;
use super::app::app;
use super::inspector::Inspector;
use super::why::{LeadsCard, NoLeads, RetrievalCard, SlicesCard, use_leads, use_text_access};
use super::widgets::empty_state;
use crate::engine::queries::verdict::Judge;
use crate::run::{Split, Step};
use crate::select::{Selection, Sort};
use crate::web::memo::Memo;

const NEEDS_ANSWERS: &str = "The timeline grid needs validation rollouts: rows with \"split\": \"eval\", a step, \
    a prompt and a reward, for the same held-out questions at step 0 and at each later check.";

/// What the view has open beside the tab.
#[derive(Clone, Copy, PartialEq)]
struct Opened {
    has_rollout: bool,
    has_question: bool,
}

#[component]
pub fn ValidationTab() -> impl IntoView {
    let app = app();
    let set = app.of_view(|view| view.validation_set.clone());
    let judgement = app.watch(move || Some(Judge { set: set.get() }));
    let may_read = use_text_access(app);
    let leads = use_leads(app, may_read);
    let has_answers = app.of_summary(|summary| summary.eval.rollouts > 0);
    let panel = Memo::new(move || app.settings.read().panel);
    let opened =
        app.of_view(|view| Opened { has_rollout: view.rollout.is_some(), has_question: !view.question.is_empty() });

    let verdict = move || {
        (panel.get() != Some(Panel::Grid)).then(|| {
            view! {
                <VerdictCard judgement />
                <LeadsCard leads />
            }
        })
    };
    let grid = move || {
        if panel.get() == Some(Panel::Verdict) {
            None
        } else if has_answers.get() {
            Some(view! { <GridCard judgement /> }.into_any())
        } else {
            Some(view! { <div class="card">{empty_state("No validation answers", NEEDS_ANSWERS)}</div> }.into_any())
        }
    };
    let breakdowns = move || {
        panel.get().is_none().then(|| {
            view! {
                <SlicesCard />
                <RetrievalCard may_read />
                <NoLeads leads may_read />
            }
        })
    };
    let side_panel = move || match opened.get() {
        Opened { has_rollout: true, .. } => view! { <Inspector /> }.into_any(),
        Opened { has_question: true, .. } => view! { <AnswersPanel /> }.into_any(),
        _ => ().into_any(),
    };
    view! {
        <div class="content">{verdict}{grid}{breakdowns}</div>
        {side_panel}
    }
}

/// The validation rollouts of one check, the weakest first. `set_filter` keeps them to the chosen set.
fn answers_at(step: Step, set_filter: String) -> Selection {
    Selection {
        split: Some(Split::Eval),
        steps: Some((step, step)),
        text: set_filter,
        sort: Sort::Lowest,
        ..Selection::default()
    }
}
