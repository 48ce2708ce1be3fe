//! Decides which of a run's entries for one prompt id are the same prompt, once every split is known.
//!
//! Entries are one prompt unless their texts or their validation sets differ. Two prompts keep one id when they
//! are in different splits. Within a split, the first keeps it and the others get a suffix, so that a split and an
//! id name one prompt, and go on naming it as the run grows.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::base::figures::counted;
use crate::base::limits::Limit;
use crate::import::footprint::Footprint;
use crate::import::part::Part;
use crate::run::{Prompt, PromptText, Prompts, Run, Split, excerpt};

/// An entry is compared with at most this many prompts of its id, so that one id on every row stays cheap.
const MAX_COMPARED: usize = 256;

/// A value for each split, indexed by `split as usize`.
type BySplit<T> = [T; 2];

/// What the file says beside its entries.
#[derive(Clone, Copy)]
struct Declarations<'a> {
    /// The split that a declared prompt names, by entry.
    splits: &'a HashMap<u32, Split>,
    /// An export has told its prompts apart already, so there only a declared split parts an id.
    is_export: bool,
}

/// One prompt, made of one entry or more.
struct Resolved {
    prompt: Prompt,
    /// The position of its first entry, which gives its place in the run.
    first_entry: u32,
    has_rollouts: BySplit<bool>,
    declared_split: Option<Split>,
    /// The entries that it stands for, each with the split in which it does.
    entries: Vec<(u32, Split)>,
}

pub fn resolve(part: &mut Part) -> Result<(), Limit> {
    let declarations = Declarations { splits: &part.declared_splits, is_export: part.is_export };
    let mut ambiguous_ids = resolve_run(&mut part.run, declarations);
    let mut held_bytes = 0;
    for baseline in &mut part.run.baselines {
        ambiguous_ids.extend(resolve_run(baseline, Declarations { splits: &HashMap::new(), is_export: false }));
        // A baseline's rollouts may only name the document's prompts.
        for index in 0..baseline.prompts.len() as u32 {
            let prompt = &mut baseline.prompts[index];
            if prompt.text.is_none()
                && let Some(declared) = part.run.prompts.find_in(Split::Eval, &prompt.id)
            {
                prompt.clone_from(&part.run.prompts[declared]);
                held_bytes += prompt.described_bytes();
                Footprint { held_bytes, ..Footprint::default() }.check()?;
            }
        }
    }
    if let Some(first) = ambiguous_ids.first() {
        let others = match ambiguous_ids.len() - 1 {
            0 => String::new(),
            count => format!(" The same holds for {}.", counted(count, "other id")),
        };
        let message = format!(
            "The prompt id {:?} comes with more than one text in the same split and set. Each text is taken as a \
             prompt of its own.{others}",
            excerpt(first, 80)
        );
        part.notice(None, message);
    }
    Ok(())
}

/// Returns the ids that have several texts within one split and set.
fn resolve_run(run: &mut Run, declarations: Declarations) -> Vec<String> {
    if !run.prompts.has_repeated_ids() {
        return Vec::new();
    }
    let entries = std::mem::take(&mut run.prompts);
    let mut has_rollouts = vec![BySplit::<bool>::default(); entries.len()];
    for rollout in &run.rollouts {
        has_rollouts[rollout.prompt as usize][rollout.split as usize] = true;
    }
    let mut entries_by_id: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for (entry, first_with_id) in (0..).zip(entries.first_with_same_id()) {
        entries_by_id.entry(first_with_id).or_default().push(entry);
    }

    let mut all = Vec::new();
    let mut ambiguous_ids = Vec::new();
    let mut new_ids = HashSet::new();
    for (first, same_id) in entries_by_id {
        let mut prompts = combine(same_id, &entries, &has_rollouts, declarations);
        if make_ids_unique(&mut prompts, &entries, &mut new_ids) {
            ambiguous_ids.push(entries[first].id.clone());
        }
        all.extend(prompts);
    }

    all.sort_by_key(|resolved| resolved.first_entry);
    let mut new_index = vec![BySplit::<u32>::default(); entries.len()];
    for resolved in all {
        let index = run.prompts.push(resolved.prompt);
        for (entry, split) in resolved.entries {
            new_index[entry as usize][split as usize] = index;
        }
    }
    for rollout in &mut run.rollouts {
        rollout.prompt = new_index[rollout.prompt as usize][rollout.split as usize];
    }
    run.index_shared_ids();
    ambiguous_ids
}

/// The prompts that the entries of one id make.
fn combine(
    mut same_id: Vec<u32>,
    entries: &Prompts,
    has_rollouts: &[BySplit<bool>],
    declarations: Declarations,
) -> Vec<Resolved> {
    // Those that say most go first, so that the others find a prompt to belong to.
    same_id.sort_by_key(|&index| {
        let entry = &entries[index];
        let says_less = !declarations.is_export && entry.validation_set().is_none();
        (!is_declared(entry), entry.text_hash.is_none(), says_less)
    });
    let text_of_any_set = same_id
        .iter()
        .map(|&index| &entries[index])
        .find(|entry| entry.text_hash.is_some() && entry.validation_set().is_none());

    let mut prompts: Vec<Resolved> = Vec::new();
    for index in same_id {
        let entry = &entries[index];
        let declared_split = declarations.splits.get(&index).copied();
        let mut splits: Vec<Option<Split>> =
            Split::BOTH.into_iter().filter(|&split| has_rollouts[index as usize][split as usize]).map(Some).collect();
        if splits.is_empty() {
            splits.push(None);
        }
        // Rows that only name the id may mean one prompt in training, and another in validation.
        for split in splits {
            let candidates = prompts.iter().enumerate().take(MAX_COMPARED);
            let best = candidates
                .filter(|(_, resolved)| resolved.accepts(entry, split, declared_split, declarations))
                .min_by_key(|(_, resolved)| resolved.distance_from(split));
            let position = match best {
                Some((position, _)) => position,
                None => {
                    let mut prompt = entry.clone();
                    if let (None, Some(with_text)) = (entry.text_hash, text_of_any_set) {
                        take_text(&mut prompt, with_text);
                    }
                    prompts.push(Resolved {
                        prompt,
                        first_entry: index,
                        has_rollouts: [false; 2],
                        declared_split,
                        entries: Vec::new(),
                    });
                    prompts.len() - 1
                }
            };
            prompts[position].add(index, entry, split);
        }
    }
    prompts
}

impl Resolved {
    fn accepts(
        &self,
        entry: &Prompt,
        split: Option<Split>,
        declared_split: Option<Split>,
        declarations: Declarations,
    ) -> bool {
        if differ(self.declared_split, declared_split) {
            return false;
        }
        let is_in_other_set = differ(self.prompt.validation_set(), entry.validation_set());
        // A system message may hold the date, or be drawn afresh for each step.
        let asks_the_same = split.is_some_and(|split| self.has_rollouts[split as usize])
            && entry.question_hash.is_some()
            && entry.question_hash == self.prompt.question_hash;
        declarations.is_export || (!is_in_other_set && (asks_the_same || may_be_one_text(&self.prompt, entry)))
    }

    /// Orders the prompts that a row of `split` could mean, the likeliest first.
    fn distance_from(&self, split: Option<Split>) -> u8 {
        match (split, self.declared_split) {
            (Some(split), Some(declared)) if split == declared => 0,
            (_, None) if is_declared(&self.prompt) => 1,
            (Some(split), _) if self.has_rollouts[split as usize] => 2,
            _ => 3,
        }
    }

    fn add(&mut self, index: u32, entry: &Prompt, split: Option<Split>) {
        if let Some(split) = split {
            self.has_rollouts[split as usize] = true;
            self.entries.push((index, split));
        }
        // A declaration with no messages still holds the reference, so only an earlier row takes its place.
        let keeps_record = is_declared(&self.prompt) && !is_declared(entry) && self.first_entry < index;
        if self.prompt.text_hash.is_none() && entry.text_hash.is_some() && !keeps_record {
            take_text(&mut self.prompt, entry);
        }
        self.first_entry = self.first_entry.min(index);
        // The rows of a declared prompt add tags only when it has none.
        if self.prompt.tags.is_empty() || !is_declared(&self.prompt) || is_declared(entry) {
            self.prompt.add_tag_pairs(entry.tags.iter().cloned());
        }
    }
}

fn is_declared(prompt: &Prompt) -> bool {
    matches!(prompt.text, Some(PromptText::Declared(_)))
}

/// Whether both are known, and are not the same.
fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a != b)
}

fn take_text(prompt: &mut Prompt, from: &Prompt) {
    *prompt = Prompt { tags: std::mem::take(&mut prompt.tags), ..from.clone() };
}

fn may_be_one_text(a: &Prompt, b: &Prompt) -> bool {
    !a.has_own_id() || !differ(a.text_hash, b.text_hash) || is_short_for(a, b) || is_short_for(b, a)
}

/// Whether `short` is only the question of `full`, without its system message or cut with an ellipsis.
fn is_short_for(short: &Prompt, full: &Prompt) -> bool {
    if short.text_hash != short.question_hash {
        return false;
    }
    // A label of the greatest length ends in an ellipsis of Rollscope's own.
    let start = short.label.strip_suffix('…').or_else(|| short.label.strip_suffix("..."));
    let is_cut =
        short.has_whole_label() && start.is_some_and(|start| !start.is_empty() && full.label.starts_with(start));
    short.question_hash == full.question_hash || is_cut
}

/// Renames those of one id's prompts that share a split with an earlier one, and says whether any shares its set too.
fn make_ids_unique(prompts: &mut [Resolved], entries: &Prompts, new_ids: &mut HashSet<String>) -> bool {
    let is_unused = |resolved: &Resolved| resolved.entries.is_empty();
    prompts.sort_by_key(|resolved| (is_unused(resolved), resolved.first_entry));
    let mut sets_seen: BySplit<HashSet<Option<String>>> = Default::default();
    let mut is_ambiguous = false;
    for resolved in prompts {
        let set = resolved.prompt.validation_set().map(String::from);
        let mut shares_split = false;
        let mut shares_set = false;
        for split in Split::BOTH {
            // A prompt with no rollouts could be asked for in either split, unless it names one.
            let is_in_split = resolved.has_rollouts[split as usize]
                || (is_unused(resolved) && !differ(resolved.declared_split, Some(split)));
            if is_in_split {
                shares_split |= !sets_seen[split as usize].is_empty();
                shares_set |= !sets_seen[split as usize].insert(set.clone());
            }
        }
        if !shares_split {
            continue;
        }
        is_ambiguous |= shares_set;
        let prompt = &mut resolved.prompt;
        let mut id = match set {
            Some(set) if !shares_set => format!("{}@{set}", prompt.id),
            _ => format!("{}~{:016x}", prompt.id, prompt.text_hash.unwrap_or(0)),
        };
        while entries.has_id(&id) || !new_ids.insert(id.clone()) {
            id.push('~');
        }
        prompt.id = id;
    }
    is_ambiguous
}
