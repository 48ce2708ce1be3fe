//! prime-rl's annotations. Its stream has each episode as it arrived; these say which step then trained on it.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::layout;
use crate::base::json::{self, field, scan};
use crate::import::formats::{Fault, Head, Opened, Reader, Record, Reject, Sink, by_rows, convert};
use crate::import::part::Part;
use crate::import::{paths, restarts};
use crate::run::{Split, Step};

/// A hash of a trace's id.
type TraceKey = u64;

/// The note on a file of the stream: each training trace, with the position of its episode's rollout in the part.
#[derive(Clone, Default)]
pub struct StreamedTraces(pub Vec<(TraceKey, usize)>);

/// The note on a file of annotations: each trace that went into a batch, with that batch's step, in their order.
#[derive(Clone, Default)]
struct ShippedTraces(Vec<(TraceKey, Step)>);

pub fn trace_key(id: &Value) -> TraceKey {
    xxh3_64(json::to_text(id).as_bytes())
}

pub fn count(part: &Part) -> usize {
    part.notes.get::<ShippedTraces>().map_or(0, |shipped| shipped.0.len())
}

pub fn detect(head: &Head) -> Option<Opened> {
    let is_annotations = head.has_all(&["version", "trace_id"]) && head.has_any(&["info", "branches"]);
    is_annotations.then(|| by_rows(head, Annotations))
}

#[derive(Clone)]
struct Annotations;

impl Reader for Annotations {
    fn begin(&mut self, _head: &Head, sink: &mut Sink) -> Result<(), Fault> {
        sink.part.is_companion = true;
        layout::place(sink.part);
        Ok(())
    }

    fn record(&mut self, record: &Record, sink: &mut Sink) -> Result<(), Reject> {
        // Nearly all of a line is numbers for each token, which are not built.
        let mut wanted = Vec::new();
        scan::fields(record.bytes, |name, raw| {
            if !name.eq_ignore_ascii_case(b"branches") {
                wanted.push((name, raw));
            }
        })?;
        let fields = wanted.into_iter().map(|(name, raw)| Ok((json::key(name).into_owned(), json::parse(raw)?)));
        let update: Value = fields.collect::<Result<_, Reject>>()?;
        let id = field(&update, "trace_id").ok_or_else(|| "this annotation names no trace".to_string())?;
        if let Some(ship) = field(&update, "info").and_then(|info| field(info, "ship")) {
            let step = convert::step(ship.get("step"))?;
            sink.part.hold(size_of::<(TraceKey, Step)>());
            sink.part.notes.edit(|shipped: &mut ShippedTraces| shipped.0.push((trace_key(id), step)));
        }
        Ok(())
    }
}

/// Gives the training rollouts of each run's stream the step that trained on them.
pub fn apply(parts: &mut [Part]) {
    let mut runs: BTreeMap<String, Vec<&mut Part>> = BTreeMap::new();
    for part in parts {
        if part.notes.get::<StreamedTraces>().is_some() || count(part) > 0 {
            let run = if part.is_piece { part.place() } else { paths::folder(&part.path) };
            runs.entry(run.into()).or_default().push(part);
        }
    }
    for mut files in runs.into_values() {
        files.sort_by_cached_key(|part| paths::natural_key(&part.path));
        apply_to_run(&mut files);
    }
}

/// Where a rollout is in the stream. These sort in the order of arrival.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    file: usize,
    rollout: usize,
}

/// A relaunch, which appends to the stream that it finds.
struct Restart {
    first_redone: Step,
    /// The last rollout that was trained on before it.
    after: Position,
}

fn apply_to_run(files: &mut [&mut Part]) {
    let mut positions: HashMap<TraceKey, Position> = HashMap::new();
    for (file, part) in files.iter().enumerate() {
        let traces = part.notes.get::<StreamedTraces>().into_iter().flat_map(|traces| &traces.0);
        positions.extend(traces.map(|&(key, rollout)| (key, Position { file, rollout })));
    }
    let Some(first_file) = positions.values().map(|position| position.file).min() else { return };

    let mut shipped_at: BTreeMap<Position, Step> = BTreeMap::new();
    let mut restarts = Vec::new();
    let mut last_step = 0;
    for (key, step) in files.iter().filter_map(|part| part.notes.get::<ShippedTraces>()).flat_map(|note| &note.0) {
        let Some(&position) = positions.get(key) else { continue };
        // One that is annotated again has only been given another step.
        if let Some((&after, _)) = shipped_at.last_key_value()
            && *step < last_step
            && position > after
        {
            restarts.push(Restart { first_redone: *step, after });
        }
        shipped_at.insert(position, *step);
        last_step = *step;
    }
    move_groups(files, &shipped_at);
    let notice = if shipped_at.is_empty() {
        "No annotations say which step trained on each rollout, so training is shown at the steps of arrival."
    } else {
        "Training rollouts are shown at the step that trained on their group, or else at the step of its arrival. \
         Nothing else is read of the annotations."
    };
    files[first_file].notice(None, notice);
    for restart in &restarts {
        files[first_file].run.restarts.push(restart.first_redone);
        files[first_file].notice(None, restarts::message(restart.first_redone));
    }
    supersede(files, restarts);
}

/// A group stays together, though its rollouts arrive at several steps and those that failed are not annotated.
fn move_groups(files: &mut [&mut Part], shipped_at: &BTreeMap<Position, Step>) {
    // A group's hash is short, so it is told from others by its prompt too.
    let group_key = |part: &Part, at: usize| {
        let rollout = &part.run.rollouts[at];
        let is_in_group = rollout.split == Split::Train && rollout.group != 0;
        is_in_group.then(|| (rollout.group, xxh3_64(part.run.prompt_of(rollout).id.as_bytes())))
    };
    let mut group_steps = HashMap::new();
    for part in files.iter() {
        for (at, rollout) in part.run.rollouts.iter().enumerate() {
            if let Some(key) = group_key(part, at) {
                let last_arrival = group_steps.entry(key).or_insert(rollout.step);
                *last_arrival = rollout.step.max(*last_arrival);
            }
        }
    }
    for (position, &step) in shipped_at {
        group_steps.extend(group_key(files[position.file], position.rollout).map(|key| (key, step)));
    }
    for (file, part) in files.iter_mut().enumerate() {
        for rollout in 0..part.run.rollouts.len() {
            let own_step = shipped_at.get(&Position { file, rollout });
            if let Some(&step) = own_step.or_else(|| group_steps.get(&group_key(part, rollout)?)) {
                part.run.rollouts[rollout].step = step;
            }
        }
    }
}

/// Sets aside what arrived before a restart, at the steps that it redid.
fn supersede(files: &mut [&mut Part], mut restarts: Vec<Restart>) {
    let mut first_redone = None;
    for (file, part) in files.iter_mut().enumerate().rev() {
        for (at, rollout) in part.run.rollouts.iter_mut().enumerate().rev() {
            while let Some(restart) = restarts.pop_if(|restart| restart.after >= Position { file, rollout: at }) {
                first_redone = Some(restart.first_redone.min(first_redone.unwrap_or(Step::MAX)));
            }
            rollout.superseded |= first_redone.is_some_and(|step| rollout.step >= step);
        }
    }
}
