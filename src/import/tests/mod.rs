mod formats;
mod homemade_logs;
mod homemade_tables;
mod in_place;
mod instalments;
mod joining;
mod losses;
mod own;
mod path_steps;
mod prompts;
mod readers;
mod robustness;
mod run_facts;
mod terminal;
mod text;
mod trainers_quirks;
mod wandb;

use std::path::Path;
use std::rc::Rc;

use crate::import::pack::Pieces;
use crate::import::{self, Fault, Imported, OpenError, Options};
use crate::run::{Run, Step, logged};
use crate::store::Store;
use crate::store::memory::MemoryHost;
use crate::testing::{files_in, import_files, inputs};

type Files = Vec<(String, Vec<u8>)>;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");

/// The files of a folder in `tests/formats`, with paths that begin at its name.
fn fixture(name: &str) -> Files {
    files_in(&Path::new(FIXTURES).join(name))
}

fn fixture_names() -> Vec<String> {
    let entries = Path::new(FIXTURES).read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir());
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn all_fixtures() -> Vec<Files> {
    fixture_names().iter().map(|name| fixture(name)).collect()
}

/// Everything that was read of each run, the text of each rollout included.
fn everything_in(runs: &[Imported], store: &Store) -> Vec<String> {
    let describe = |Imported { run, provenance }: &Imported| {
        let mut text =
            format!("{:?}", (&run.details, &run.scalars, &run.notices, &run.restarts, &run.logs, provenance));
        for rollout in &run.rollouts {
            let record = pollster::block_on(store.read(rollout.text)).unwrap();
            let values: Vec<_> = run.values.of(rollout).map(|(id, number)| (run.values.name(id), number)).collect();
            let numbers = (rollout.split, rollout.step, rollout.reward, rollout.superseded, values);
            text += &format!("{numbers:?} {} {}", run.prompt_of(rollout).id, String::from_utf8_lossy(&record));
        }
        text
    };
    runs.iter().map(describe).collect()
}

fn outcome(opened: Result<(Vec<Imported>, Store), OpenError>) -> Result<Vec<String>, OpenError> {
    opened.map(|(runs, store)| everything_in(&runs, &store))
}

fn open(files: &Files, chunk_bytes: usize) -> Result<(Vec<Imported>, Store), OpenError> {
    import_files(&files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect::<Vec<_>>(), chunk_bytes)
}

fn texts(files: &[(&str, &str)]) -> Files {
    files.iter().map(|(path, text)| ((*path).into(), text.as_bytes().into())).collect()
}

fn runs(files: &Files) -> Vec<Run> {
    open(files, 4096).unwrap().0.into_iter().map(|imported| imported.run).collect()
}

fn fault(files: &Files) -> Fault {
    open(files, 4096).map(|(runs, _)| runs).unwrap_err().fault
}

/// The runs of these files, with the user's answer to one subject's guesses.
fn runs_assuming(files: &Files, subject: &str, answer: &str) -> Vec<Imported> {
    let options = Options { overrides: [(subject.into(), answer.into())].into(), ..Options::default() };
    let files: Vec<_> = files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
    let (store, pieces) = (Store::new(Rc::new(MemoryHost)), Pieces::without_fetching());
    let found = pollster::block_on(import::open(inputs(&files, 4096), &options, &store, &pieces, &mut |_, _| {}));
    found.unwrap().into_runs().unwrap()
}

/// The steps and values of a mode's logged mean reward.
fn logged_rewards(run: &Run, mode: &str) -> Vec<(Step, f64)> {
    run.scalars.series(mode, logged::MEAN_REWARD).map(|point| (point.step, point.value)).collect()
}

fn has_notice(run: &Run, words: &str) -> bool {
    run.notices.listed.iter().any(|notice| notice.message.contains(words))
}
