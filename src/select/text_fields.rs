//! The fields of a rollout that only its record can give: those of an agent's episode, and its gold sources.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::rc::Rc;

use serde_json::Value;

use crate::base::json;
use crate::run::episode::{Episode, Measure};
use crate::run::sources::{SourceFields, Sources};
use crate::run::{Run, TextRef};
use crate::store::{ReadError, Store, sampling};

/// One pass over the records, which gives several columns.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    /// In the order of [`Measure::ALL`].
    Episodes,
    /// How many gold sources were cited, only retrieved, and never retrieved.
    Sources(SourceFields),
}

/// Each is by position, with NaN where a rollout has no such number.
pub(super) type TextColumns = Rc<[Rc<Vec<f64>>]>;

pub(super) async fn read(run: &Run, store: &Store, pass: &Pass) -> Result<TextColumns, ReadError> {
    let column_count = if *pass == Pass::Episodes { Measure::ALL.len() } else { 3 };
    let mut columns = vec![vec![f64::NAN; run.rollouts.len()]; column_count];
    let mut fill = |position: usize, values: &[f64]| {
        for (column, value) in columns.iter_mut().zip(values) {
            column[position] = *value;
        }
    };
    match pass {
        Pass::Episodes => {
            let texts: Vec<TextRef> = run.rollouts.iter().map(|rollout| rollout.text).collect();
            let mut visit = |position: usize, record: &[u8]| {
                if let Some(episode) = json::parse(record).ok().as_ref().and_then(Episode::of) {
                    fill(position, &Measure::ALL.map(|measure| measure.of(&episode)));
                }
                ControlFlow::Continue(())
            };
            store.scan(&texts, &mut visit).await?;
        }
        Pass::Sources(fields) => {
            let mut visit = |position: u32, Sources { cited, retrieved_only, never_retrieved, .. }| {
                fill(position as usize, &[cited, retrieved_only, never_retrieved].map(|list| list.len() as f64));
            };
            let all: Vec<u32> = (0..run.rollouts.len() as u32).collect();
            read_sources(run, &all, store, fields, &mut |_| {}, &mut visit).await?;
        }
    }
    Ok(columns.into_iter().map(Rc::new).collect())
}

/// Calls `on_record` for each prompt and row that is read, and `on_sources` for each of `positions` whose sources are
/// known.
pub async fn read_sources(
    run: &Run,
    positions: &[u32],
    store: &Store,
    fields: &SourceFields,
    on_record: &mut dyn FnMut(&Value),
    on_sources: &mut dyn FnMut(u32, Sources),
) -> Result<(), ReadError> {
    let rollouts: Vec<_> = positions.iter().map(|&at| &run.rollouts[at as usize]).collect();
    let prompts = Vec::from_iter(rollouts.iter().map(|rollout| rollout.prompt).collect::<BTreeSet<_>>());
    let records: Vec<TextRef> =
        prompts.iter().map(|&at| run.prompts[at].text.map(|text| text.record()).unwrap_or_default()).collect();
    let mut gold_by_prompt = BTreeMap::new();
    let mut visit = |at: usize, record: &[u8]| {
        let record = json::parse(record).unwrap_or_default();
        on_record(&record);
        gold_by_prompt.extend(fields.gold_in(&record).map(|gold| (prompts[at], gold)));
    };
    sampling::read(store, &records, &mut visit).await?;
    let mut visit = |at: usize, record: &[u8]| {
        let row = json::parse(record).unwrap_or_default();
        on_record(&row);
        if let Some(sources) = fields.sources(&row, gold_by_prompt.get(&rollouts[at].prompt)) {
            on_sources(positions[at], sources);
        }
    };
    let rows: Vec<TextRef> = rollouts.iter().map(|rollout| rollout.text).collect();
    sampling::read(store, &rows, &mut visit).await
}
