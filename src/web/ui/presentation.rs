//! How one element shows the run. Elements that share a run have all else in common.

use crate::web::view::Tab;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Presentation {
    pub theme: String,
    pub panel: Option<Panel>,
    /// What is selected is shown elsewhere, so a panel stays as it is.
    pub is_inspector_off: bool,
}

/// One part of the viewer, shown alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Panel {
    Grid,
    Verdict,
    Deepdive,
    Inspector,
    Runs,
}

impl Presentation {
    /// Takes one of the element's attributes, unless it is about something else.
    pub fn set(&mut self, name: &str, value: &str) {
        let value = value.to_ascii_lowercase();
        match name {
            "theme" => self.theme = value,
            "panel" => self.panel = Panel::named(&value),
            "inspector" => self.is_inspector_off = value == "off",
            _ => {}
        }
    }

    pub fn has_inspector(&self) -> bool {
        !self.is_inspector_off || self.panel == Some(Panel::Inspector)
    }
}

impl Panel {
    fn named(name: &str) -> Option<Self> {
        match name {
            "grid" => Some(Self::Grid),
            "verdict" => Some(Self::Verdict),
            "deepdive" => Some(Self::Deepdive),
            "inspector" => Some(Self::Inspector),
            "runs" => Some(Self::Runs),
            _ => None,
        }
    }

    /// The tab that it is a part of.
    pub fn tab(self) -> Tab {
        match self {
            Self::Grid | Self::Verdict => Tab::Validation,
            Self::Deepdive | Self::Inspector => Tab::Rollouts,
            Self::Runs => Tab::Runs,
        }
    }
}
