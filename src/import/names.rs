//! What the name of a column or field suggests.

use std::cell::RefCell;
use std::num::NonZeroUsize;

use lru::LruCache;

use crate::import::Role;
use crate::run::Split;

const COUNTER_WORDS: &str = "calls count counts num n ms time seconds sec secs latency duration tokens token length \
    len turns episodes used advantage advantages entropy kl logprob logprobs idx index id seed version epoch step steps staleness \
    timestamp cost attempt temperature words chars retries elapsed bytes usd";
/// At the end of a name, these make a timing even of a reward's.
const TIMING_WORDS: [&str; 7] = ["ms", "time", "seconds", "sec", "secs", "latency", "duration"];
/// Words that say how a reward was averaged, and not which part of it is meant.
const MEAN_WORDS: &str =
    "mean avg average total overall batch episode ep rollout rollouts step group raw history per all";

const NAMES_REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// What readers ask about every field of every record. Working it out costs more than reading the field.
#[derive(Clone, Copy)]
struct Hints {
    /// In the order of [`Role::ALL`].
    ranks: [Option<usize>; Role::ALL.len()],
    is_counter: bool,
    ends_like_text: bool,
}

fn hints(name: &str) -> Hints {
    thread_local! {
        static REMEMBERED: RefCell<LruCache<String, Hints>> = RefCell::new(LruCache::new(NAMES_REMEMBERED));
    }
    let work_out = || {
        // A unit may follow in brackets.
        let plain = words(name.split(['(', '[']).next().unwrap_or(name)).concat();
        let rank = |role| usual_names(role).iter().position(|names| names.split(' ').any(|known| known == plain));
        let last_words = ["answer", "pred", "prediction", "label", "gts", "id", "uid"];
        Hints {
            ranks: Role::ALL.map(rank),
            is_counter: has_counter_words(name),
            ends_like_text: words(name).last().is_some_and(|word| last_words.contains(&word.as_str())),
        }
    };
    REMEMBERED.with_borrow_mut(|remembered| *remembered.get_or_insert_ref(name, work_out))
}

/// A name's words in lower case, parted at punctuation, at capitals and between letters and digits.
pub fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut last = ' ';
    for letter in name.chars() {
        let goes_on = last.is_alphanumeric()
            && last.is_numeric() == letter.is_numeric()
            && !(last.is_lowercase() && letter.is_uppercase());
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if goes_on => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        last = letter;
    }
    words
}

pub fn mentions_reward(name: &str) -> bool {
    words(name).iter().any(|word| ["reward", "rewards", "score", "scores", "penalty", "bonus"].contains(&word.as_str()))
}

/// How sure it is that a curve of this name is the share of answers that were right; 0 is surest.
pub fn accuracy_rank(name: &str) -> Option<usize> {
    let usual = "accuracy acc meanaccuracy avgaccuracy accuracymean answeraccuracy answeracc successrate passrate \
        pass1 passat1 solverate exactmatch em";
    let plain = words(name).concat();
    usual.split(' ').position(|known| known == plain)
}

pub fn is_accuracy(name: &str) -> bool {
    accuracy_rank(name).is_some()
}

/// Whether a name is the whole reward's in other words, as `avg_rewards` is and `format_reward` is not.
pub fn is_whole_reward(name: &str) -> bool {
    let mut words = words(name);
    words.retain(|word| !MEAN_WORDS.split(' ').any(|known| known == word));
    matches!(&words[..], [word] if ["reward", "rewards", "score", "scores", "return", "returns"].contains(&word.as_str()))
}

/// Whether a number of this name could be a reward, a part of one, or an accuracy.
pub fn is_score(name: &str) -> bool {
    let is_outcome = |word: &String| ["accuracy", "acc", "pass", "success", "correct"].contains(&word.as_str());
    let is_named_so = mentions_reward(name) || words(name).iter().any(is_outcome) || rank(Role::Reward, name).is_some();
    is_named_so && !is_setting(name)
}

/// Whether a name is that of something chosen and not measured, as `reward_weights` is.
pub fn is_setting(name: &str) -> bool {
    let settings = ["weight", "weights", "coef", "coeff", "scale", "threshold", "config", "settings", "funcs"];
    words(name).iter().any(|word| settings.contains(&word.as_str()))
}

/// Whether a number of this name comes from an update, and so is no rollout's or check's.
pub fn is_about_updates(name: &str) -> bool {
    let is_named_so = words(name).iter().any(|word| ["loss", "losses", "grad", "lr"].contains(&word.as_str()));
    (is_named_so || name == "learning_rate") && !is_setting(name)
}

/// Whether a number of this name says how others vary, and so is neither a total nor a component.
pub fn is_spread(name: &str) -> bool {
    words(name).iter().any(|word| ["std", "min", "max"].contains(&word.as_str()))
}

/// Whether a number of this name is a count or a timing, and so no part of the reward.
pub fn is_counter(name: &str) -> bool {
    hints(name).is_counter
}

fn has_counter_words(name: &str) -> bool {
    let words = words(name);
    if mentions_reward(name) {
        let is_timing = words.last().is_some_and(|word| TIMING_WORDS.contains(&word.as_str()));
        return is_timing || words.first().is_some_and(|word| word == "num" || word == "n");
    }
    words.iter().any(|word| COUNTER_WORDS.split(' ').any(|known| known == word))
}

/// The usual names for a role, surest first. Names within one string are equally sure.
fn usual_names(role: Role) -> &'static [&'static str] {
    match role {
        Role::Reward => &[
            "reward",
            "totalreward finalreward rewardtotal rewardstotal",
            "score totalscore finalscore grade rewards scores scorestotal scoretotal",
            "meanreward avgreward rewardmean meanscore avgscore",
            "correct iscorrect accuracy acc passed pass success return",
        ],
        Role::Step => &[
            "step",
            "globalstep trainstep trainingstep genstep steps",
            "grpostep ppostep rlstep checkpointstep",
            "iteration iter checkpoint ckpt",
            "epoch",
        ],
        Role::Split => &["split", "mode phase subset set stage dataset"],
        Role::Prompt => &[
            "prompt",
            "question",
            "input inputprompt query problem instruction prompttext questiontext",
            "prompts questions",
            "task",
        ],
        Role::PromptId => &["promptid", "questionid exampleid problemid taskid itemid qid"],
        Role::Completion => &[
            "completion",
            "response output outputresponse generation reply prediction modelanswer modeloutput",
            "completions responses outputs generations predictions modelresponse generatedtext predanswer",
        ],
        Role::Reference => {
            &["reference", "referenceanswer groundtruth gold goldanswer expected expectedanswer target solution gts"]
        }
        Role::Group => &["group", "groupid"],
        Role::Tokens => &["tokens", "completiontokens outputtokens responsetokens numtokens tokenlength tokenlengths"],
        Role::Error => &["error"],
        Role::Run => &["run runname", "runid experiment", "model modelname"],
        Role::Component => &[],
    }
}

/// How sure it is that a column of this name has this role; 0 is Rollscope's own name for it.
pub fn rank(role: Role, name: &str) -> Option<usize> {
    Role::ALL.into_iter().zip(hints(name).ranks).find(|(known, _)| *known == role)?.1
}

pub fn is_known(name: &str) -> bool {
    Role::ALL.iter().any(|&role| rank(role, name).is_some())
}

/// Whether a column holds text even where it looks like a number.
pub fn holds_text(name: &str) -> bool {
    let roles = [Role::Prompt, Role::PromptId, Role::Completion, Role::Reference, Role::Group, Role::Run];
    name.eq_ignore_ascii_case("answer") || roles.iter().any(|&role| rank(role, name).is_some())
}

/// Whether a field of this name is text even where it holds only digits.
pub fn may_be_digits(name: &str) -> bool {
    holds_text(name) || hints(name).ends_like_text
}

/// Words for what holds a log's numbers or rows. They say nothing of what those are.
const WRAPPER_WORDS: [&str; 9] = ["metrics", "data", "logs", "log", "stats", "values", "scalars", "results", "summary"];

pub fn is_wrapper(word: &str) -> bool {
    WRAPPER_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// What an object's name adds to the names within it: nothing for `metrics`, and `eval` for `eval_metrics`.
pub fn section(object_name: &str) -> Option<&str> {
    match object_name.rsplit_once('_') {
        Some((start, end)) if is_wrapper(end) => Some(start),
        _ => Some(object_name).filter(|name| !is_wrapper(name)),
    }
}

/// A dotted path in a log's row, as its curve is named.
pub fn without_wrappers(path: &str) -> String {
    let Some((objects, field)) = path.rsplit_once('.') else { return path.into() };
    objects.split('.').filter_map(section).chain([field]).collect::<Vec<_>>().join(".")
}

/// The split that one of a name's words stands for, as in `final_eval`.
pub fn split_in(name: &str) -> Option<Split> {
    let named = |word: &String| Split::named(word).or_else(|| Split::named(word.strip_suffix('s')?));
    // `train_eval` is a check on the training set, which is still no training.
    words(name).iter().filter_map(named).max()
}

/// Whether a row with this label sums up the other rows.
pub fn is_summary_label(label: &str) -> bool {
    let labels = ["mean", "average", "avg", "total", "overall", "sum", "mean reward"];
    labels.iter().any(|known| known.eq_ignore_ascii_case(label.trim().trim_end_matches(':')))
}
