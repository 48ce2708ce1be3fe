//! A terminal's line, without its colours and without what launchers put in front of it.

use crate::run::Step;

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

impl Line<'_> {
    /// Whether only a log would have such a line.
    pub fn is_marked(&self) -> bool {
        self.bar.is_some() || !self.source.is_empty()
    }

    pub fn is_from_ray_actor(&self) -> bool {
        self.source.contains(" pid=")
    }
}

/// A bar does not end its line, so what is printed next stands behind it. That is visited as a line of its own.
pub fn each_line(raw: &str, mut visit: impl FnMut(&Line)) {
    let plain;
    let mut rest = raw;
    if raw.contains('\x1b') {
        plain = anstream::adapter::strip_str(raw).to_string();
        rest = &plain;
    }
    let mut time = None;
    if let Some((stamp, after)) = rest.split_once(' ').filter(|(stamp, _)| is_container_time(stamp)) {
        (time, rest) = (Some(stamp), after);
    }
    loop {
        let (source, text) = without_source(rest);
        let Some((bar, after)) = leading_bar(text) else {
            return visit(&Line { text, source, time: time.or_else(|| time_in(text)), bar: None });
        };
        visit(&Line { text: "", source, time, bar: Some(bar) });
        rest = after.trim_start();
        if rest.is_empty() {
            return;
        }
    }
}

fn begins_with_time(bytes: &[u8]) -> bool {
    matches!(bytes, [b'2', _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, b'0'..=b'9', ..])
}

fn is_container_time(word: &str) -> bool {
    begins_with_time(word.as_bytes()) && word.ends_with('Z')
}

fn time_in(text: &str) -> Option<&str> {
    let start = (0..text.len().min(16)).find(|&start| begins_with_time(&text.as_bytes()[start..]))?;
    text.get(start..start + "2030-01-01 10:00:00".len())
}

/// Takes off `(TaskRunner pid=7) `, `[rank0]: `, `[default0]:` and Slurm's `0: `.
fn without_source(mut text: &str) -> (&str, &str) {
    let mut source = "";
    loop {
        let is_rank =
            |name: &str| name.trim_start_matches("[rank").trim_start_matches("[default").parse::<u16>().is_ok();
        let found = match text.as_bytes().first() {
            Some(b'(') => text.split_once(')').filter(|(name, _)| name.contains(" pid=") && name.len() < 200),
            Some(b'[') => text.split_once("]:").filter(|(name, _)| is_rank(name)),
            Some(b'0') => text.split_at_checked(2).filter(|(name, rest)| *name == "0:" && rest.starts_with(' ')),
            _ => None,
        };
        let Some((name, rest)) = found else { return (source, text) };
        if source.is_empty() {
            source = name;
        }
        text = rest.strip_prefix(' ').unwrap_or(rest);
    }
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
