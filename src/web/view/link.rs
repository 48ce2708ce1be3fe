//! The view as text that is safe in a URL: `v=1&tab=rollouts&q=because`.
//!
//! Defaults are left out, and what cannot be read is passed over, so that any link opens.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::engine::RolloutKey;
use crate::run::{Split, Step};

pub const VERSION: u32 = 1;

pub trait LinkValue: Sized {
    fn write(&self) -> String;
    fn read(text: &str) -> Option<Self>;
}

/// Declares `ViewState` from its fields and their keys in a link.
macro_rules! view_state {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $key:literal,)*) => {
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct ViewState {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl ViewState {
            /// Empty for the default view.
            pub fn to_link(&self) -> String {
                let default = Self::default();
                let mut fields = String::new();
                $(if self.$field != default.$field {
                    fields += &format!("&{}={}", $key, link::escape(&self.$field.write()));
                })*
                if fields.is_empty() { fields } else { format!("v={}{fields}", link::VERSION) }
            }

            /// Also says whether the link is from a later version, whose view may be shown only in part.
            pub fn from_link(link: &str) -> (Self, bool) {
                let mut view = Self::default();
                let mut is_newer = false;
                for (key, text) in link.trim_start_matches('#').split('&').filter_map(|field| field.split_once('=')) {
                    let text = link::unescape(text);
                    match key {
                        "v" => is_newer = text.parse().is_ok_and(|version: u32| version > link::VERSION),
                        $($key => view.$field = LinkValue::read(&text).unwrap_or_default(),)*
                        _ => {}
                    }
                }
                (view, is_newer)
            }
        }
    };
}

/// Gives each variant of an enum its name in a link.
macro_rules! link_names {
    ($type:ty: $($variant:ident $word:literal),*) => {
        impl LinkValue for $type {
            fn write(&self) -> String {
                match self { $(Self::$variant => $word,)* }.into()
            }

            fn read(text: &str) -> Option<Self> {
                match text { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

pub(super) use {link_names, view_state};

/// A colon stays as it is, since it parts the pieces of a value.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':');

pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl LinkValue for String {
    fn write(&self) -> String {
        self.clone()
    }

    fn read(text: &str) -> Option<Self> {
        Some(text.into())
    }
}

impl LinkValue for bool {
    fn write(&self) -> String {
        u8::from(*self).to_string()
    }

    fn read(text: &str) -> Option<Self> {
        Some(text == "1")
    }
}

impl LinkValue for Step {
    fn write(&self) -> String {
        self.to_string()
    }

    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl LinkValue for f64 {
    fn write(&self) -> String {
        self.to_string()
    }

    fn read(text: &str) -> Option<Self> {
        text.parse().ok().filter(|number: &Self| number.is_finite())
    }
}

impl<T: LinkValue> LinkValue for Option<T> {
    fn write(&self) -> String {
        self.as_ref().map(T::write).unwrap_or_default()
    }

    fn read(text: &str) -> Option<Self> {
        T::read(text).map(Some)
    }
}

/// Each is escaped, so that it may hold a comma.
impl<T: LinkValue> LinkValue for Vec<T> {
    fn write(&self) -> String {
        self.iter().map(|item| item.write().replace('%', "%25").replace(',', "%2C")).collect::<Vec<_>>().join(",")
    }

    fn read(text: &str) -> Option<Self> {
        Some(text.split(',').filter_map(|item| T::read(&unescape(item))).collect())
    }
}

/// Only the second of a pair may hold a colon.
impl<A: LinkValue, B: LinkValue> LinkValue for (A, B) {
    fn write(&self) -> String {
        format!("{}:{}", self.0.write(), self.1.write())
    }

    fn read(text: &str) -> Option<Self> {
        let (first, second) = text.split_once(':')?;
        A::read(first).zip(B::read(second))
    }
}

impl LinkValue for RolloutKey {
    fn write(&self) -> String {
        format!("{}:{}:{}:{}", self.split.write(), self.step, self.attempt + 1, self.prompt)
    }

    fn read(text: &str) -> Option<Self> {
        // The prompt comes last, since it may hold colons.
        let mut pieces = text.splitn(4, ':');
        let split = Split::read(pieces.next()?)?;
        let step = Step::read(pieces.next()?)?;
        let attempt_from_one: u32 = pieces.next()?.parse().ok()?;
        let prompt = pieces.next()?.into();
        Some(Self { split, step, attempt: attempt_from_one.checked_sub(1)? as usize, prompt })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;
    use crate::web::view::{Tab, ViewState};

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn a_view_survives_its_link(text in ".*", step: u32, reward in -9.0..9.0) {
            let rollout = RolloutKey { split: Split::Eval, prompt: text.clone(), step, attempt: 2 };
            let view = ViewState {
                toggled: vec![(true, text.clone()), (false, "a, b: 5%2C".into())],
                search: text,
                rollout: Some(rollout),
                min_reward: Some(reward),
                zoom: Some((0, step)),
                ..ViewState::default()
            };
            prop_assert_eq!(ViewState::from_link(&view.to_link()), (view, false));
        }

        #[test]
        fn any_text_opens_as_a_view_that_is_stable(link in "([a-z]{1,8}=[%:0-9a-fé]{0,12}&){0,6}") {
            let view = ViewState::from_link(&link).0;
            prop_assert_eq!(&ViewState::from_link(&view.to_link()).0, &view);
        }
    }

    #[test]
    fn a_newer_link_shows_what_it_can_and_says_so() {
        let (view, is_newer) = ViewState::from_link("#v=2&tab=logs&hologram=1&zoom=x");
        assert_eq!((view, is_newer), (ViewState { tab: Some(Tab::Logs), ..ViewState::default() }, true));
    }
}
