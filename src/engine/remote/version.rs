//! What a response's headers say of a file's version, and how far that can be believed.

use crate::engine::http::Conditions;
use crate::engine::platform::{Platform, Response};

/// A date has whole seconds, and on some disks only even ones. A write within this time may leave it as it is.
const DATE_STEP_MS: f64 = 2000.0;

#[derive(Clone)]
pub struct Version {
    etag: Option<String>,
    pub last_modified: Option<String>,
    /// When a response first had this date, by the engine's own clock.
    first_seen_ms: f64,
    /// The bytes were asked for after the date's second had passed, so any later write changes the date.
    is_date_final: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    Same,
    /// The file was written to, though perhaps with the same bytes.
    Differs,
    None,
}

impl Version {
    /// Its date is never final: the browser's cache may hold an earlier write of that second.
    pub fn of_first(response: &Response, platform: &dyn Platform) -> Self {
        let header = |name| response.header(name).map(String::from);
        Self {
            etag: header("etag"),
            last_modified: header("last-modified"),
            first_seen_ms: platform.now_ms(),
            is_date_final: false,
        }
    }

    /// The version after this one, from the response to a poll that was sent at `asked_ms`.
    pub fn next(&self, response: &Response, asked_ms: f64, platform: &dyn Platform) -> Self {
        let mut next = Self::of_first(response, platform);
        let time_ms = |name| platform.parse_date(response.header(name)?);
        // Another origin hides its `Date`, which leaves only the time that has passed here.
        if let (Some(sent_ms), Some(modified_ms)) = (time_ms("date"), time_ms("last-modified")) {
            next.is_date_final = sent_ms - modified_ms >= DATE_STEP_MS;
        }
        if next.last_modified.is_some() && next.last_modified == self.last_modified {
            next.first_seen_ms = self.first_seen_ms;
            next.is_date_final |= self.is_date_final || asked_ms - self.first_seen_ms >= DATE_STEP_MS;
        }
        next
    }

    pub fn conditions(&self) -> Conditions {
        Conditions {
            etag: self.etag.clone(),
            last_modified: self.last_modified.clone().filter(|_| self.is_date_final),
            // The browser's cache would send the date that is left out here.
            bypasses_cache: self.etag.is_none() && !self.is_date_final,
            ..Conditions::default()
        }
    }

    pub fn compared_with(&self, later: &Self) -> Evidence {
        if let (Some(before), Some(now)) = (&self.etag, &later.etag) {
            return if without_encoding(before) == without_encoding(now) { Evidence::Same } else { Evidence::Differs };
        }
        match (&self.last_modified, &later.last_modified) {
            (Some(before), Some(now)) if before != now => Evidence::Differs,
            (Some(_), Some(_)) if self.is_date_final => Evidence::Same,
            _ => Evidence::None,
        }
    }
}

/// A range is never compressed, while the whole file may be. Then nginx weakens the tag, and Apache adds a suffix.
fn without_encoding(etag: &str) -> &str {
    let tag = etag.trim_start_matches("W/").trim_matches('"');
    ["-gzip", "-br", "-zstd"].iter().find_map(|suffix| tag.strip_suffix(suffix)).unwrap_or(tag)
}
