//! The runs that were opened to compare with: which is chosen, how each was opened, and telling the host.

use leptos::prelude::*;
use serde_json::json;

use crate::engine::OriginId;
use crate::engine::queries::comparables::Comparable;
use crate::web::ui::App;
use crate::web::ui::opening::Attempt;
use crate::web::view::Tab;

impl App {
    pub fn chosen_rival(self) -> Option<Comparable> {
        Comparable::named(&self.summary.get()?.comparables, &self.view.read().against).cloned()
    }

    /// `None` for runs that came with the one on screen.
    pub fn compared_attempt(self, origin: OriginId) -> Option<Attempt> {
        self.opening.compared_attempts.read_value().get(&origin).cloned()
    }

    /// Goes to the Compare tab.
    pub fn compare_with(self, rival: &Comparable) {
        self.navigate(|view| {
            view.tab = Some(Tab::Compare);
            view.against.clone_from(&rival.label);
            view.against_step = None;
        });
    }

    /// After any change of view, so that a host which keeps the address gives it to the new entry of its history.
    pub fn announce_rival(self, name: &str, attempt: &Attempt) {
        self.emit("rollscope-compare", &json!({"name": name, "src": attempt.source.url()}));
    }
}
