//! What a run is opened from.

use js_sys::Array;
use wasm_bindgen::JsValue;

use crate::engine::queries::open::Location;
use crate::web::platform::Picked;

#[derive(Clone)]
pub enum Source {
    Url(String),
    Files(Picked),
}

impl Source {
    pub fn url(&self) -> Option<&str> {
        if let Self::Url(url) = self { Some(url) } else { None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Files(picked) if picked.paths().iter().any(|path| path.contains('/')))
    }

    /// A lone `tokenizer.json`, which is no run. A browser may have numbered it.
    pub fn as_tokenizer(&self) -> Option<Picked> {
        let Self::Files(picked) = self else { return None };
        let is_named_so = |path: &str| path.to_ascii_lowercase().contains("tokenizer") && path.ends_with(".json");
        matches!(&picked.paths()[..], [path] if is_named_so(path)).then(|| picked.clone())
    }

    /// Whether these are local files that the browser lets us read again after they change.
    pub fn can_follow_files(&self) -> bool {
        matches!(self, Self::Files(picked) if picked.can_follow())
    }

    /// For a query, with the files to send along.
    pub fn location(&self) -> (Location, Array) {
        match self {
            Self::Url(url) => (Location::Url(url.clone()), Array::new()),
            Self::Files(picked) => (Location::Files(picked.paths()), picked.files()),
        }
    }

    pub fn to_js(&self) -> JsValue {
        match self {
            Self::Url(url) => url.into(),
            Self::Files(picked) => picked.into(),
        }
    }
}
