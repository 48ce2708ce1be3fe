//! Where the user says what a run cost, so that the saving can be told in hours and money.

use leptos::prelude::*;

use crate::analysis::checkpoint::Savings;
use crate::base::figures::measure;
use crate::web::memo::Memo;
use crate::web::ui::app::app;
use crate::web::ui::widgets::NumberField;

/// `savings` are as the run's own files give them.
#[component]
pub fn CostFields(savings: Memo<Option<Savings>>) -> impl IntoView {
    let app = app();
    let cost = app.of_view(|view| view.cost_per_hour);
    let set_cost = move |cost: Option<f64>| app.navigate(|view| view.cost_per_hour = cost);
    let own_cost = Signal::derive(move || {
        savings.get().and_then(|own| own.pricing().cost_per_hour).map(measure).unwrap_or_default()
    });
    let hours = app.of_view(|view| view.run_hours);
    let set_hours = move |hours: Option<f64>| app.navigate(|view| view.run_hours = hours);
    let own_hours =
        Signal::derive(move || savings.get().and_then(|own| own.pricing().run_hours).map(measure).unwrap_or_default());
    let advice = move || {
        if [cost.get(), hours.get()].into_iter().flatten().any(|figure| figure < 0.0) {
            Some("Neither can be below 0.")
        } else {
            let needs_hours = cost.get().is_some() && hours.get().is_none() && own_hours.read().is_empty();
            needs_hours.then_some("The files do not say how long it ran, so enter that too.")
        }
    };
    view! {
        <div class="together cost">
            "Cost per hour" <NumberField label="Cost per hour" placeholder=own_cost value=cost set=set_cost />
            "Hours the run took"
            <NumberField label="Hours the run took" placeholder=own_hours value=hours set=set_hours />
            <span role="status">{advice}</span>
        </div>
    }
}
