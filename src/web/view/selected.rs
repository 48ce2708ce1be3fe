//! What a view has selected, for the grid and for the element's `rollscope-select` event.

use serde_json::{Value, json};

use super::ViewState;
use crate::run::{Split, Step};

#[derive(Debug, PartialEq)]
struct Selected<'a> {
    split: Split,
    prompt: &'a str,
    step: Option<Step>,
    /// From 1, as the page shows it.
    attempt: Option<usize>,
}

impl ViewState {
    /// The event's detail, when this view has something selected that `old` did not.
    pub fn select_event_since(&self, old: &Self) -> Option<Value> {
        let selected = self.selected()?;
        if old.selected().as_ref() == Some(&selected) {
            return None;
        }
        let Selected { split, prompt, step, attempt } = selected;
        Some(json!({"split": split.key(), "promptId": prompt, "step": step, "attempt": attempt}))
    }

    /// The validation question that is open in any panel, and its step unless all its checks are.
    pub fn selected_cell(&self) -> Option<(&str, Option<Step>)> {
        let selected = self.selected().filter(|selected| selected.split == Split::Eval)?;
        Some((selected.prompt, selected.step))
    }

    /// The most specific thing that is open: a rollout, a question's answers, or a prompt's heatmap.
    fn selected(&self) -> Option<Selected<'_>> {
        if let Some(key) = &self.rollout {
            let attempt = Some(key.attempt + 1);
            return Some(Selected { split: key.split, prompt: &key.prompt, step: Some(key.step), attempt });
        }
        if !self.question.is_empty() {
            return Some(Selected { split: Split::Eval, prompt: &self.question, step: self.check, attempt: None });
        }
        let (split, prompt) = self.prompt.as_ref()?;
        Some(Selected { split: *split, prompt, step: None, attempt: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(old_link: &str, new_link: &str) -> Option<Value> {
        ViewState::from_link(new_link).0.select_event_since(&ViewState::from_link(old_link).0)
    }

    #[test]
    fn the_most_specific_thing_that_is_open_is_reported() {
        assert_eq!(
            event("", "prompt=train:p"),
            Some(json!({"split": "train", "promptId": "p", "step": null, "attempt": null}))
        );
        assert_eq!(
            event("", "prompt=train:p&question=q&check=20"),
            Some(json!({"split": "eval", "promptId": "q", "step": 20, "attempt": null}))
        );
        assert_eq!(
            event("", "question=q&rollout=train:7:3:r"),
            Some(json!({"split": "train", "promptId": "r", "step": 7, "attempt": 3}))
        );
    }

    #[test]
    fn nothing_is_reported_when_the_selection_stays_or_is_closed() {
        assert_eq!(event("question=q", "question=q&tab=logs"), None);
        assert_eq!(event("question=q", ""), None);
    }
}
