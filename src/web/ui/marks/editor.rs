//! The controls that mark one rollout, and the badge that a list shows for a mark.

use leptos::html::Textarea;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use crate::run::marks::{Judgement, Mark, Subject};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::toggle;

/// `open` is the subject of the rollout whose text is on screen.
#[component]
pub fn MarkEditor(open: Memo<Option<Subject>>) -> impl IntoView {
    let app = app();
    let field = NodeRef::<Textarea>::new();
    let wanted = app.of_view(|view| view.rollout.clone());
    // It takes the focus at once, so that what is typed next is not taken for shortcuts.
    Effect::new(move |_| {
        if app.marks.wants_note.get()
            && let Some(field) = field.get()
        {
            app.marks.wants_note.set(false);
            let _ = field.focus();
        }
    });
    let current = Memo::new(move || open.get().filter(|subject| subject.rollout == wanted.get()));
    let judgement = Memo::new(move || app.mark_on(&current.get()?)?.judgement);
    let switch = move |label, own: Judgement| {
        let judge = move |_| current.get_untracked().into_iter().for_each(|subject| app.judge(subject, own));
        toggle(label, Signal::derive(move || judgement.get() == Some(own)), Box::new(judge))
    };
    view! {
        <div class="mark-editor" role="group" aria-label="Your mark">
            <span class="good" data-tip="Key: R">
                {switch("✓ Right", Judgement::Right)}
            </span>
            <span class="bad" data-tip="Key: W">
                {switch("✗ Wrong", Judgement::Wrong)}
            </span>
            <NoteField subject=current label="Note on this rollout" placeholder="Note (N)" field />
        </div>
    }
}

/// Each keystroke is saved. Enter or Escape gives the keys back to the viewer, and Shift + Enter begins a line.
#[component]
pub(super) fn NoteField(
    /// `None` while it is on its way. What is typed meanwhile is added to its note.
    subject: Memo<Option<Subject>>,
    label: &'static str,
    placeholder: &'static str,
    #[prop(optional)] field: NodeRef<Textarea>,
) -> impl IntoView {
    let app = app();
    let typed_early = RwSignal::new(String::new());
    let note = Memo::new(move || match subject.get() {
        Some(subject) => app.mark_on(&subject).map(|mark| mark.note).unwrap_or_default() + &typed_early.read(),
        None => typed_early.get(),
    });
    Effect::new(move |_| {
        if let Some(subject) = subject.get()
            && !typed_early.read_untracked().is_empty()
        {
            let early = std::mem::take(&mut *typed_early.write());
            app.edit_mark(subject, |mark| mark.note += &early);
        }
    });
    let on_input = move |event| match subject.get_untracked() {
        Some(subject) => app.edit_mark(subject, |mark| mark.note = event_target_value(&event)),
        None => typed_early.set(event_target_value(&event)),
    };
    let on_key = move |event: KeyboardEvent| {
        let is_done = event.key() == "Escape" || (event.key() == "Enter" && !event.shift_key());
        if is_done
            && !event.is_composing()
            && let Some(Ok(Some(holder))) = field.get_untracked().map(|field| field.closest(".side-body, [data-root]"))
        {
            event.prevent_default();
            let _ = holder.unchecked_into::<HtmlElement>().focus();
        }
    };
    view! {
        <textarea
            class="field note"
            rows="1"
            dir="auto"
            aria-label=label
            placeholder=placeholder
            node_ref=field
            prop:value=move || note.get()
            on:input=on_input
            on:keydown=on_key
        ></textarea>
    }
}

#[component]
pub fn MarkBadge(subject: Subject) -> impl IntoView {
    let app = app();
    let mark = Memo::new(move || app.mark_on(&subject).filter(|mark| !mark.is_blank()));
    move || {
        let Mark { judgement, note, .. } = mark.get()?;
        let (tone, symbol, words) = match judgement {
            Some(Judgement::Right) => ("good", "✓", "Marked right"),
            Some(Judgement::Wrong) => ("bad", "✗", "Marked wrong"),
            None => ("info", "✎", "Noted"),
        };
        let label = if note.is_empty() { words.into() } else { format!("{words}: {note}") };
        Some(view! {
            <b class=format!("mark {tone}") role="img" aria-label=label.clone() data-tip=label>
                {symbol}
            </b>
        })
    }
}
