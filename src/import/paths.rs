//! What a path says: a step, a split, the run it lies in, or that the file is of no use.

use std::borrow::Cow;

use super::names;
use crate::run::{Split, Step};

pub const STEP_WORDS: [&str; 6] = ["step", "steps", "iteration", "iter", "checkpoint", "ckpt"];
/// Words that name a kind of output, and so say nothing about which run a folder belongs to.
const KIND_WORDS: &str = "rollout rollouts completions generations dump dumps data dir log logs runs tensorboard tb \
    events metrics media table files wandb evals checkpoints all effective trajectories traces monitors file episodes \
    dumped";
const SHARD_WORDS: [&str; 7] = ["rank", "shard", "part", "worker", "proc", "gpu", "chunk"];

pub const WEIGHTS: &str = "model weights or trainer state";
pub const PICKLE: &str = "a Python pickle, which is never run here";
pub const PICTURE: &str = "a picture or a document";
pub const SETTINGS: &str = "code, notes or settings";

/// A longer number is a date or an id.
pub const MAX_STEP: Step = 999_999;

fn words(name: &str) -> Vec<String> {
    names::words(&with_whole_step(name))
}

/// `step_1.5k` as `step_1500`.
pub fn with_whole_step(name: &str) -> Cow<'_, str> {
    for (at, _) in name.match_indices(['k', 'K']) {
        let (before, after) = (&name[..at], &name[at + 1..]);
        let label = before.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        if let Ok(thousands) = before[label.len()..].parse::<f64>()
            && !after.starts_with(char::is_alphanumeric)
            && names::words(label).last().is_some_and(|word| STEP_WORDS.contains(&word.as_str()))
        {
            return format!("{label}{}{after}", (thousands * 1000.0).round()).into();
        }
    }
    name.into()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name without its extensions.
pub fn stem(path: &str) -> &str {
    let mut name = file_name(path);
    let is_extension = |end: &str| (1..8).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_alphabetic());
    while let Some((start, _)) = name.rsplit_once('.').filter(|(start, end)| !start.is_empty() && is_extension(end)) {
        name = start;
    }
    name
}

pub fn without_extensions(path: &str) -> &str {
    &path[..path.len() - file_name(path).len() + stem(path).len()]
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// What a guess is about when it holds for the files of a folder.
pub fn folder_or_dot(path: &str) -> &str {
    match base_folder(path) {
        "" => ".",
        folder => folder,
    }
}

/// The file's folder, above any folder that stands for one step.
pub fn base_folder(path: &str) -> &str {
    let mut base = folder(path);
    while is_step_folder(file_name(base)) {
        base = folder(base);
    }
    base
}

pub fn is_step_folder(name: &str) -> bool {
    let is_plain = |word: &String| {
        STEP_WORDS.contains(&word.as_str()) || word == "global" || is_kind(word) || word.parse::<Step>().is_ok()
    };
    labelled_step(name).is_some() && words(name).iter().all(is_plain)
}

pub fn is_kind(word: &str) -> bool {
    KIND_WORDS.split(' ').any(|kind| kind == word) || Split::named(word).is_some()
}

/// A folder whose name tells one run from another.
pub struct RunFolder<'a> {
    pub name: &'a str,
    /// The words of its name, without those that only name a kind of output.
    pub key: String,
}

/// The folders that tell this file's run from another, outermost first.
pub fn run_folders(path: &str) -> Vec<RunFolder<'_>> {
    let mut folders = Vec::new();
    for name in folder(path).split('/').filter(|name| !is_step_folder(name)) {
        let mut own_words = words(name);
        own_words.retain(|word| !is_kind(word));
        if !own_words.is_empty() {
            folders.push(RunFolder { name, key: own_words.join(" ") });
        }
    }
    folders
}

/// The number in a label such as `Step 5`, `global_step_5` or `checkpoint-5`.
pub fn labelled_step(label: &str) -> Option<Step> {
    words(label).windows(2).rev().find(|pair| STEP_WORDS.contains(&pair[0].as_str()))?[1].parse().ok()
}

pub fn step_in(path: &str) -> Option<Step> {
    named_step(path).or_else(|| bare_number(path))
}

fn named_step(path: &str) -> Option<Step> {
    let in_folder = || folder(path).rsplit('/').take(3).find(|name| is_step_folder(name)).and_then(labelled_step);
    let in_name = labelled_step(stem(path));
    // A longer name may be that of the model that training began with.
    if is_step_folder(stem(path)) { in_name } else { in_folder().or(in_name) }
}

fn bare_number(path: &str) -> Option<Step> {
    stem(path).parse().ok().filter(|&step: &Step| step <= MAX_STEP)
}

/// Whether all that could be a step is a name such as `7.json`.
pub fn has_only_a_bare_number(path: &str) -> bool {
    named_step(path).is_none() && bare_number(path).is_some()
}

/// The splits that the words of a file's or folder's name stand for, in their order.
pub fn splits_in_name(name: &str) -> Vec<Split> {
    let mut splits: Vec<Split> = words(name).iter().filter_map(|word| Split::named(word)).collect();
    splits.dedup();
    splits
}

/// The split that the file or a folder near it is named for. The nearest name that gives one split counts.
pub fn split_in(path: &str) -> Option<Split> {
    let mut names = vec![stem(path), file_name(folder(path)), file_name(base_folder(path))];
    // Further up, only a name made of nothing else counts: `grpo_test` is an experiment.
    let above = file_name(folder(base_folder(path)));
    if above != "test" && words(above).iter().all(|word| is_kind(word)) {
        names.push(above);
    }
    names.into_iter().find_map(|name| match splits_in_name(name)[..] {
        [split] => Some(split),
        _ => None,
    })
}

/// Whether two files are named as pieces of one whole, such as `rank0.jsonl` and `rank1.jsonl`.
pub fn are_shards(a: &str, b: &str) -> bool {
    let letters = |path| words(stem(path)).into_iter().filter(|word| word.parse::<u64>().is_err()).collect::<Vec<_>>();
    let is_shard_word = |word: &String| SHARD_WORDS.contains(&word.as_str());
    stem(a) != stem(b)
        && letters(a) == letters(b)
        && letters(a).iter().any(is_shard_word)
        && !b.contains('(')
        && !a.contains('(')
}

/// The words of a file's name that tell its run from another: not a kind of output, a shard, or a step that it holds.
pub fn name_key(path: &str, is_own_step: impl Fn(Step) -> bool) -> String {
    let all = words(stem(path));
    let has_step = labelled_step(stem(path)).is_some();
    let is_filler = |word: &str| {
        is_kind(word) || STEP_WORDS.contains(&word) || SHARD_WORDS.contains(&word) || (has_step && word == "epoch")
    };
    let mut own: Vec<&str> = Vec::new();
    for (position, word) in all.iter().enumerate() {
        let before = position.checked_sub(1).map_or("", |before| all[before].as_str());
        let only_numbers_the_file = match word.parse::<Step>() {
            Ok(_) if ["seed", "run", "exp", "trial", "v"].contains(&before) => false,
            Ok(number) if number > MAX_STEP => false,
            Ok(number) => own.is_empty() || is_filler(before) || is_own_step(number),
            Err(_) => is_filler(word),
        };
        if !only_numbers_the_file {
            own.push(word);
        }
    }
    own.join(" ")
}

/// Whether a terminal log's name says more than that it is one.
pub fn is_telling_log_name(path: &str) -> bool {
    let usual = ["nohup", "output", "out", "stdout", "stderr", "console", "main", "job", "slurm", "run"];
    let is_telling = |word: &str| !usual.contains(&word) && word.parse::<u64>().is_err() && !word.is_empty();
    name_key(path, |_| false).split(' ').any(is_telling)
}

/// A run folder of W&B, such as `wandb/offline-run-20300101_100000-abcd1234`.
pub struct WandbFolder<'a> {
    pub parent: &'a str,
    pub id: &'a str,
}

pub fn wandb_folder(path: &str) -> Option<WandbFolder<'_>> {
    let mut start = 0;
    for name in folder(path).split('/') {
        if let Some(rest) = name.trim_start_matches("offline-").strip_prefix("run-")
            && let Some((time, id)) = rest.split_once('-')
            && time.len() == "20300101_100000".len()
            && time.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_')
        {
            return Some(WandbFolder { parent: &path[..start], id });
        }
        start += name.len() + 1;
    }
    None
}

/// Whether a folder is named as MLflow names a run's.
pub fn is_mlflow_id(name: &str) -> bool {
    name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// What comes before the innermost folder of one of these names, with its slash.
pub fn above<'a>(path: &'a str, names: &[&str]) -> Option<&'a str> {
    let mut inner = folder(path);
    while !inner.is_empty() && !names.contains(&file_name(inner)) {
        inner = folder(inner);
    }
    (!inner.is_empty()).then(|| &inner[..inner.len() - file_name(inner).len()])
}

/// The SQLite database whose write-ahead log has this path.
pub fn database_of_log(path: &str) -> Option<&str> {
    path.strip_suffix("-wal")
}

/// [`natural_key`], but that a database's write-ahead log comes just before the database.
pub fn reading_order(path: &str) -> Vec<u8> {
    let mut key = natural_key(database_of_log(path).unwrap_or(path));
    key.push(u8::from(database_of_log(path).is_none()));
    key
}

/// Sorts `2.jsonl` before `10.jsonl`.
pub fn natural_key(path: &str) -> Vec<u8> {
    let runs = path.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padding = |run: &[u8]| if run[0].is_ascii_digit() { 20_usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| std::iter::repeat_n(b'0', padding(run)).chain(run.iter().copied())).collect()
}

/// A file or folder that tools leave behind, and that is not worth a line in the summary.
pub fn is_clutter(name: &str) -> bool {
    let names =
        [".git", "__MACOSX", ".DS_Store", "Thumbs.db", "__pycache__", ".ipynb_checkpoints", "node_modules", ".venv"];
    // The Python `Logger` keeps it beside a file that it writes.
    let is_logger_lock = name.starts_with('.') && name.ends_with(".writers");
    names.contains(&name) || name.starts_with("._") || is_logger_lock
}

pub fn is_in_clutter(path: &str) -> bool {
    path.split('/').any(is_clutter)
}

/// What a file is, when its name is enough to leave it unread.
pub fn unrelated(path: &str) -> Option<&'static str> {
    let name = file_name(path).to_ascii_lowercase();
    match name.rsplit('.').next().unwrap_or_default() {
        _ if name == "meta.yaml" && is_mlflow_id(file_name(folder(path))) => None,
        _ if name.contains(".pre_resume_") => Some("a copy of a log from before a resume, whose steps were redone"),
        _ if name.ends_with(".index.jsonl") || name.ends_with(".db-shm") => Some("an index"),
        "safetensors" | "pt" | "pth" | "bin" | "ckpt" | "gguf" | "onnx" | "distcp" | "h5" | "npz" | "npy" => {
            Some(WEIGHTS)
        }
        "pkl" | "pickle" => Some(PICKLE),
        "png" | "jpg" | "jpeg" | "gif" | "svg" | "pdf" | "mp4" => Some(PICTURE),
        "py" | "sh" | "ipynb" | "jinja" | "md" | "yaml" | "yml" | "toml" => Some(SETTINGS),
        _ if ["tokenizer.json", "tokenizer.model", "vocab.json", "merges.txt"].contains(&name.as_str()) => {
            Some("a tokenizer")
        }
        _ => None,
    }
}

/// What a file that no reader took is, when its name shows that it was never a run's.
pub fn plainly_unrelated(path: &str) -> Option<&'static str> {
    let settings = "config configs args arguments params hparams metadata requirements tokens tokenizer vocab index \
        latest license gitattributes gitignore lock debug";
    words(file_name(path)).iter().any(|word| settings.split(' ').any(|known| known == word)).then_some(SETTINGS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_comes_from_a_label_and_not_from_an_experiments_name() {
        assert_eq!(step_in("out/global_step_40_evals/gsm8k.jsonl"), Some(40));
        assert_eq!(step_in("out/12.jsonl.gz"), Some(12));
        assert_eq!(step_in("olmo_step2000_math/results.jsonl"), None);
        assert_eq!(step_in("out/20260101.jsonl"), None);
        assert_eq!(step_in("out/step_1.5k.jsonl"), Some(1500));
        assert_eq!(step_in("out/step_10_k4.jsonl"), Some(10));
        assert_eq!(step_in("step_10/eval_sft-checkpoint-500.jsonl"), Some(10));
    }

    #[test]
    fn a_names_key_leaves_out_what_only_numbers_the_file() {
        let key = |path| name_key(path, |step| step == 40);
        assert_eq!(["40.jsonl", "rollouts_7.jsonl", "val_step_3_rank2.jsonl"].map(key), [""; 3]);
        assert_eq!(["eval_epoch1_step30.jsonl", "20300101.jsonl"].map(key), ["", "20300101"]);
        assert_eq!(["grpo_40.jsonl", "grpo_41.jsonl", "seed40.jsonl"].map(key), ["grpo", "grpo 41", "seed 40"]);
    }

    #[test]
    fn the_nearest_name_gives_the_split() {
        assert_eq!(split_in("train/val_rollouts/5.jsonl"), Some(Split::Eval));
        assert_eq!(split_in("validation/exp1/5.jsonl"), Some(Split::Eval));
        assert_eq!(split_in("grpo_test/rollouts/5.jsonl"), None);
        assert_eq!(split_in("interval/5.jsonl"), None);
    }
}
