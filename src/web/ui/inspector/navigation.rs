//! Moves from one rollout of a prompt to the next attempt or step.

use leptos::prelude::*;

use crate::engine::RolloutKey;
use crate::engine::queries::attempts::StepAttempts;
use crate::run::Split;
use crate::web::ui::App;
use crate::web::ui::memo::Memo;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Earlier,
    Later,
    Previous,
    Next,
}

/// A prompt, and each step at which it has rollouts with their number.
type Layout = Option<(Split, String, Vec<StepAttempts>)>;

/// Moves are worked out in the page, so that keys pressed faster than text is read are not lost.
#[derive(Clone, Copy)]
pub struct Navigator {
    app: App,
    layout: RwSignal<Layout>,
    /// A sample that is being read through.
    pub sequence: RwSignal<Vec<RolloutKey>>,
}

impl Navigator {
    pub fn new(app: App) -> Self {
        Self { app, layout: RwSignal::new(None), sequence: RwSignal::default() }
    }

    pub(super) fn follow(self, layout: Memo<Layout>) {
        Effect::new(move |_| self.layout.set(layout.get()));
    }

    pub(super) fn target(self, direction: Move) -> Option<RolloutKey> {
        let (key, layout) = (self.app.view.read().rollout.clone()?, self.layout.read());
        let (_, _, steps) =
            layout.as_ref().filter(|(split, prompt, _)| (*split, prompt) == (key.split, &key.prompt))?;
        let at = steps.binary_search_by_key(&key.step, |each| each.step).ok()?;
        let at_step = |&StepAttempts { step, attempts }| (step, key.attempt.min(attempts - 1));
        let (step, attempt) = match direction {
            Move::Earlier => at_step(steps.get(at.checked_sub(1)?)?),
            Move::Later => at_step(steps.get(at + 1)?),
            Move::Previous => (key.step, key.attempt.checked_sub(1)?),
            Move::Next => (key.step, Some(key.attempt + 1).filter(|&next| next < steps[at].attempts)?),
        };
        Some(RolloutKey { step, attempt, ..key })
    }

    pub(super) fn go(self, direction: Move) {
        if let Some(key) = untrack(|| self.target(direction)) {
            self.app.adjust(|view| {
                view.check = view.check.map(|_| key.step);
                view.rollout = Some(key);
            });
        }
    }

    /// How far into the sequence the open rollout is, and the sequence's length.
    pub(super) fn place(self) -> Option<(usize, usize)> {
        let sequence = self.sequence.read();
        Some((sequence.iter().position(|key| Some(key) == self.app.view.read().rollout.as_ref())?, sequence.len()))
    }

    pub(super) fn read_on(self, is_forward: bool) {
        let next = untrack(|| self.place())
            .map_or(Some(0), |(at, _)| if is_forward { Some(at + 1) } else { at.checked_sub(1) });
        if let Some(key) = next.and_then(|at| self.sequence.read_untracked().get(at).cloned()) {
            self.app.adjust(|view| view.rollout = Some(key));
        }
    }

    /// Says whether the key was one of its own.
    pub fn take_key(self, key: &str) -> bool {
        if matches!(key, "j" | "k" | "J" | "K") && !self.sequence.read_untracked().is_empty() {
            self.read_on(key.eq_ignore_ascii_case("j"));
            return true;
        }
        let moves = [
            ("ArrowLeft", Move::Earlier),
            ("ArrowRight", Move::Later),
            ("ArrowUp", Move::Previous),
            ("ArrowDown", Move::Next),
        ];
        let direction = moves
            .into_iter()
            .find(|&(name, _)| name == key)
            .filter(|_| self.app.view.read_untracked().rollout.is_some());
        direction.map(|(_, direction)| self.go(direction)).is_some()
    }
}
