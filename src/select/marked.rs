//! Finds the rollouts that a reader's marks are on. That takes their text, since a namesake's may score the same.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::json;
use crate::run::marks::{self, DOCUMENT_KEY, Mark, StoredMark, Subject};
use crate::run::{Rollout, Run, Split, TextRef, logged};
use crate::store::{ReadError, Store};

fn fingerprint(rollout: &Rollout, record: &[u8]) -> u32 {
    marks::fingerprint(rollout, &json::parse(record).unwrap_or_default())
}

/// What a note on the run itself is on.
pub async fn subject_of_run(run: &Run, store: &Store) -> Result<Subject, ReadError> {
    let fingerprint = match marks::first_rollout(run) {
        Some(first) => fingerprint(first, &store.read(first.text).await?),
        None => {
            let first = run.scalars.series(Split::Train.key(), logged::MEAN_REWARD).next();
            first.map_or(0, |point| xxh3_64(&point.value.to_le_bytes()) as u32)
        }
    };
    Ok(Subject { rollout: None, fingerprint })
}

/// The marks that are on this run's rollouts, each with its rollout's position, in file order.
pub async fn placed<'a>(run: &Run, store: &Store, marks: &'a [Mark]) -> Result<Vec<(u32, &'a Mark)>, ReadError> {
    let named = named(run, marks);
    let rollout = |position: u32| &run.rollouts[position as usize];
    let texts: Vec<TextRef> = named.iter().map(|&(position, _)| rollout(position).text).collect();
    let mut placed = Vec::new();
    for ((position, mark), record) in named.into_iter().zip(store.read_each(&texts).await?) {
        if mark.subject.fingerprint == fingerprint(rollout(position), &record) {
            placed.push((position, mark));
        }
    }
    Ok(placed)
}

/// Each mark with the rollout that has its split, prompt, step and attempt.
fn named<'a>(run: &Run, marks: &'a [Mark]) -> Vec<(u32, &'a Mark)> {
    #[derive(Default)]
    struct Attempts<'a> {
        seen: usize,
        marked: Vec<(usize, &'a Mark)>,
    }

    let mut by_place: HashMap<_, Attempts> = HashMap::new();
    for mark in marks {
        if let Some(key) = &mark.subject.rollout
            && let Some(prompt) = run.prompts.find_in(key.split, &key.prompt)
        {
            by_place.entry((key.split, prompt, key.step)).or_default().marked.push((key.attempt, mark));
        }
    }
    let mut named = Vec::new();
    for (position, rollout) in (0..).zip(&run.rollouts).take_while(|_| !marks.is_empty()) {
        if let Some(Attempts { seen, marked }) = by_place.get_mut(&(rollout.split, rollout.prompt, rollout.step)) {
            named.extend(marked.iter().filter(|(attempt, _)| attempt == seen).map(|&(_, mark)| (position, mark)));
            *seen += 1;
        }
    }
    named
}

/// The run as an export should hold it: with the stored marks that are on it.
pub async fn with_stored<'a>(run: &'a Run, store: &Store, stored: &[StoredMark]) -> Result<Cow<'a, Run>, ReadError> {
    let name = marks::storage_name(run);
    if stored.iter().all(|stored| stored.run != name) {
        return Ok(Cow::Borrowed(run));
    }
    let in_file = marks::in_file(run);
    let all = marks::merged(&in_file, stored, &name);
    let itself = subject_of_run(run, store).await?;
    let on_run = all.iter().filter(|mark| mark.subject == itself);
    let on_rollouts = placed(run, store, &all).await?.into_iter().map(|(_, mark)| mark);
    let mut marked = run.clone();
    let earlier = marked.extra.insert(DOCUMENT_KEY.into(), on_run.chain(on_rollouts).map(Mark::to_json).collect());
    if let Some(foreign) = earlier.filter(|earlier| *earlier != json!([]) && in_file.is_empty()) {
        marked.extra.insert(format!("original_{DOCUMENT_KEY}"), foreign);
    }
    Ok(Cow::Owned(marked))
}

#[cfg(test)]
mod tests {
    use pollster::block_on;
    use serde_json::Value;

    use super::*;
    use crate::run::RolloutKey;
    use crate::testing::run_and_store;

    fn row((reward, text): (f64, &str)) -> Value {
        json!({"step": 1, "prompt_id": "a", "reward": reward, "tokens": 9, "completion": text})
    }

    #[test]
    fn a_mark_stays_as_the_run_grows_and_is_not_on_a_namesake() {
        let answers = [(0.0, "No"), (0.5, "So")];
        let (run, store) = run_and_store(answers.map(row));
        let key = RolloutKey { split: Split::Train, prompt: "a".into(), step: 1, attempt: 1 };
        let on_rollout = Subject::of_rollout(key, &run.rollouts[1], &row(answers[1]));
        let stored = [block_on(subject_of_run(&run, &store)).unwrap(), on_rollout].map(|subject| StoredMark {
            run: marks::storage_name(&run),
            mark: Mark { subject, judgement: None, note: "odd".into(), updated_ms: 1.0 },
        });
        let kept = |answers: &[(f64, &str)]| {
            let (run, store) = run_and_store(answers.iter().copied().map(row));
            marks::in_file(&block_on(with_stored(&run, &store, &stored)).unwrap()).len()
        };
        assert_eq!(kept(&[answers[0], answers[1], answers[1]]), 2);
        assert_eq!(kept(&[answers[0], (0.75, "So")]), 1);
        assert_eq!(kept(&[(0.0, "Ah"), (0.5, "Oh")]), 0);

        let sent = marks::without_training_text(&block_on(with_stored(&run, &store, &stored)).unwrap());
        let textless = |(reward, _)| json!({"step": 1, "prompt_id": "a", "reward": reward, "tokens": 9});
        let (bare, store) = run_and_store(answers.map(textless));
        assert_eq!(block_on(placed(&bare, &store, &sent)).unwrap(), [(1, &sent[1])]);
        assert_eq!(block_on(subject_of_run(&bare, &store)).unwrap(), sent[0].subject);
    }
}
