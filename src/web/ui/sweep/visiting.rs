//! Going from the sweep to one of its runs.

use leptos::prelude::*;

use crate::analysis::sweep::TRAINING_REWARD;
use crate::run::Step;
use crate::web::ui::App;
use crate::web::view::Tab;

/// What to show of a run.
#[derive(Debug, Clone, PartialEq)]
pub enum Destination {
    /// The first tab that has something to show.
    Overview,
    /// The tab that tells of a finding, by the metric that it was found in.
    Finding {
        is_in_training: bool,
    },
    Answers {
        prompt: String,
        step: Step,
    },
    /// With the run of this label.
    Comparison(String),
}

/// The run is fetched once the view names it.
pub fn visit(app: App, label: &str, destination: Destination) {
    let sweep = app.view.get_untracked();
    let mut view = sweep.of_run(label);
    if sweep.sweep_metric != TRAINING_REWARD && !matches!(destination, Destination::Finding { .. }) {
        view.metric = sweep.sweep_metric;
    }
    match destination {
        Destination::Finding { is_in_training: true } => view.tab = Some(Tab::Training),
        Destination::Overview | Destination::Finding { .. } => {}
        Destination::Answers { prompt, step } => {
            view.tab = Some(Tab::Validation);
            view.question = prompt;
            view.check = Some(step);
        }
        Destination::Comparison(other) => {
            view.tab = Some(Tab::Compare);
            view.against = other;
        }
    }
    app.navigate(|current| *current = view);
}
