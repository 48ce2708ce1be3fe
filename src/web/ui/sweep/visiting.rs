//! Going from the sweep to one of its runs.

use leptos::prelude::*;

use crate::analysis::sweep::TRAINING_REWARD;
use crate::engine::{Failure, Remedy, RunId};
use crate::run::{Step, excerpt};
use crate::web::ui::App;
use crate::web::ui::problems::Offer;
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

/// The visit that was last asked for. It is given up if the tab is left, or another is asked for.
#[derive(Clone, Copy)]
pub struct Visits(RwSignal<Option<(String, Destination)>>);

impl Visits {
    pub fn new(app: App) -> Self {
        let wanted = RwSignal::new(None::<(String, Destination)>);
        Effect::new(move |_| {
            let Some((label, destination)) = wanted.get() else { return };
            app.spawn_until_cleanup(async move {
                if let Err(failure) = visit(app, &label, destination).await
                    && failure.remedy != Remedy::AwaitNextRun
                {
                    app.toast.set(None);
                    app.show_problem(failure.message, Offer::None);
                }
            });
        });
        Self(wanted)
    }

    pub fn go(self, label: &str, destination: Destination) {
        self.0.set(Some((label.into(), destination)));
    }
}

fn id_of(app: App, label: &str) -> Result<RunId, Failure> {
    let summary = app.summary.get_untracked();
    let run = summary.as_ref().and_then(|summary| summary.runs.labels.iter().find(|run| run.label == label));
    Ok(run.ok_or("That run is no longer listed.")?.id)
}

/// The view changes only once the run is in, so that no other run's figures stand under its name.
async fn visit(app: App, label: &str, destination: Destination) -> Result<(), Failure> {
    let needs_fetching = app.summary.read_untracked().as_ref().is_some_and(|summary| summary.runs.is_listed);
    if needs_fetching {
        app.show_toast(format!("Opening {}…", excerpt(label, 80)));
    }
    app.opening.problem.set(None);
    app.switch_to(id_of(app, label)?).await?;
    app.summarise(false).await;
    app.toast.set(None);

    let sweep = app.view.get_untracked();
    let mut view = sweep.of_run(label, untrack(|| app.first_tab_with_data()));
    if sweep.sweep_metric != TRAINING_REWARD && !matches!(destination, Destination::Finding { .. }) {
        view.metric = sweep.sweep_metric;
    }
    match destination {
        Destination::Finding { is_in_training: true } => view.tab = Some(Tab::Training),
        Destination::Overview | Destination::Finding { .. } => {}
        Destination::Answers { prompt, step } => {
            view.question = prompt;
            view.check = Some(step);
        }
        Destination::Comparison(other) => {
            view.tab = Some(Tab::Compare);
            view.against = app.comparable_label(id_of(app, &other)?);
        }
    }
    app.navigate(|current| *current = view);
    Ok(())
}
