//! Keeps the run on screen the one that the view names, when several were opened together.

use leptos::prelude::*;

use crate::engine::Remedy;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::ui::problems::Offer;
use crate::web::view::Tab;

/// Switches runs on Back and Forward, and on a link from the host. The Runs tab is of no one run, so it needs none.
pub fn show_run_named_in_view(app: App, tab: Memo<Tab>) {
    let wanted = Memo::new(move || (tab.get() != Tab::Runs).then(|| app.view.read().run.clone()));
    Effect::new(move |_| {
        let Some((label, summary)) = wanted.get().zip(app.summary.get_untracked()) else { return };
        let runs = &summary.runs.labels;
        let named = runs.iter().find(|run| run.label == label).map(|run| run.id);
        let Some(run) = named.or(app.opening.first_shown.get_value()).filter(|_| runs.len() > 1) else { return };
        if app.shown() == Some(run) {
            return;
        }
        // The last choice stands, however long an earlier one takes to fetch.
        app.spawn_until_cleanup(async move {
            if let Err(failure) = app.switch_to(run).await
                && failure.remedy != Remedy::AwaitNextRun
            {
                app.show_problem(failure.message, Offer::None);
            }
        });
    });
}
