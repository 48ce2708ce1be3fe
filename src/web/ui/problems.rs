//! What went wrong, with the way out that the page offers.

use leptos::prelude::*;
use serde_json::json;

use super::App;
use super::app::Dialog;
use crate::engine::{Failure, Remedy, http};

#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub message: String,
    pub offer: Offer,
}

/// The way out that a [`Problem`] comes with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    None,
    TryAgain,
    Reopen,
    PickAgain,
    SignIn,
}

impl App {
    pub(super) fn show_open_failure(self, failure: &Failure) {
        let offer = match &failure.remedy {
            Remedy::Retry { .. } => Offer::TryAgain,
            Remedy::Reopen => Offer::PickAgain,
            Remedy::MapColumns(table) => {
                self.opening.table.set(Some((**table).clone()));
                self.dialog.set(Some(Dialog::Columns));
                Offer::None
            }
            Remedy::SignIn => Offer::SignIn,
            // The file may not have been written yet.
            Remedy::None if http::status_in(&failure.message) == Some(404) => Offer::TryAgain,
            Remedy::None | Remedy::OpenAsDataset | Remedy::AwaitNextRun => Offer::None,
        };
        self.show_problem(failure.message.clone(), offer);
    }

    pub fn show_problem(self, message: String, offer: Offer) {
        let problem = Some(Problem { message: message.clone(), offer });
        if *self.opening.problem.read_untracked() != problem {
            self.emit_error(&message);
            self.opening.problem.set(problem);
        }
    }

    pub fn emit_error(self, message: &str) {
        self.emit("rollscope-error", &json!({"message": message, "status": http::status_in(message)}));
    }

    /// Tells the host of a request that failed behind a query, once however many queries needed it. `None` is a query
    /// that has stopped failing.
    pub(super) fn report_query_failure(self, message: Option<&str>) {
        let failed_request = message.filter(|message| http::tells_of_failed_request(message));
        if let Some(message) = failed_request
            && self.reported_failure.read_value().as_deref() != failed_request
        {
            self.emit_error(message);
        }
        self.reported_failure.set_value(failed_request.map(String::from));
    }

    pub fn engine_died(self, cause: &str) {
        self.take_down_run();
        self.dataset.set(None);
        self.join_summary.set(None);
        let cause = crate::run::excerpt(cause, 200);
        self.show_problem(
            format!("The engine stopped ({cause}). It may have run out of memory. Your files are untouched."),
            Offer::Reopen,
        );
    }
}
