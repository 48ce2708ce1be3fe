//! Views whose code is fetched after the first grid: see [`crate::later`].

use leptos::prelude::*;

use super::App;
use super::app::app;
use super::asked::Counted;
use super::widgets::button;
use crate::later;

impl App {
    pub(super) async fn load_later_code(self) -> Result<(), String> {
        later::load().await?;
        self.has_later_code.maybe_update(|has| !std::mem::replace(has, true));
        Ok(())
    }
}

/// Shows `view`, fetching its code first where that has not come yet.
pub fn when_loaded<V: IntoView + 'static>(view: impl Fn() -> V + Send + Sync + 'static) -> AnyView {
    fetching(Box::new(move || later::now(|| view().into_any())))
}

/// For a card that nobody has asked for. It appears when its code has come.
pub fn once_loaded<V: IntoView + 'static>(view: impl Fn() -> V + Send + Sync + 'static) -> AnyView {
    waiting(Box::new(move || later::now(|| view().into_any())))
}

type Build = Box<dyn Fn() -> Option<AnyView> + Send + Sync>;

fn waiting(build: Build) -> AnyView {
    let has_code = app().has_later_code;
    (move || has_code.get().then(|| untrack(&build))).into_any()
}

fn fetching(build: Build) -> AnyView {
    if let Some(view) = untrack(&build) {
        return view;
    }
    let (app, failure) = (app(), RwSignal::new(None));
    let fetch = move || {
        let counted = Counted::new(app);
        app.spawn(async move {
            failure.try_set(app.load_later_code().await.err());
            drop(counted);
        });
    };
    fetch();
    let notice = move |message: String| {
        view! { <div class="banner bad unloaded" role="alert"><p>{message}</p>{button("button small", "Try again", fetch)}</div> }
    };
    view! { {waiting(build)}{move || failure.get().filter(|_| !app.has_later_code.get()).map(notice)} }.into_any()
}
