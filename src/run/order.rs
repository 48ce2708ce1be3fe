//! The rollouts of one split, sorted once into steps and groups for every analysis to walk.

use crate::run::{Rollout, Run, Split, Step};

/// Positions in [`Run::rollouts`] of the rollouts that count, by step, prompt, group and file order.
#[derive(Debug, Clone, Default)]
pub struct Order {
    pub split: Split,
    pub positions: Vec<u32>,
}

impl Order {
    pub fn new(run: &Run, split: Split) -> Self {
        let mut positions = Vec::new();
        for (position, rollout) in run.rollouts.iter().enumerate() {
            if rollout.split == split && !rollout.superseded {
                positions.push(position as u32);
            }
        }
        Self { split, ..Self::of_some(run, positions) }
    }

    /// Of the rollouts at these positions, which are in file order. Its split is the first one's.
    pub fn of_some(run: &Run, mut positions: Vec<u32>) -> Self {
        let split = positions.first().map(|&at| run.rollouts[at as usize].split).unwrap_or_default();
        // A stable sort, which is close to linear on a file that is in step order.
        positions.sort_by_key(|&at| {
            let rollout = &run.rollouts[at as usize];
            (rollout.step, rollout.prompt, rollout.group)
        });
        Self { split, positions }
    }

    pub fn all<'a>(&'a self, run: &'a Run) -> Batch<'a> {
        Batch { run, positions: &self.positions }
    }

    pub fn steps<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = Batch<'a>> {
        self.all(run).split_by(|a, b| a.step == b.step)
    }

    /// The rollouts at one step, which may be none.
    pub fn at<'a>(&'a self, run: &'a Run, step: Step) -> Batch<'a> {
        let step_of = |at: &u32| run.rollouts[*at as usize].step;
        let start = self.positions.partition_point(|at| step_of(at) < step);
        let end = self.positions.partition_point(|at| step_of(at) <= step);
        Batch { run, positions: &self.positions[start..end] }
    }
}

/// Neighbours in an [`Order`]: a step, a prompt at a step, or a group.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    run: &'a Run,
    pub positions: &'a [u32],
}

impl<'a> Batch<'a> {
    pub fn rollouts(self) -> impl Iterator<Item = &'a Rollout> + Clone {
        self.positions.iter().map(move |&at| &self.run.rollouts[at as usize])
    }

    /// For a batch that came from splitting another, and so is not empty.
    pub fn first(self) -> &'a Rollout {
        &self.run.rollouts[self.positions[0] as usize]
    }

    /// A step's rollouts by prompt: at a check, the cells of the grid.
    pub fn prompts(self) -> impl Iterator<Item = Self> {
        self.split_by(|a, b| (a.step, a.prompt) == (b.step, b.prompt))
    }

    pub fn groups(self) -> impl Iterator<Item = Self> {
        self.split_by(|a, b| (a.step, a.prompt, a.group) == (b.step, b.prompt, b.group))
    }

    fn split_by(self, is_same: fn(&Rollout, &Rollout) -> bool) -> impl Iterator<Item = Self> {
        let rollouts = &self.run.rollouts;
        let batches = self.positions.chunk_by(move |&a, &b| is_same(&rollouts[a as usize], &rollouts[b as usize]));
        batches.map(move |positions| Self { positions, ..self })
    }
}
