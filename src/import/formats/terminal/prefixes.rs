//! What launchers, containers and journals put in front of a process's lines.

/// A longer name is a sentence.
const MAX_SOURCE_BYTES: usize = 200;
/// Slurm pads a task's number to the width of the highest.
const MAX_TASK_WIDTH: usize = 4;

#[derive(Default)]
pub(super) struct Prefixed<'a> {
    pub source: &'a str,
    pub time: Option<&'a str>,
    pub text: &'a str,
}

pub(super) fn split(line: &str) -> Prefixed<'_> {
    let mut found = Prefixed { text: line, ..Prefixed::default() };
    loop {
        let rest = if let Some((time, rest)) = container_time(found.text).or_else(|| journal_time(found.text)) {
            found.time = Some(time);
            rest
        } else if let Some((source, rest)) = source(found.text) {
            if !is_ray_actor(found.source) {
                found.source = source;
            }
            rest
        } else {
            return found;
        };
        found.text = rest.strip_prefix(' ').unwrap_or(rest);
    }
}

pub(super) fn is_ray_actor(source: &str) -> bool {
    source.contains(" pid=")
}

pub(super) fn begins_with_time(bytes: &[u8]) -> bool {
    matches!(bytes, [b'2', _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, b'0'..=b'9', ..])
}

/// `2030-01-01T10:00:00.1Z`, which a container runtime follows with `stdout F`.
fn container_time(text: &str) -> Option<(&str, &str)> {
    if !begins_with_time(text.as_bytes()) || text.as_bytes()[10] != b'T' {
        return None;
    }
    let (time, rest) = text.split_at(text.find(' ')?);
    let after_stream = [" stdout F", " stderr F"].iter().find_map(|stream| rest.strip_prefix(stream));
    Some((time, after_stream.unwrap_or(rest)))
}

/// `Jan 01 10:00:00` from `ts`, which the system journal follows with `host python[7]:`.
fn journal_time(text: &str) -> Option<(&str, &str)> {
    let (time, rest) = text.split_at_checked("Jan 01 10:00:00".len())?;
    let is_time =
        matches!(time.as_bytes(), [b'A'..=b'Z', _, _, b' ', _, b'0'..=b'9', b' ', _, _, b':', _, _, b':', _, _]);
    if !is_time {
        return None;
    }
    let unit = rest.split_once("]:").filter(|(unit, _)| unit.split_whitespace().count() == 2);
    Some((time, unit.map_or(rest, |(_, after)| after)))
}

/// The name of the process that printed a line, and what follows it.
fn source(text: &str) -> Option<(&str, &str)> {
    let before = |end: &str| {
        let start = &text.as_bytes()[..text.len().min(MAX_SOURCE_BYTES)];
        let at = memchr::memmem::find(start, end.as_bytes())?;
        Some((&text[..at], &text[at + end.len()..]))
    };
    match text.as_bytes().first()? {
        b'(' => before(")").filter(|(name, _)| is_ray_actor(name)),
        b'[' if text.starts_with("[pod/") => before("]"),
        b'[' => {
            let by_mpi = || before(">:").filter(|(name, _)| name.ends_with("]<stdout") || name.ends_with("]<stderr"));
            before("]:").filter(|(name, _)| is_torch_rank(name)).or_else(by_mpi)
        }
        _ => {
            let is_launchers = |name: &str| is_slurm_task(name) || is_host(name);
            let by_launcher = before(":").filter(|(name, rest)| is_launchers(name) && rest.starts_with(' '));
            by_launcher.or_else(|| before(" |").filter(|(name, _)| is_host(name.trim_end())))
        }
    }
}

fn is_torch_rank(name: &str) -> bool {
    name.trim_start_matches("[rank").trim_start_matches("[default").parse::<u16>().is_ok()
}

fn is_slurm_task(name: &str) -> bool {
    name.len() <= MAX_TASK_WIDTH && name.trim_start().parse::<u16>().is_ok()
}

/// As pdsh and Docker Compose print them: `node1`, `10.0.0.2` or `trainer-1`.
fn is_host(name: &str) -> bool {
    let is_in_name = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_.".contains(&byte);
    name.bytes().all(is_in_name) && name.contains(|letter: char| letter.is_ascii_digit())
}
