//! Moves from one rollout of a prompt to the next attempt or step.

use leptos::prelude::*;

use crate::engine::RolloutKey;
use crate::web::memo::Memo;
use crate::web::ui::App;
use crate::web::view::moves::{Move, PromptSteps};

/// Where the open rollout is in the sample that is being read through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct SamplePosition {
    pub index: usize,
    pub length: usize,
}

/// Moves are worked out in the page, so that keys pressed faster than text is read are not lost.
#[derive(Clone, Copy)]
pub struct Navigator {
    app: App,
    prompt_steps: RwSignal<Option<PromptSteps>>,
    /// A sample that is being read through.
    pub sequence: RwSignal<Vec<RolloutKey>>,
}

impl Navigator {
    pub fn new(app: App) -> Self {
        Self { app, prompt_steps: RwSignal::new(None), sequence: RwSignal::default() }
    }

    pub(super) fn follow(self, prompt_steps: Memo<Option<PromptSteps>>) {
        Effect::new(move |_| self.prompt_steps.set(prompt_steps.get()));
    }

    pub(super) fn target(self, direction: Move) -> Option<RolloutKey> {
        let open = self.app.view.read().rollout.clone()?;
        self.prompt_steps.read().as_ref()?.neighbour(&open, direction)
    }

    pub(super) fn go(self, direction: Move) {
        let Some(key) = untrack(|| self.target(direction)) else { return };
        self.app.adjust(|view| {
            // The answers behind the inspector keep to the same step.
            if view.check.is_some() {
                view.check = Some(key.step);
            }
            view.rollout = Some(key);
        });
    }

    pub(super) fn sample_position(self) -> Option<SamplePosition> {
        let sequence = self.sequence.read();
        let index = sequence.iter().position(|key| Some(key) == self.app.view.read().rollout.as_ref())?;
        Some(SamplePosition { index, length: sequence.len() })
    }

    /// Goes `by` rollouts on in the sample, or to its start when the open rollout is not in it.
    pub(super) fn move_in_sample(self, by: isize) {
        let index = match untrack(|| self.sample_position()) {
            Some(position) => position.index.checked_add_signed(by),
            None => Some(0),
        };
        if let Some(key) = index.and_then(|index| self.sequence.read_untracked().get(index).cloned()) {
            self.app.adjust(|view| view.rollout = Some(key));
        }
    }

    /// Acts on a key press, and says whether the key was one of its own.
    pub fn handle_key(self, key: &str) -> bool {
        let has_sample = !self.sequence.read_untracked().is_empty();
        let has_rollout = self.app.view.read_untracked().rollout.is_some();
        match key {
            "j" | "J" if has_sample => self.move_in_sample(1),
            "k" | "K" if has_sample => self.move_in_sample(-1),
            _ => match Move::of_key(key) {
                Some(direction) if has_rollout => self.go(direction),
                _ => return false,
            },
        }
        true
    }
}
