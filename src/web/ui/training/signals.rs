//! A chart for each signal that the trainer logged.

use leptos::prelude::*;

use crate::engine::queries::plot::Subject;
use crate::report::breakdown::signal_title;
use crate::run::{Signal as TrainingSignal, Split};
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::chart::{Chart, Mark};

#[component]
pub fn SignalCharts(marks: Memo<Vec<Mark>>) -> impl IntoView {
    let signals = app().of_summary(|summary| summary.signals.clone());
    let chart = move |(signal, name): (TrainingSignal, String)| {
        let hint = format!("{} Logged as {name}.", how_to_read(signal));
        let subject = Subject::Scalar { mode: Split::Train.key().into(), name };
        view! { <Chart title=signal_title(signal) hint subject marks height_px=150.0 /> }
    };
    move || {
        let signals = signals.get();
        (!signals.is_empty()).then(|| {
            view! {
                <section class="card signals" aria-label="Signals">
                    <div class="charts">{signals.into_iter().map(chart).collect_view()}</div>
                </section>
            }
        })
    }
}

fn how_to_read(signal: TrainingSignal) -> &'static str {
    match signal {
        TrainingSignal::Entropy => "It usually falls. A steep climb ends in gibberish.",
        TrainingSignal::Kl => "How far the model has moved from its start.",
        TrainingSignal::GradNorm => "The size of each update, before clipping.",
        TrainingSignal::ClipFraction => "Share of tokens whose update was clipped.",
        TrainingSignal::LearningRate => "The schedule that was followed.",
        TrainingSignal::SamplerMismatch => "How far the sampler’s probabilities are from the trainer’s.",
        TrainingSignal::StepSeconds => "The time that each step took.",
    }
}
