//! Reading a bounded part of a run's text.

use std::ops::ControlFlow;

use crate::run::{Run, TextRef};
use crate::store::{ReadError, Store};

pub const SEED: u64 = 20;
/// Neighbours are taken together, since a read costs far more than a record does.
const BLOCK: usize = 8;
/// [`Store::scan`] reads through wide gaps, which for a thin sample would be the whole file.
const MAX_GAP_BYTES: u64 = 32 << 10;
const MIN_ROLLOUTS: usize = 128;

#[derive(Clone, Copy)]
pub struct Budget {
    pub rollouts: usize,
    pub bytes: u64,
}

/// All of `positions` where they fit the budget; else a seeded block from each of many equal stretches.
pub fn spread(run: &Run, positions: &[u32], budget: Budget) -> Vec<u32> {
    let total_bytes: u64 = positions.iter().map(|&at| u64::from(run.rollouts[at as usize].text.len_bytes)).sum();
    let affordable = (budget.bytes as f64 / total_bytes.max(1) as f64 * positions.len() as f64) as usize;
    let wanted = affordable.max(MIN_ROLLOUTS).min(budget.rollouts);
    if positions.len() <= wanted {
        return positions.to_vec();
    }
    let block = if wanted >= 2000 { BLOCK } else { 1 };
    let (mut random, stretches) = (fastrand::Rng::with_seed(SEED), (wanted / block) as u64);
    let edge = |stretch: u64| (stretch * positions.len() as u64 / stretches) as usize;
    let blocks = (0..stretches).flat_map(|stretch| {
        let within = &positions[edge(stretch)..edge(stretch + 1)];
        // As a u32, so that 32-bit and 64-bit targets draw alike.
        &within[random.u32(..=(within.len() - block) as u32) as usize..][..block]
    });
    blocks.copied().collect()
}

/// Visits records in file order. `visit` gets each one's position in `texts`.
pub async fn read(store: &Store, texts: &[TextRef], visit: &mut dyn FnMut(usize, &[u8])) -> Result<(), ReadError> {
    let mut order: Vec<usize> = (0..texts.len()).filter(|&at| texts[at].len_bytes > 0).collect();
    order.sort_unstable_by_key(|&at| texts[at]);
    let is_near = |&a: &usize, &b: &usize| texts[b].offset_bytes.saturating_sub(texts[a].range().end) <= MAX_GAP_BYTES;
    for stretch in order.chunk_by(is_near) {
        let near: Vec<TextRef> = stretch.iter().map(|&at| texts[at]).collect();
        let mut each = |at: usize, record: &[u8]| {
            visit(stretch[at], record);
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
        let picked = spread(&run, &(0..400).collect::<Vec<_>>(), Budget { rollouts: 40, bytes: 1 << 20 });
        assert_eq!([0, 1, 2, 3].map(|step| picked.iter().filter(|&&at| at / 100 == step).count()), [10; 4]);
    }
}
