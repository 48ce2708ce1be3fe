//! A terminal's line, without its colours and without what launchers put in front of it.

use super::prefixes::{self, Prefixed, begins_with_time};
use crate::run::Step;

/// A log that was copied from a web page has these for its spaces.
const NO_BREAK_SPACE: char = '\u{a0}';

pub struct Line<'a> {
    /// It keeps its own indentation.
    pub text: &'a str,
    /// The Ray actor or the rank that printed it; empty for the main process.
    pub source: &'a str,
    /// What a container or a logger stamped it with.
    pub time: Option<&'a str>,
    /// Where the line is a progress bar. Its text is then empty.
    pub bar: Option<Bar<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bar<'a> {
    pub title: &'a str,
    pub done: Step,
    pub total: Step,
}

impl Bar<'_> {
    /// Transformers gives its bar no title.
    pub fn may_be_of_training(&self) -> bool {
        self.title.is_empty() || self.title.starts_with("Train")
    }
}

impl Line<'_> {
    /// Whether only a log would have such a line.
    pub fn is_marked(&self) -> bool {
        self.bar.is_some() || self.source.starts_with(['(', '['])
    }

    pub fn is_from_ray_actor(&self) -> bool {
        prefixes::is_ray_actor(self.source)
    }
}

/// A bar does not end its line, so what is printed next stands behind it. That is visited as a line of its own.
pub fn each_line(raw: &str, mut visit: impl FnMut(&Line)) {
    let plain;
    let mut rest = raw;
    if raw.contains('\x1b') || raw.contains(NO_BREAK_SPACE) {
        plain = anstream::adapter::strip_str(raw).to_string().replace(NO_BREAK_SPACE, " ");
        rest = &plain;
    }
    let mut stamp = None;
    let mut bars_source = "";
    loop {
        let Prefixed { source, time, text } = prefixes::split(rest);
        stamp = stamp.or(time);
        // A launcher names a line once, and Ray names each thing that is printed.
        let source = if source.is_empty() && !prefixes::is_ray_actor(bars_source) { bars_source } else { source };
        let Some((bar, after)) = leading_bar(text) else {
            return visit(&Line { text, source, time: stamp.or_else(|| time_in(text)), bar: None });
        };
        visit(&Line { text: "", source, time: stamp, bar: Some(bar) });
        bars_source = source;
        rest = after.trim_start();
        if rest.is_empty() {
            return;
        }
    }
}

fn time_in(text: &str) -> Option<&str> {
    let start = (0..text.len().min(16)).find(|&start| begins_with_time(&text.as_bytes()[start..]))?;
    text.get(start..start + "2030-01-01 10:00:00".len())
}

/// tqdm's `Title:  5%|##   | 2/40 [00:02<00:10,  1.00s/it]`, and what follows it.
fn leading_bar(text: &str) -> Option<(Bar<'_>, &str)> {
    let start = text.bytes().take(120).position(|byte| byte == b'%')?;
    let (title, rest) = text.split_at(start);
    let (_, rest) = rest.strip_prefix("%|")?.split_once("| ")?;
    let (counts, rest) = rest.split_once(" [")?;
    let (done, total) = counts.split_once('/')?;
    let title = title.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim().trim_end_matches(':');
    Some((Bar { title, done: done.trim().parse().ok()?, total: total.parse().ok()? }, rest.split_once(']')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_behind_a_bar_is_a_line_of_its_own() {
        let raw = "2030-01-01T10:00:00.1Z \x1b[36m(Runner pid=7, ip=192.0.2.1)\x1b[0m Train:  5%|# | 2/40 [00:02<00:10]\
            (Runner pid=7) step:2 - a:1";
        let mut seen = Vec::new();
        each_line(raw, |line| seen.push((line.text.to_string(), line.bar.map(|bar| (bar.done, bar.total)))));
        assert_eq!(seen, [(String::new(), Some((2, 40))), ("step:2 - a:1".into(), None)]);
    }
}
