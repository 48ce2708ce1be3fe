//! The reader's marks and notes: keeping them, and telling the host of each.

mod editor;
mod review;

use leptos::prelude::*;
use serde_json::{Value, json};

pub use self::editor::{MarkBadge, MarkEditor};
pub use self::review::{Review, UnsavedMarksBanner};
use super::App;
use crate::base::json;
use crate::engine::queries::marks::SubjectOf;
use crate::run::marks::{self, Judgement, Mark, StoredMark, Subject};
use crate::select::Selection;
use crate::web::platform::describe;

#[derive(Clone, Copy, Default)]
pub struct Marks {
    /// Of every run, as the browser's storage has them.
    pub stored: RwSignal<Vec<StoredMark>>,
    /// Why the storage does not have them all.
    failure: RwSignal<Option<String>>,
    /// The open rollout's note is to get the focus, once it is on screen.
    wants_note: RwSignal<bool>,
    /// The marks as they were when this sample was drawn.
    pub(super) at_draw: StoredValue<Option<(Selection, Vec<Mark>)>>,
}

/// For a query that asks only whether there is a note, so that typing one does not make it ask again.
pub(super) fn without_wording(mut marks: Vec<Mark>) -> Vec<Mark> {
    for mark in &mut marks {
        mark.note = mark.note.trim().chars().take(1).collect();
        mark.updated_ms = 0.0;
    }
    marks.sort_by_key(|mark| mark.subject.fingerprint);
    marks
}

impl App {
    pub fn load_marks(self) {
        let read = |text: String| {
            let fields = json::parse(text.as_bytes()).ok()?;
            Some(StoredMark { run: fields["run"].as_str()?.into(), mark: Mark::from_json(&fields)? })
        };
        self.marks.stored.set(self.bridge().stored_marks().into_iter().filter_map(read).collect());
    }

    /// Those under the name of the run on screen, whether its file or the storage has them.
    pub fn current_marks(self) -> Vec<Mark> {
        let Some(summary) = self.summary.get() else { return Vec::new() };
        marks::merged(&summary.marks, &self.marks.stored.read(), &summary.storage_name)
    }

    /// Those that a filter goes by. A sample stays as it was drawn, while the reader marks its rollouts.
    pub(super) fn marks_for(self, selection: &Selection) -> Vec<Mark> {
        if selection.sample.is_none() || self.summary.read().is_none() {
            return self.current_marks();
        }
        let drawn = self.marks.at_draw.get_value().filter(|(drawn, _)| drawn == selection);
        let marks = drawn.map_or_else(|| untrack(|| self.current_marks()), |(_, marks)| marks);
        self.marks.at_draw.set_value(Some((selection.clone(), marks.clone())));
        marks
    }

    pub fn mark_on(self, subject: &Subject) -> Option<Mark> {
        let summary = self.summary.get()?;
        let stored = self.marks.stored.read();
        let stored = stored.iter().filter(|stored| stored.run == summary.storage_name).map(|stored| &stored.mark);
        let on_subject = summary.marks.iter().chain(stored).filter(|mark| mark.subject == *subject);
        on_subject.max_by(|a, b| a.updated_ms.total_cmp(&b.updated_ms)).cloned()
    }

    pub fn edit_mark(self, subject: Subject, edit: impl FnOnce(&mut Mark)) {
        let Some(summary) = self.summary.get_untracked() else { return };
        let blank = || Mark { subject: subject.clone(), judgement: None, note: String::new(), updated_ms: 0.0 };
        let mut mark = untrack(|| self.mark_on(&subject)).unwrap_or_else(blank);
        edit(&mut mark);
        // A mark that came with a file may be from a machine whose clock is ahead.
        mark.updated_ms = js_sys::Date::now().max(mark.updated_ms + 1.0);

        let run = summary.storage_name.clone();
        let mut fields = mark.to_json();
        fields["run"] = run.as_str().into();
        let key = Value::from_iter(
            ["run", "split", "prompt_id", "step", "attempt", "fingerprint"].map(|name| fields[name].clone()),
        );
        let failure =
            self.bridge().store_mark(&key.to_string(), &fields.to_string()).err().map(|error| describe(&error));
        if *self.marks.failure.read_untracked() != failure {
            self.marks.failure.set(failure.clone());
        }
        self.marks.stored.update(|stored| {
            stored.retain(|other| other.run != run || other.mark.subject != subject);
            stored.push(StoredMark { run, mark });
        });
        let detail = json!({
            "run": summary.line.name,
            "split": fields["split"],
            "promptId": fields["prompt_id"],
            "step": fields["step"],
            "attempt": fields["attempt"],
            "mark": fields["mark"],
            "note": fields["note"],
            "saved": failure.is_none(),
        });
        self.emit("rollscope-mark", &detail);
    }

    /// The same judgement a second time takes it back.
    fn judge(self, subject: Subject, judgement: Judgement) {
        self.edit_mark(subject, |mark| mark.judgement = (mark.judgement != Some(judgement)).then_some(judgement));
    }

    /// Acts on a key press for the open rollout, and says whether the key was one of its own.
    pub fn handle_mark_key(self, key: &str) -> bool {
        let view = self.view.read_untracked();
        let Some(rollout) = view.rollout.clone().filter(|_| view.before.is_none() && !view.shows_group) else {
            return false;
        };
        let judgement = match key {
            "r" | "R" => Judgement::Right,
            "w" | "W" => Judgement::Wrong,
            "n" | "N" => {
                self.marks.wants_note.set(true);
                return true;
            }
            _ => return false,
        };
        // The key may come before the rollout's text has.
        self.spawn(async move {
            match self.ask(SubjectOf(Some(rollout))).await {
                Ok(subject) => self.judge(subject, judgement),
                Err(failure) => self.show_toast(failure.message),
            }
        });
        true
    }
}
