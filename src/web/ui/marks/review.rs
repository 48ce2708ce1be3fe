//! What the marks add up to, the note on the run, and the warning that they are not being saved.

use leptos::prelude::*;

use super::editor::NoteField;
use super::without_wording;
use crate::base::figures::{count, counted, percent, score};
use crate::engine::queries::marks::{SubjectOf, Tally, TallyMarks};
use crate::run::marks;
use crate::select::Selection;
use crate::web::memo::Memo;
use crate::web::ui::ExportKind;
use crate::web::ui::app::app;
use crate::web::ui::widgets::button;

#[component]
pub fn Review() -> impl IntoView {
    let app = app();
    let tally = app.watch(move || Some(TallyMarks(without_wording(app.current_marks())))).part(|tally| *tally);
    let subject = app.watch(|| Some(SubjectOf(None))).part(|subject| Some(subject.clone()));
    let differing = Memo::new(move || {
        let Some(summary) = app.summary.get() else { return 0 };
        marks::differing(&summary.marks, &app.marks.stored.read(), &summary.storage_name)
    });
    let link = move |label: String, filter: String| {
        let selection = Selection { text: filter, ..Selection::default() };
        button("link", label, move || app.navigate(|view| view.list_rollouts(selection.clone())))
    };
    let summary = move || {
        let Tally { marked, strays, agreement } = tally.get();
        let mut sentences = Vec::new();
        if marked > 0 {
            sentences.push(link(format!("{} marked.", count(marked)), "marked = true".into()));
        }
        let (judged, least) = (agreement.judged(), agreement.min_reward);
        if judged > 0 {
            let share = percent(agreement.agreed as f64 / judged as f64);
            let (agreed, judged, least) = (count(agreement.agreed), count(judged), score(least));
            let text = format!("The grader agrees on {agreed} of {judged} ({share}), taking {least} or more as right.");
            sentences.push(text.into_any());
        }
        if agreement.paid_wrongly > 0 {
            let label = format!("It paid for {}.", counted(agreement.paid_wrongly, "wrong answer"));
            sentences.push(link(label, format!("mark = wrong and reward >= {least}")));
        }
        if agreement.refused_wrongly > 0 {
            let label = format!("It refused {}.", counted(agreement.refused_wrongly, "right answer"));
            sentences.push(link(label, format!("mark = right and reward < {least}")));
        }
        if differing.get() > 0 {
            let marks = counted(differing.get(), "mark");
            sentences.push(format!("The file and this browser differ on {marks}; the later counts.").into_any());
        }
        if strays > 0 {
            let text = format!("Kept, and not shown: {} on another run of this name.", counted(strays, "mark"));
            sentences.push(text.into_any());
        }
        sentences.into_iter().map(|sentence| view! { <span>{sentence}" "</span> }).collect_view()
    };
    view! {
        <div class="review" role="group" aria-label="Your marks">
            <p>{summary}</p>
            <NoteField subject label="Note on the run" placeholder="Note on the run" />
        </div>
    }
}

#[component]
pub fn UnsavedMarksBanner() -> impl IntoView {
    let app = app();
    move || {
        let cause = app.marks.failure.get()?;
        let text = format!(
            "This browser is not saving your marks and notes ({}). They last while this page is open, and an export keeps them.",
            cause.trim_end_matches('.')
        );
        Some(view! {
            <div class="banner warn" part="banner" role="alert">
                <p>{text}</p>
                {button("button small", "Export as JSON", move || app.download(ExportKind::Json))}
            </div>
        })
    }
}
