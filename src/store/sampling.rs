//! Picks a stratified sample of a run's rollouts that fits a budget, and reads its text.

use std::ops::ControlFlow;

use crate::run::{Run, TextRef};
use crate::store::{ReadError, Store};

pub const SEED: u64 = 20;
/// Neighbours are taken together, since a read costs far more than a record does.
const BLOCK_ROLLOUTS: usize = 8;
/// A smaller sample takes rollouts one by one, since blocks would leave it too few independent draws.
const MIN_ROLLOUTS_FOR_BLOCKS: usize = 2000;
/// [`Store::scan`] reads through wide gaps, which for a thin sample would be the whole file.
const MAX_GAP_BYTES: u64 = 32 << 10;
/// The budget in bytes never shrinks a sample below this.
const MIN_ROLLOUTS: usize = 128;

#[derive(Clone, Copy)]
pub struct Budget {
    pub rollouts: usize,
    pub bytes: u64,
}

/// All of `positions` where they fit the budget; else a seeded block from each of many equal strata.
pub fn stratified_sample(run: &Run, positions: &[u32], budget: Budget) -> Vec<u32> {
    let total_bytes: u64 = positions.iter().map(|&at| u64::from(run.rollouts[at as usize].text.len_bytes)).sum();
    let affordable = (budget.bytes as f64 / total_bytes.max(1) as f64 * positions.len() as f64) as usize;
    let wanted = affordable.max(MIN_ROLLOUTS).min(budget.rollouts);
    if positions.len() <= wanted {
        return positions.to_vec();
    }
    let block = if wanted >= MIN_ROLLOUTS_FOR_BLOCKS { BLOCK_ROLLOUTS } else { 1 };
    let strata = (wanted / block) as u64;
    let stratum_start = |stratum: u64| (stratum * positions.len() as u64 / strata) as usize;
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut sample = Vec::with_capacity(wanted);
    for stratum in 0..strata {
        let members = &positions[stratum_start(stratum)..stratum_start(stratum + 1)];
        // As a u32, so that 32-bit and 64-bit targets draw alike.
        let start = random.u32(..=(members.len() - block) as u32) as usize;
        sample.extend_from_slice(&members[start..start + block]);
    }
    sample
}

/// Visits records in file order. `visit` gets each one's position in `texts`.
pub async fn read(store: &Store, texts: &[TextRef], visit: &mut dyn FnMut(usize, &[u8])) -> Result<(), ReadError> {
    let mut order: Vec<usize> = (0..texts.len()).filter(|&at| texts[at].len_bytes > 0).collect();
    order.sort_unstable_by_key(|&at| texts[at]);
    let is_near = |&a: &usize, &b: &usize| texts[b].offset_bytes.saturating_sub(texts[a].range().end) <= MAX_GAP_BYTES;
    for batch in order.chunk_by(is_near) {
        let near: Vec<TextRef> = batch.iter().map(|&at| texts[at]).collect();
        let mut each = |at: usize, record: &[u8]| {
            visit(batch[at], record);
            ControlFlow::Continue(())
        };
        store.scan(&near, &mut each).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::run_of;

    #[test]
    fn every_step_gives_its_share() {
        let run = run_of((0..400).map(|at| json!({"step": at / 100, "prompt_id": "a", "reward": 1})));
        let picked = stratified_sample(&run, &(0..400).collect::<Vec<_>>(), Budget { rollouts: 40, bytes: 1 << 20 });
        assert_eq!([0, 1, 2, 3].map(|step| picked.iter().filter(|&&at| at / 100 == step).count()), [10; 4]);
    }
}
