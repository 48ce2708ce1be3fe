//! The attempts of one group, to be read side by side.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::attempts;
use super::excerpt::{Outcome, labelled_text, reply_of};
use super::transcript::reference_in;
use super::what_if;
use crate::base::numbers::{difference, mean};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::advantage::Advantage;
use crate::run::{Length, ValueKind};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadGroup {
    /// Any of its attempts.
    pub key: RolloutKey,
    /// Another reward to show beside the recorded one. Empty for none.
    pub what_if: String,
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GroupView {
    pub question: String,
    pub reference: Option<String>,
    pub size: usize,
    /// The highest reward first.
    pub members: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub key: RolloutKey,
    pub outcome: Outcome,
    pub advantage: Option<Advantage>,
    pub length: Length,
    pub components: Vec<(String, f64)>,
    pub what_if: Option<WhatIfScore>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct WhatIfScore {
    pub reward: f64,
    pub advantage: f64,
}

impl RunQuery for ReadGroup {
    type Answer = GroupView;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<GroupView, Failure> {
        let open = &open.holding(self.key.split, &self.key.prompt).await?;
        let chosen = open.rollout_at(&self.key)?;
        let all = attempts::ranked(open, &attempts::group_of(open, chosen));
        let shown = &all[..all.len().min(self.limit)];
        let other = what_if::scores(open, &self.what_if).await?.ok();
        let other_score = |position: u32| Some(other.as_ref()?[position as usize]).filter(|score| !score.is_nan());
        let other_mean = mean(all.iter().copied().filter_map(other_score));

        let rows = open.records(shown).await?;
        let member = |(&position, row)| {
            let rollout = open.rollout(position);
            let components = open.run.values.named(rollout, ValueKind::Component);
            let what_if = other_score(position).zip(other_mean);
            Member {
                key: open.key_of(position),
                outcome: rollout.into(),
                advantage: attempts::advantage(open, rollout),
                length: rollout.length,
                components: components.map(|(name, value)| (name.into(), value)).collect(),
                what_if: what_if.map(|(reward, mean)| WhatIfScore { reward, advantage: difference(mean, reward) }),
                text: labelled_text(&reply_of(row)),
            }
        };
        Ok(GroupView {
            question: open.question(chosen.prompt).await?,
            reference: rows.first().and_then(reference_in).or(reference_in(&open.prompt_record(chosen.prompt).await?)),
            size: all.len(),
            members: shown.iter().zip(&rows).map(member).collect(),
        })
    }
}
