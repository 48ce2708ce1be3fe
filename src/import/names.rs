//! What the name of a column or field suggests.

use crate::import::Role;

const COUNTER_WORDS: &str = "calls count counts num n ms time seconds sec secs latency duration tokens token length \
    len turns episodes used advantage advantages entropy kl logprob logprobs idx index id seed version epoch step steps staleness \
    timestamp cost attempt temperature words chars";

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

/// Whether a curve of this name is the share of answers that were right.
pub fn is_accuracy(name: &str) -> bool {
    let usual = "accuracy acc answeraccuracy answeracc meanaccuracy avgaccuracy accuracymean successrate passrate \
        pass1 passat1 solverate exactmatch";
    let plain = words(name).concat();
    !name.contains('/') && usual.split(' ').any(|known| known == plain)
}

/// Whether a number of this name says how others vary, and so is neither a total nor a component.
pub fn is_spread(name: &str) -> bool {
    words(name).iter().any(|word| ["std", "min", "max"].contains(&word.as_str()))
}

/// Whether a number of this name is a count or a timing, and so no part of the reward.
pub fn is_counter(name: &str) -> bool {
    !mentions_reward(name) && words(name).iter().any(|word| COUNTER_WORDS.split(' ').any(|known| known == word))
}

/// The usual names for a role, surest first. Names within one string are equally sure.
fn usual_names(role: Role) -> &'static [&'static str] {
    match role {
        Role::Reward => &[
            "reward",
            "totalreward finalreward",
            "score totalscore finalscore grade rewards",
            "meanreward avgreward rewardmean meanscore avgscore",
            "correct iscorrect accuracy acc passed pass success return",
        ],
        Role::Step => &[
            "step",
            "globalstep trainstep trainingstep genstep steps",
            "grpostep ppostep rlstep",
            "iteration iter checkpoint ckpt",
            "epoch",
        ],
        Role::Split => &["split", "mode phase subset set stage dataset"],
        Role::Prompt => {
            &["prompt", "question", "input inputprompt query problem instruction prompttext questiontext", "task"]
        }
        Role::PromptId => &["promptid", "questionid exampleid problemid taskid itemid qid"],
        Role::Completion => &[
            "completion",
            "response output outputresponse generation reply prediction modelanswer modeloutput",
            "completions responses outputs generations predictions modelresponse generatedtext",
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
    // A unit may follow in brackets.
    let plain = words(name.split(['(', '[']).next().unwrap_or(name)).concat();
    usual_names(role).iter().position(|names| names.split(' ').any(|known| known == plain))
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
    let last_words = ["answer", "pred", "prediction", "label", "gts", "id", "uid"];
    holds_text(name) || words(name).last().is_some_and(|word| last_words.contains(&word.as_str()))
}
