//! Keeps the run on screen the one that the view names. Until it is, no other run's figures stand in for it.

use leptos::prelude::*;

use super::App;
use crate::engine::{Remedy, RunId};
use crate::run::excerpt;
use crate::web::memo::Memo;
use crate::web::platform::time;
use crate::web::view::Tab;

const MAX_LABEL_CHARS: usize = 120;

/// A run that the view names, and that is not on screen.
#[derive(Debug, Clone, PartialEq)]
pub struct Awaited {
    pub label: String,
    /// `None` while it is on its way.
    pub failure: Option<String>,
    /// `None` when no run has that label.
    pub id: Option<RunId>,
}

#[derive(Clone, Copy, Default)]
pub struct Switching {
    failure: RwSignal<Option<(RunId, String)>>,
    retries: Trigger,
}

impl App {
    pub fn awaited_run(self) -> Option<Awaited> {
        let summary = self.summary.get()?;
        let label = self.view.read().run.clone();
        if summary.is_partial {
            return (!label.is_empty() && label != summary.line.name).then_some(Awaited {
                label,
                failure: None,
                id: None,
            });
        }
        let mut runs = summary.runs.labels.iter();
        let named = if !label.is_empty() {
            runs.find(|run| run.label == label)
        } else if self.first_element().tab() == Tab::Runs {
            return None;
        } else {
            Some(runs.find(|run| Some(run.id) == self.opening.first_shown.get_value())?)
        };
        let Some(named) = named else {
            let name = excerpt(&label, MAX_LABEL_CHARS);
            let failure = format!("No run here is called “{name}”. It may have been renamed or removed.");
            return Some(Awaited { label, failure: Some(failure), id: None });
        };
        let failure = self.switching.failure.get().filter(|(run, _)| *run == named.id).map(|(_, message)| message);
        (named.id != summary.line.id).then(|| Awaited { label: named.label.clone(), failure, id: Some(named.id) })
    }

    pub fn retry_awaited_run(self) {
        match untrack(|| self.awaited_run()) {
            Some(Awaited { id: Some(_), .. }) => self.switching.retries.notify(),
            _ => self.reopen(|_| {}),
        }
    }

    /// For the host's calls, which must not answer about another run.
    pub async fn wait_for_named_run(self) -> Result<(), String> {
        loop {
            self.wait_until_opened().await;
            match untrack(|| self.awaited_run()) {
                None => return Ok(()),
                Some(Awaited { failure: Some(message), .. }) => return Err(message),
                Some(_) => time::sleep(20.0).await,
            }
        }
    }
}

pub fn show_named_run(app: App) {
    let wanted = Memo::new(move || app.awaited_run()?.id);
    Effect::new(move |_| {
        app.switching.retries.track();
        app.switching.failure.set(None);
        let Some(run) = wanted.get() else { return };
        app.opening.problem.set(None);
        // The last choice stands, however long an earlier one takes to fetch.
        app.spawn_until_cleanup(async move {
            if let Err(failure) = app.switch_to(run).await
                && failure.remedy != Remedy::AwaitNextRun
            {
                app.switching.failure.set(Some((run, failure.message)));
            }
        });
    });
    let failure = Memo::new(move || app.awaited_run()?.failure);
    Effect::new(move |_| {
        // The view may be meant for a run that is being opened.
        if let Some(message) = failure.get().filter(|_| !app.is_opening()) {
            app.emit_error(&message);
        }
    });
}
